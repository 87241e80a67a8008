"""The hand, lanes, notes and rules as lists: for Home, `/relay` and the digest. None of them pings."""

from collections.abc import Sequence

from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import Markup, bold
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks, press
from relay_events.projections.shapes import Card, LaneRow, Note, RuleRow

MOST = 12


def hand(cards: Sequence[Card]) -> Blocks:
    rows: Blocks = [
        layout.section(
            parts.kind(card) + f" · {parts.unblocks(card)}\n{parts.line(card['title'], 300)}",
            beside=press("Open", "open", card["id"]),
        )
        for card in cards
    ]
    return _some(rows, "Nothing waits for you.")


def lane_rows(rows: Sequence[LaneRow]) -> Blocks:
    """Unfinished lanes come first, the newest on top."""
    ordered = sorted(rows, key=lambda row: (row["column"] == "done", -row["lane"]))
    return _some([layout.section(_lane(row), beside=lanes.resume(row)) for row in ordered], "No lanes yet.")


def notes(listed: Sequence[Note]) -> Blocks:
    items = [bold(f"Lane {note['lane']}: ") + parts.without_terminal(note["text"]) for note in listed]
    return [layout.bullets(items) if items else layout.context("Nothing yet.")]


def digest(listed: Sequence[Note]) -> Blocks:
    earlier = f"{len(listed) - 25} earlier notes are left out. " if listed[25:] else ""
    return [
        layout.section(bold("Worth knowing")),
        *notes(listed[-25:]),
        layout.context(f"{earlier}Nothing here needs you."),
    ]


def rules(rows: Sequence[RuleRow]) -> Blocks:
    offers_first = sorted(rows, key=lambda row: ("offered", "active", "stopped").index(row["state"]))
    blocks = [block for row in offers_first[:MOST] for block in rule(row)]
    return [*blocks, _more(rows)] if rows else [layout.context("No rules yet. Any answered card can make one.")]


def rule(row: RuleRow) -> Blocks:
    key, text = row["id"], row["text"]
    if row["state"] == "offered":
        return [
            layout.section(bold(f"Shall this be a rule? ({key})") + f"\n{text}"),
            layout.context(f"From the answers to {parts.some(row['sources'], 10)}. Each use would leave a note."),
            layout.actions(
                press("Accept", "accept_rule", key, style="primary"), press("No thanks", "delete_rule", key)
            ),
        ]
    uses = "once" if row["uses"] == 1 else f"{row['uses']} times"
    state = (
        f"Accepted by {row['accepted_by']}, used {uses}." if row["state"] == "active" else f"Stopped. {row['reason']}"
    )
    return [layout.section(bold(f"Rule {key}") + f" · {state}\n{text}", beside=press("Delete", "delete_rule", key))]


def _lane(row: LaneRow) -> Markup:
    return bold(f"Lane {row['lane']}") + f" · {parts.line(lanes.standing(row), 200)}\n{parts.line(row['prompt'])}"


def _some(rows: Blocks, empty: str) -> Blocks:
    return [*rows[:MOST], _more(rows)] if rows else [layout.context(empty)]


def _more(rows: Sequence[object]) -> layout.Block | None:
    return layout.context(f"And {len(rows) - MOST} more.") if len(rows) > MOST else None
