"""Fitting text to the cells of a screen."""

from collections.abc import Iterable

from rich.console import Console
from rich.style import Style
from rich.text import Text

from chatops.cli.output import one_line
from chatops.palette import KINDS

MEASURE = Console(width=1000, color_system=None)
"""Only measures and wraps; nothing is printed on it."""


def colour(kind: str) -> Style:
    spans = Text.from_ansi(f"\x1b[1;{KINDS[kind].ansi}m.").spans
    return MEASURE.get_style(spans[0].style)


def cut(text: Text | str, width: int, style: Style | str = "", *, pad: bool = False) -> Text:
    """One line of at most `width` cells. A string may come from anyone."""
    line = Text(one_line(text[: width * 4 + 200], 10_000), style) if isinstance(text, str) else text.copy()
    line.truncate(max(width, 1), overflow="ellipsis", pad=pad)
    return line


def spread(left: Text, right: Text, width: int) -> Text:
    """One at each edge, or only the left one where both do not fit."""
    gap = width - left.cell_len - right.cell_len
    return Text.assemble(left, " " * gap, right) if gap > 0 else left


def heading(title: Text, width: int) -> Text:
    return Text.assemble(("─ ", "dim"), title, (" " + "─" * (width - title.cell_len - 3), "dim"))


def fitted(rendered: Iterable[str], width: int) -> list[Text]:
    """Lines from `chatops.cli.render`, which are safe already. What is too wide goes on under its own indent."""
    lines: list[Text] = []
    for part in (part for each in rendered for part in each.expandtabs(4).split("\n")):
        line = Text.from_ansi(part) if "\x1b" in part else Text(part)
        if line.cell_len <= width:
            lines.append(line)
            continue
        indent = min(len(line.plain) - len(line.plain.lstrip(" ")), width // 2)
        lines += [Text(" " * indent) + piece for piece in line[indent:].wrap(MEASURE, max(width - indent, 2))]
    return lines


def key_hints(hints: Iterable[tuple[str, str]], width: int, always: int = 0) -> Text:
    """As many as fit, and `always` that many from the end."""
    texts = [Text.assemble((key, "bold"), (f" {does}", "dim")) for key, does in hints]
    while len(texts) > always and Text("  ").join(texts).cell_len > width:
        del texts[-always - 1]
    return Text("  ").join(texts)
