"""An owner's review: one card for all of their ready lanes."""

from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import bold, join
from chatops.slack.views import parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.scene import Scene
from relay_events.projections.shapes import Card, ItemView

MOST_LANES = 8
DIFF_LINES = 24
"""Shared among the lanes on the card. The rest is a click away."""


def blocks(card: Card, scene: Scene) -> Blocks:
    key, open_items = card["id"], waiting(card)
    settled = layout.bullets(_outcome(item) for item in card["items"] if item["status"] != "waiting")
    if not open_items:
        return [layout.section(parts.kind(card) + " is done"), settled]
    several = len(open_items) > 1
    return [
        layout.section(parts.kind(card) + " for " + (scene.ping(card["to"]) or parts.some(card["impact"]["owners"]))),
        layout.paragraph(bold(card["title"]) + "\n" + card["why"]),
        parts.unreached(card, scene),
        *(block for item in open_items[:MOST_LANES] for block in _item(card, item, scene, len(open_items))),
        layout.context(f"Also {parts.lanes(more)}") if (more := [i["lane"] for i in open_items[MOST_LANES:]]) else None,
        settled,
        layout.actions(
            press("Approve all" if several else "Approve", "approve", key, parts.shown(card), style="primary"),
            press("Ask for changes", "ask_changes", key),
            press("Ask a question", "ask_question", key),
            press("Diffs and tests", "evidence", key),
        ),
        layout.context(f"{parts.unblocks(card)}. Or reply 1 in the thread to approve.", scene.link(f"cards/{key}")),
    ]


def waiting(card: Card) -> list[ItemView]:
    return [item for item in card["items"] if item["status"] == "waiting"]


def _item(card: Card, item: ItemView, scene: Scene, count: int) -> Blocks:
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
        *(parts.diff(scene.text(item["diff"]), max(DIFF_LINES // count, 6)) if item["diff"] else []),
    ]


def _outcome(item: ItemView) -> str:
    by = parts.some(item["by"])
    outcomes = {"approved": f"approved by {by}", "changes": f"{by} asked for changes"}
    return f"Lane {item['lane']} ({parts.line(item['prompt'], 80)}): {outcomes.get(item['status'], 'no longer waits')}"
