"""What was decided: as a list for `/relay decisions`, and as a card's precedents."""

from collections.abc import Sequence

from chatops import precedents
from chatops.slack.blocks import layout
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import bold
from chatops.slack.views import parts
from chatops.slack.views.parts import Blocks, press
from relay_events.projections.shapes import Decided

MOST = 12


def listing(rows: Sequence[tuple[Mark, Decided]], empty: str) -> Blocks:
    blocks: Blocks = []
    for mark, row in rows[:MOST]:
        text = bold(row["id"]) + f" {parts.line(row['question'], 300)}\n" + bold(_answer(row))
        history = (parts.line(each, 200) for each in precedents.overturned(row)[:3])
        blocks += [
            layout.section(mark.before(text), beside=mark.on_button(press("Open", "open", row["id"]))),
            layout.context(precedents.credit(row), *history),
        ]
    more = "There are more. Narrow them down with /relay decisions WORDS" if rows[MOST:] else None
    return [*blocks, layout.context(more if rows else empty)]


def on_card(rows: Sequence[Decided]) -> layout.Block:
    return layout.bullets(
        bold(f"{precedents.HEADING} in {row['id']}")
        + f" ({precedents.credit(row)}): {parts.line(row['question'], 200)} → {_answer(row)}"
        for row in rows
    )


def _answer(row: Decided) -> str:
    return parts.line(precedents.answer_text(row), 300)
