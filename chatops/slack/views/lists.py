"""The hand, lanes, notes and rules as lists: for Home, `/relay` and the digest. None of them pings."""

from collections.abc import Sequence

from chatops.slack.blocks import layout
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.marks import LATER, Mark
from chatops.slack.blocks.markup import Markup, bold
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks, press
from chatops.story import Blockage
from relay_events.projections.shapes import Card, LaneRow, Note, RuleRow

MOST, MOST_NOTES = 12, 25


def hand(cards: Sequence[tuple[Mark, Card]]) -> Blocks:
    rows: Blocks = [
        _row(
            mark,
            parts.kind(card) + f" · {parts.unblocks(card)}\n{parts.line(card['title'], 300)}",
            _opening(card["id"]),
        )
        for mark, card in cards
    ]
    return _some(rows, "Nothing waits for you.")


def blocked(listed: Sequence[tuple[Mark, Blockage]]) -> Blocks:
    rows: Blocks = [
        _row(
            mark,
            bold(each.headline) + f" · {parts.line(each.row['prompt'])}\n{parts.line(each.cause, 300)}",
            _opening(each.row["lane"]),
        )
        for mark, each in listed
    ]
    return [*rows[:MOST], _more(rows)]


def news(title: str, sentences: Sequence[tuple[Mark, str]]) -> Blocks:
    items = layout.bullets(mark.before(sentence) for mark, sentence in sentences[:MOST])
    return [layout.section(bold(title)), items, _more(sentences)] if sentences else []


def lane_rows(rows: Sequence[tuple[Mark, LaneRow]]) -> Blocks:
    """Unfinished lanes come first, the newest on top."""
    ordered = sorted(rows, key=lambda each: (each[1]["column"] != "done", each[1]["added_at"], each[1]["lane"]))
    return _some([_row(mark, _lane(row), lanes.resume(row)) for mark, row in reversed(ordered)], "No lanes yet.")


def notes(listed: Sequence[tuple[Mark, Note]]) -> Blocks:
    items = [mark.before(bold(f"Lane {n['lane']}: ") + parts.without_terminal(n["text"])) for mark, n in listed]
    buttons = (
        mark.on_button(
            lanes.correcting(lane, name, f"Correct {name} of {mark.name + '#' if mark.name else 'lane '}{lane}")
        )
        for mark, note in listed
        if (lane := note["lane"]) and (name := note["assumption"])
    )
    return [layout.bullets(items) if items else layout.context("Nothing yet."), layout.actions(*buttons)]


def digest(listed: Sequence[Note]) -> Blocks:
    """Problems come first, so that routine notes never crowd one out."""
    problems = [(LATER, note) for note in listed if note["problem"]]
    routine = [(LATER, note) for note in listed if not note["problem"]]
    left_out = len(problems[:-MOST_NOTES]) + len(routine[:-MOST_NOTES])
    return [
        *([layout.section(":warning: " + bold("To look into")), *notes(problems[-MOST_NOTES:])] if problems else []),
        *([layout.section(bold("Worth knowing")), *notes(routine[-MOST_NOTES:])] if routine else []),
        layout.context(
            f"{left_out} earlier notes are left out." if left_out else None,
            None if problems else "Nothing here needs you.",
        ),
    ]


def rules(rows: Sequence[tuple[Mark, RuleRow]]) -> Blocks:
    offers_first = sorted(rows, key=lambda each: ("offered", "active", "stopped").index(each[1]["state"]))
    blocks = [block for mark, row in offers_first[:MOST] for block in mark.on_buttons(rule(row, mark))]
    return [*blocks, _more(rows)] if rows else [layout.context("No rules yet. Any answered card can make one.")]


def rule(row: RuleRow, mark: Mark = LATER) -> Blocks:
    key, text = row["id"], row["text"]
    if row["state"] == "offered":
        return [
            layout.section(mark.before(bold(f"Shall this be a rule? ({key})") + f"\n{text}")),
            layout.context(f"From the answers to {parts.some(row['sources'], 10)}. Each use would leave a note."),
            layout.actions(
                press("Accept", "accept_rule", key, style="primary"), press("No thanks", "delete_rule", key)
            ),
        ]
    uses = "once" if row["uses"] == 1 else f"{row['uses']} times"
    state = (
        f"Accepted by {row['accepted_by']}, used {uses}." if row["state"] == "active" else f"Stopped. {row['reason']}"
    )
    return [_row(mark, bold(f"Rule {key}") + f" · {state}\n{text}", press("Delete", "delete_rule", key))]


def _row(mark: Mark, text: Markup, button: Button | None) -> layout.Block:
    return layout.section(mark.before(text), beside=mark.on_button(button))


def _opening(key: str | int) -> Button:
    return press("Open", "open", key)


def _lane(row: LaneRow) -> Markup:
    return bold(f"Lane {row['lane']}") + f" · {parts.line(lanes.standing(row), 200)}\n{parts.line(row['prompt'])}"


def _some(rows: Blocks, empty: str) -> Blocks:
    return [*rows[:MOST], _more(rows)] if rows else [layout.context(empty)]


def _more(rows: Sequence[object]) -> layout.Block | None:
    return layout.context(f"And {len(rows) - MOST} more.") if len(rows) > MOST else None
