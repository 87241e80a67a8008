"""An owner's review: one card for all of their ready lanes."""

from chatops.phrases import UNCHANGED, request_story
from chatops.slack.blocks import layout
from chatops.slack.blocks.layout import Block
from chatops.slack.blocks.markup import bold, join
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.review import Diffs
from relay_events.projections.actions import offered
from relay_events.projections.shapes import Card, ItemView

MOST_LANES = 8
DIFF_LINES = 24
"""Shared among the lanes on the card. The rest is a click away."""


def blocks(card: Card, render: RenderContext) -> Blocks:
    key, open_items = card["id"], waiting(card)
    settled = layout.bullets(_outcome(item) for item in card["items"] if item["status"] != "waiting")
    if "answer" not in offered(card):
        return [
            layout.section(parts.kind(card) + (" is answered" if card["pending"] else " is done")),
            settled,
            *_pending(card),
        ]
    drawn, more = open_items[:MOST_LANES], [item["lane"] for item in open_items[MOST_LANES:]]
    label = f"Approve these {len(drawn)}" if more else "Approve all" if drawn[1:] else "Approve"
    return [
        layout.section(parts.kind(card) + " for " + (render.ping(card["to"]) or parts.some(card["impact"]["owners"]))),
        layout.paragraph(bold(card["title"]) + "\n" + card["why"]),
        parts.holds(card),
        parts.unreached(card, render),
        *(block for item in drawn for block in _item(card, item, render, len(open_items))),
        layout.context(f"After these: {parts.lanes(more)}") if more else None,
        settled,
        *_pending(card),
        layout.actions(
            press(label, "approve", key, parts.shown(card), *(item["lane"] for item in drawn), style="primary"),
            press("Ask for changes", "ask_changes", key),
            press("Ask a question", "ask_question", key),
            press("Diffs and tests", "evidence", key),
            parts.hold_button(card),
        ),
        layout.context(f"{parts.unblocks(card)}. Or reply 1 in the thread to approve.", render.link(f"cards/{key}")),
    ]


def on_display(card: Card) -> Diffs:
    """The lanes that the card draws, and those that an undo would bring straight back."""
    pending = [item for item in card["items"] if any(item["lane"] in given["lanes"] for given in card["pending"])]
    return {item["lane"]: item["diff"] for item in (*waiting(card)[:MOST_LANES], *pending)}


def requests(item: ItemView) -> Block:
    """What owners asked of the lane earlier, and what came of it."""
    story = [bold(f"{who}: ") + said for each in item["requests"] for who, said in request_story(each)]
    return layout.bullets([*story, UNCHANGED if item["unchanged"] else "Changed since then:" if item["since"] else ""])


def waiting(card: Card) -> list[ItemView]:
    return [item for item in card["items"] if item["status"] == "waiting"]


def _item(card: Card, item: ItemView, render: RenderContext, count: int) -> Blocks:
    lane = item["lane"]
    approve = press(f"Approve lane {lane}", "approve", card["id"], parts.shown(card), lane) if count > 1 else None
    approved = f"Approved by {parts.some(item['by'])}" if item["by"] else ""
    about = [
        f"By {item['author']}",
        (item["tests"] or "No test result").rstrip("."),
        parts.some(item["files"]),
        approved,
    ]
    return [
        layout.divider(),
        layout.section(bold(f"Lane {lane}: ") + parts.line(item["prompt"]), beside=approve),
        layout.context(join(about, " · ")),
        requests(item),
        *lanes.assumptions(lane, item["assumptions"]),
        *_diffs(card, item, render, max(DIFF_LINES // count, 6)),
    ]


def _diffs(card: Card, item: ItemView, render: RenderContext, most: int) -> Blocks:
    """What has changed since a request is enough only for those who made one, and so have seen the rest."""
    whole = parts.diff(render.text(item["diff"]), most) if item["diff"] else []
    if not item["since"]:
        return whole
    all_looked = bool(card["to"]) and {*card["to"]} <= {each["by"] for each in item["requests"]}
    rest = [] if all_looked else [layout.context("The whole change:"), *whole]
    return [*parts.diff(render.text(item["since"]), most), *rest]


def _pending(card: Card) -> Blocks:
    said = [f"{given['by']}: {parts.line(given['text'], 300)}" for given in card["pending"]]
    text = "\n".join([*said, "That can still be undone for a few seconds."])
    undo = press("Undo", "undo", card["id"], style="danger")
    return [layout.section(text, beside=undo)] if "undo" in offered(card) else []


def _outcome(item: ItemView) -> str:
    by = parts.some(item["by"])
    outcomes = {"approved": f"approved by {by}", "changes": f"{by} asked for changes"}
    return f"Lane {item['lane']} ({parts.line(item['prompt'], 80)}): {outcomes.get(item['status'], 'no longer waits')}"
