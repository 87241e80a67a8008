"""Any card, as a message or in a modal."""

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import Json
from chatops.slack.views import decisions, reviews
from chatops.slack.views.parts import Blocks
from chatops.slack.views.render_context import RenderContext
from relay_events.projections.shapes import Card


def blocks(card: Card, render: RenderContext, *, in_modal: bool = False) -> Blocks:
    return (
        reviews.blocks(card, render) if card["kind"] == "review" else decisions.blocks(card, render, in_modal=in_modal)
    )


def modal(card: Card, render: RenderContext, problem: str = "") -> Json:
    warning = layout.section(f":warning: {problem}") if problem else None
    return surfaces.modal(card["id"], [warning, *blocks(card, render, in_modal=True)], private=card["id"])
