"""What was decided, as lines."""

from collections.abc import Iterator, Sequence

from chatops import precedents, qualified
from chatops.cli.output import one_line, paint, wrapped
from relay_events.projections.shapes import Decided


def decision_lines(row: Decided) -> Iterator[str]:
    name = f"{row['id']:<5} "
    yield wrapped(row["question"], len(name), paint(name, row["kind"]))
    yield wrapped(precedents.answer_text(row), len(name))
    lanes = [f"lane {lane}" for lane in qualified.lanes(row, row["lanes"])]
    for line in (", ".join([precedents.credit(row), *lanes]), *precedents.overturned(row)):
        yield paint(wrapped(line, len(name)), "dim")


def precedent_lines(rows: Sequence[Decided]) -> Iterator[str]:
    """For a card."""
    for row in rows:
        asked, answer = one_line(row["question"]), one_line(precedents.answer_text(row))
        yield wrapped(f"{precedents.HEADING} in {row['id']} ({precedents.credit(row)}): {asked} → {answer}", 4, "  ")
