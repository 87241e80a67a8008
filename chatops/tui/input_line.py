"""One line that a person is typing."""

from collections.abc import Callable, Sequence

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from chatops.cli.output import safe
from chatops.tui.keys import Key


class InputLine:
    """`submit` gets the text or, where there are `choices`, the one that is marked. `draft` names it for keeping."""

    def __init__(
        self,
        label: str,
        submit: Callable[[str], None],
        text: str = "",
        choices: Sequence[str] = (),
        draft: str | None = None,
    ) -> None:
        self.label, self.submit, self.choices, self.draft = label, submit, choices, draft
        self.buffer, self.marked = Buffer(document=Document(text)), 0

    @property
    def text(self) -> str:
        return self.buffer.text

    @property
    def matches(self) -> list[str]:
        typed = self.text.strip().removeprefix("@").casefold()
        found = [choice for choice in self.choices if choice.casefold().startswith(typed)]
        return sorted(found, key=lambda choice: choice.casefold() != typed)

    @property
    def value(self) -> str:
        matches = self.matches
        return matches[self.marked % len(matches)] if matches else self.text

    def replace(self, text: str) -> None:
        self.buffer.document = Document(text)

    def edit(self, key: Key) -> None:
        buffer = self.buffer
        match key.name:
            case "tab" | "down" | "up":
                self.marked += -1 if key.name == "up" else 1
                return
            case "left" | "right":
                buffer.cursor_position += -1 if key.name == "left" else 1
            case "home" | "end":
                buffer.cursor_position = 0 if key.name == "home" else len(buffer.text)
            case "backspace":
                buffer.delete_before_cursor()
            case "delete":
                buffer.delete()
            case "c-w":
                start = buffer.document.find_start_of_previous_word(WORD=True)
                buffer.delete_before_cursor(-start if start else buffer.cursor_position)
            case "c-u":
                buffer.delete_before_cursor(buffer.cursor_position)
            case name:
                buffer.insert_text(safe(name if len(name) == 1 else key.text))
        self.marked = 0
