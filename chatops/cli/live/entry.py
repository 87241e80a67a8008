"""One line that a person is typing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chatops.cli.live.keys import Key
from chatops.cli.output import safe


@dataclass
class Entry:
    """`submit` gets the text or, where there are `choices`, the one that is marked. `draft` names it for keeping."""

    label: str
    submit: Callable[[str], None]
    text: str = ""
    choices: Sequence[str] = ()
    draft: str | None = None
    behind: int = 0
    """How many characters follow the caret."""
    marked: int = 0

    @property
    def matches(self) -> list[str]:
        typed = self.text.strip().removeprefix("@").casefold()
        found = [choice for choice in self.choices if choice.casefold().startswith(typed)]
        return sorted(found, key=lambda choice: choice.casefold() != typed)

    @property
    def value(self) -> str:
        matches = self.matches
        return matches[self.marked % len(matches)] if matches else self.text

    def edit(self, key: Key) -> None:
        caret = len(self.text) - self.behind
        before, after = self.text[:caret], self.text[caret:]
        match key.name:
            case "tab" | "down" | "up":
                self.marked += -1 if key.name == "up" else 1
                return
            case "left":
                before, after = before[:-1], before[-1:] + after
            case "right":
                before, after = before + after[:1], after[1:]
            case "home":
                before, after = "", self.text
            case "end":
                before, after = self.text, ""
            case "backspace":
                before = before[:-1]
            case "delete":
                after = after[1:]
            case "rubout":
                before = before.rstrip()
                before = before[: len(before) - len(re.split(r"\s", before)[-1])]
            case "clear":
                before = ""
            case name:
                before += safe(name if len(name) == 1 else key.text)
        self.text, self.behind, self.marked = before + after, len(after), 0
