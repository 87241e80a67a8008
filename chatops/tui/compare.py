"""A card's options side by side, each with what its fork does differently."""

from collections.abc import Sequence

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from chatops.cli.output import paint, safe, wrapped
from chatops.cli.render.cards import Read
from chatops.cli.render.lanes import MARKS
from chatops.tui.lines import MEASURE, fitted
from relay_events.projections.shapes import Card, OptionView

NARROWEST_COLUMN = 24
# Colours belong to the kinds of card.
_STYLES = {"+": "bold", "-": "dim"}

DiffLine = tuple[str, str]
"""A file, and a line of its diff."""


def side_by_side(card: Card, read: Read, width: int) -> list[Text]:
    options, abreast = card["options"], max(width // NARROWEST_COLUMN, 1)
    diffs = [_diff(option, read) for option in options]
    built = [set(diff) for diff in diffs if diff]
    shared = set.intersection(*built) if len(built) > 1 else set()
    columns = [(option, _changes(diff, shared)) for option, diff in zip(options, diffs, strict=True)]
    tables = [_table(card, columns[at : at + abreast]) for at in range(0, len(columns), abreast)]
    rendered = MEASURE.render_lines(Group(*tables), MEASURE.options.update_width(width), pad=False)
    aside = paint(" What all forks share is left out. e has the whole diffs.", "dim") if shared else ""
    return [
        *fitted([wrapped(card["title"], 1), aside], width),
        *(Text.assemble(*((part.text, part.style or "") for part in line)) for line in rendered),
    ]


def _table(card: Card, columns: Sequence[tuple[OptionView, Text]]) -> Table:
    table = Table(box=box.MINIMAL, expand=True, show_edge=False, border_style="dim", show_lines=True)
    for option, _ in columns:
        table.add_column(Text(safe(f"{option['number']}. {option['label']}"), "bold"), ratio=1, overflow="fold")
    table.add_row(*(Text(safe(_verdict(card, option))) for option, _ in columns))
    if any(changes := [changed for _, changed in columns]):
        table.add_row(*changes)
    return table


def _verdict(card: Card, option: OptionView) -> str:
    fork, recommended = option["fork"], "Recommended" if option["number"] == card["recommended"] else None
    tested = f"{MARKS[fork['result']]} {fork['summary']}" if fork else None
    return "\n".join(filter(None, (tested, option["detail"], recommended)))


def _diff(option: OptionView, read: Read) -> list[DiffLine]:
    if not (option["fork"] and (name := option["fork"]["diff"])):
        return []
    path, in_header, lines = "", False, []
    for line in safe(read(name) or "This evidence has been erased.").expandtabs(2).split("\n"):
        if line.startswith("diff --git "):
            path, in_header = line.rpartition(" b/")[2], True
        elif line.startswith("@@"):
            in_header = False
        elif line and not (in_header and line.startswith(("index ", "--- ", "+++ ", "new file mode"))):
            lines.append((path, line))
    return lines


def _changes(diff: list[DiffLine], shared: set[DiffLine]) -> Text:
    lines, current = [], ""
    for path, line in diff:
        if (path, line) in shared or line.startswith(" "):
            continue
        if path != current:
            lines.append(Text(current := path, "underline"))
        lines.append(Text(line, _STYLES.get(line[0], "")))
    return Text("\n").join(lines)
