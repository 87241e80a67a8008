"""What this person may do with this card. Every face draws its buttons from here, and the commands check again."""

from typing import NamedTuple

from relay_events.aggregates.base import Actor
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.project import Project
from relay_events.aggregates.review import Review
from relay_events.application.unit_of_work import Application
from relay_events.errors import Refused
from relay_events.policy import permissions
from relay_events.policy.permissions import Action
from relay_events.projections.actions import offered
from relay_events.projections.shapes import Card
from relay_events.settings import Settings


class Allowed(NamedTuple):
    """`refusal` says why the person cannot answer the card."""

    actions: frozenset[Action]
    refusal: str | None


def allowed(app: Application, actor: Actor, card: Card) -> Allowed:
    """Narrow what the card offers to what this person may do."""
    try:
        app.check_may_steer(actor)
    except Refused as refusal:
        return Allowed(frozenset(), refusal.message)
    snapshots, key, settings = app.snapshots, card["id"], app.settings()
    state = snapshots.get(Review, key) if card["kind"] == "review" else snapshots.get(Decision, key)
    project = snapshots.find(Project, "this") or Project()
    actions = {action for action in offered(card) if not permissions.refusal(action, actor, state, settings, project)}
    if (
        card["kind"] == "confirm"
        and card["lanes"]
        and all(app.views.lane(n)["column"] == "done" for n in card["lanes"])
    ):
        actions.discard("overturn")  # It could only stop them, and they have ended.
    return Allowed(frozenset(actions), permissions.refusal("answer", actor, state, settings, project))


def names_to_act_under(card: Card, settings: Settings) -> list[str]:
    """Rank the names for someone who goes by several. With `strict`, an author cannot pass for an owner."""
    guarded = card["authors"] if settings.strict and card["kind"] in ("confirm", "review") else []
    involved = [each["by"] for each in (card["answer"], card["handover"], *card["pending"]) if each]
    return [*guarded, *card["to"], *involved, *permissions.stand_ins(card["kind"], settings), *card["authors"]]
