"""The hand, lanes, notes and rules as lists: for Home, `/relay` and the digest. None of them pings."""

from collections.abc import Sequence

from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import Markup, bold
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks, press
from chatops.story import Blockage
from relay_events.projections.shapes import Card, LaneRow, Note, RuleRow

MOST, MOST_NOTES = 12, 25


def hand(cards: Sequence[Card]) -> Blocks:
    rows: Blocks = [
        layout.section(
            parts.kind(card) + f" · {parts.unblocks(card)}\n{parts.line(card['title'], 300)}",
            beside=press("Open", "open", card["id"]),
        )
        for card in cards
    ]
    return _some(rows, "Nothing waits for you.")


def blocked(listed: Sequence[Blockage]) -> Blocks:
    rows: Blocks = [
        layout.section(
            bold(each.headline) + f" · {parts.line(each.row['prompt'])}\n{parts.line(each.cause, 300)}",
            beside=press("Open", "open", each.row["lane"]),
        )
        for each in listed
    ]
    return [*rows[:MOST], _more(rows)]


def news(title: str, sentences: Sequence[str]) -> Blocks:
    return [layout.section(bold(title)), layout.bullets(sentences)] if sentences else []


def lane_rows(rows: Sequence[LaneRow]) -> Blocks:
    """Unfinished lanes come first, the newest on top."""
    ordered = sorted(rows, key=lambda row: (row["column"] == "done", -row["lane"]))
    return _some([layout.section(_lane(row), beside=lanes.resume(row)) for row in ordered], "No lanes yet.")


def notes(listed: Sequence[Note]) -> Blocks:
    items = [bold(f"Lane {note['lane']}: ") + parts.without_terminal(note["text"]) for note in listed]
    assumed = [(note["lane"], note["assumption"]) for note in listed]
    buttons = (lanes.correcting(n, name, f"Correct {name} of lane {n}") for n, name in assumed if n and name)
    return [layout.bullets(items) if items else layout.context("Nothing yet."), layout.actions(*buttons)]


def digest(listed: Sequence[Note]) -> Blocks:
    """Problems come first, so that routine notes never crowd one out."""
    problems, routine = [note for note in listed if note["problem"]], [note for note in listed if not note["problem"]]
    left_out = len(problems[:-MOST_NOTES]) + len(routine[:-MOST_NOTES])
    return [
        *([layout.section(":warning: " + bold("To look into")), *notes(problems[-MOST_NOTES:])] if problems else []),
        *([layout.section(bold("Worth knowing")), *notes(routine[-MOST_NOTES:])] if routine else []),
        layout.context(
            f"{left_out} earlier notes are left out." if left_out else None,
            None if problems else "Nothing here needs you.",
        ),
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
