"""Pieces that several views share."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from chatops import tables
from chatops.palette import KINDS
from chatops.phrases import hold_text
from chatops.slack.blocks import layout
from chatops.slack.blocks.elements import Button, button
from chatops.slack.blocks.layout import Block
from chatops.slack.blocks.markup import Json, Markup, bold, code, join
from chatops.slack.text import cut
from chatops.slack.views.render_context import ERASED, RenderContext
from relay_events.projections.actions import offered
from relay_events.projections.shapes import Card, CommandView

Blocks = list[Block | None]
_IN_SLACK = {
    r"`relay overturn` changes an answer once it is released": "Once it is released, you can use “Change the answer”",
    r"`relay overturn`": "“Change the answer”",
    r"`relay undo \w+`": "Undo",
    r"`relay retry( \d+)?`": "“Retry”",
    r"`relay start \d+`": "“Start”",
    r"`relay give \d+`": "“Give back”",
    r"`relay cancel \d+`": "“Cancel”",
    r"`relay tell \d+`": "“Add a requirement”",
    r"`relay (hand|lanes|rules|lane \d+)( --all)?`": r"/relay \1",
    r"`relay rules accept (\w+)`": r"/relay rules lets you accept \1.",
    r"`relay show [DR]\d+`": "Its card",
}


def press(label: str, action: str, *arguments: object, style: Literal["primary", "danger"] | None = None) -> Button:
    """A button whose arguments come back as words."""
    return button(label, action, value=" ".join(map(str, arguments)), style=style)


def shown(card: Card) -> str:
    return card["shown"][:16]


def kind(card: Card) -> Markup:
    look = KINDS[card["kind"]]
    return f":{look.emoji}: " + bold(f"{look.name} {card['id']}")


def headline(card: Card) -> str:
    """All that a lock screen shows."""
    return card["title"] if card["kind"] == "review" else f"{KINDS[card['kind']].name}: {card['title']}"


def lanes(numbers: Sequence[int]) -> str:
    return f"{'lane' if len(numbers) == 1 else 'lanes'} {some(map(str, numbers), 8)}"


def unblocks(card: Card) -> str:
    if card["board"]:
        return f"Asked by an outside agent, on board {card['board']}"
    elsewhere = f", and {some(others)}" if (others := card["impact"].get("elsewhere")) else ""
    return f"Unblocks {lanes(card['impact']['lanes'])}{elsewhere}"


def some(items: Iterable[str], most: int = 6) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def line(text: str, most: int = 150) -> str:
    return cut(" ".join(text.split()), most)


def without_terminal(text: str) -> str:
    """Relay's sentences point to commands. Here they point to buttons."""
    for pattern, replacement in _IN_SLACK.items():
        text = re.sub(pattern, replacement, text)
    return text


def unreached(card: Card, render: RenderContext) -> Block | None:
    """Nobody is skipped silently: the author is told."""
    if not (missing := list(dict.fromkeys((*card["unreachable"], *render.absent(card["to"]))))):
        return None
    mend = "An admin may stand in." if card["stranded"] else "Check [people]."
    told = [name for name in card["authors"] if name not in missing]
    cause = f"{some(missing)} cannot be reached in Slack. {mend}"
    return layout.context(":warning: " + (render.ping(told) + ": " if told else "") + cause)


def holds(card: Card) -> Block:
    return layout.section(join((f":hourglass_flowing_sand: {hold_text(hold)}" for hold in card["holds"]), "\n"))


def hold_button(card: Card) -> Button:
    label, action = ("Lift the hold", "lift") if "lift_hold" in offered(card) else ("Hold", "ask_hold")
    return press(label, action, card["id"])


def prose(text: str) -> Markup:
    """Bold, with `code` as code."""
    return join(code(part) if n % 2 else bold(part) for n, part in enumerate(re.split(r"`([^`\n]+)`", text)) if part)


def diff(text: str, most: int) -> Blocks:
    """Each file's header is cut down to its name, and to whatever else a reader could not guess."""
    lines, in_header = [], False
    for each in text.splitlines():
        in_header = each.startswith("diff --git ") or (in_header and not each.startswith("@@"))
        if each.startswith("diff --git "):
            lines.append(f"■ {each.rpartition(' b/')[2] or each}")
        elif not (in_header and each.startswith(("index ", "--- ", "+++ ", "new file mode 100644"))):
            lines.append(each)
    return excerpt(lines, most)


def excerpt(lines: Sequence[str], most: int) -> Blocks:
    """In several blocks if need be, since each holds only so much."""
    kept = [*lines[:most], *([f"… {len(lines) - most} more lines"] if lines[most:] else [])]
    return [layout.preformatted("\n".join(kept[start : start + 50])) for start in range(0, len(kept), 50)]


def runs(commands: Sequence[CommandView], render: RenderContext, most: int = 100) -> Blocks:
    """Raw evidence: the command, its exit code and the end of its output."""
    blocks: Blocks = []
    for run in commands:
        ended = "did not finish" if run["exit_code"] is None else f"exit code {run['exit_code']}"
        tail = "\n".join(render.text(run["output"]).splitlines()[-most:])[-6000:]
        blocks += [layout.context(code(line(run["command"], 300)), ended), layout.preformatted(tail)]
    return blocks


def picture(evidence: str, title: str, render: RenderContext) -> Block:
    if not render.is_picture(evidence):
        return layout.context(bold(title), ERASED)
    return layout.image(render.picture(evidence, title), title, title=title)


def exhibit(shown: Json, render: RenderContext, most: int) -> Blocks:
    title, evidence = shown["title"], shown["evidence"]
    if shown["kind"] == "picture" or "picture" in shown:
        return [picture(shown.get("picture") or evidence, title, render)]
    text = render.text(evidence)
    if shown["kind"] == "diff":
        return [layout.context(bold(title)), *diff(text, most)]
    lines = (tables.aligned(text, 40) if shown["kind"] == "table" else text).splitlines()
    return [layout.context(bold(title)), *excerpt(lines, most)]
