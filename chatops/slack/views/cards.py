"""Any card, as a message or in a modal."""

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import Json
from chatops.slack.views import decisions, reviews
from chatops.slack.views.parts import Blocks
from chatops.slack.views.scene import Scene
from relay_events.projections.shapes import Card


def blocks(card: Card, scene: Scene, *, in_modal: bool = False) -> Blocks:
    return reviews.blocks(card, scene) if card["kind"] == "review" else decisions.blocks(card, scene, in_modal=in_modal)


def modal(card: Card, scene: Scene, problem: str = "") -> Json:
    warning = layout.section(f":warning: {problem}") if problem else None
    return surfaces.modal(card["id"], [warning, *blocks(card, scene, in_modal=True)], private=card["id"])
