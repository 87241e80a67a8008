"""A card, and the hand, as one person sees them."""

from datetime import datetime
from typing import NamedTuple

from chatops import qualified
from chatops.hands import InTheirPlace, Problem, Teammate, blocked_for, in_their_place, problems_for, teammates
from chatops.story import Blockage
from chatops.web.lane_progress import RECENT_EVENTS
from chatops.web.organisation import Organisation
from chatops.web.visit import Visit
from relay_events.aggregates.board import Board
from relay_events.aggregates.decision.events import DecisionAnswered
from relay_events.application.actions import allowed
from relay_events.drafts import Fields, typed_text
from relay_events.overview import Seen, Unread
from relay_events.policy.permissions import Action
from relay_events.projections.actions import recommended_with
from relay_events.projections.shapes import Card, Json

RECENT_ANSWERS = 3


class Held(NamedTuple):
    """`board` is a title. `refusal` says why this person cannot answer. `saying` is what they last said.

    `recommended` are their cards that were asked with this one, whose recommendations they can take at once.
    """

    card: Card
    board: str | None
    actions: frozenset[Action]
    refusal: str | None
    draft: Fields
    saying: Json | None
    teammates: list[Teammate]
    undoable: bool
    recommended: list[Card]

    @property
    def has_unsent(self) -> bool:
        """Whether anything was typed for the open card. What is typed for an overturn stays in its own form."""
        return bool(typed_text({key: text for key, text in self.draft.items() if not key.startswith("overturn.")}))


class Link(NamedTuple):
    address: str
    text: str


class Hand(NamedTuple):
    """`unsent` are the drafts, by scope, whose card or lane takes them no more.

    `mine` and `others` have other projects' cards too, under their qualified names. `links` says where those lie open.
    """

    mine: list[Card]
    links: dict[str, str]
    unread: list[Unread]
    blocked_elsewhere: list[Link]
    others: list[Card]
    held: Held | None
    answered: list[Card]
    unsent: dict[str, Fields]
    in_my_place: list[InTheirPlace]
    blocked: list[Blockage]
    problems: list[Problem]


def laid_out(visit: Visit) -> Hand:
    """One card lies open: the one that was asked for while it still waits, else the person's first."""
    found = Organisation(visit)
    ranked = found.overview.hand()
    names = {(seen.relay, card["id"]) for seen, card in ranked}
    rest = [(seen, card) for seen, card in found.overview.hand(everyone=True) if (seen.relay, card["id"]) not in names]
    mine, others = ([card for seen, card in each if not found.away(seen)] for each in (ranked, rest))
    asked = (card for card in (*mine, *others) if card["id"] == visit.query.get("card"))
    answerable = (card for card in others if "answer" in allowed(visit.relay.app, visit.actor, card).actions)
    current = next(asked, None) or next(iter(mine), None) or next(answerable, None)
    held = hold(visit, current) if current else None
    away = [(seen, card) for seen, card in (*ranked, *rest) if found.away(seen)]
    return Hand(
        [qualified.card(found.away(seen), card) for seen, card in ranked],
        {qualified.name(seen.name, card["id"]): f"{found.root(seen)}?card={card['id']}" for seen, card in away},
        found.overview.unread,
        [link for seen in found.overview.seen if found.away(seen) for link in _blocked(seen, found.root(seen))],
        [qualified.card(found.away(seen), card) for seen, card in rest],
        held,
        _answered(visit) if visit.relay.app.may_steer(visit.actor) else [],
        _unsent(visit, [*mine, *others]),
        in_their_place(visit.relay, [visit.actor.name]),
        blocked_for(visit.relay, [visit.actor.name]),
        problems_for(visit.relay, [visit.actor.name]),
    )


def _blocked(seen: Seen, root: str) -> list[Link]:
    rows = (each.row for each in blocked_for(seen.relay, seen.names))
    return [
        Link(f"{root}lanes/{row['lane']}", f"{qualified.name(seen.name, row['lane'])}: {row['prompt']}") for row in rows
    ]


def hold(visit: Visit, card: Card) -> Held:
    me = visit.actor.name
    return Held(
        visit.relay.views.with_precedents(card),
        visit.relay.app.snapshots.get(Board, card["board"]).opened.title if card["board"] else None,
        *allowed(visit.relay.app, visit.actor, card),
        visit.drafts.get(card["id"]),
        next((saying for saying in reversed(card["sayings"]) if saying["by"] == me), None),
        teammates(card, visit.relay.settings().directory, but=me),
        _undoable(visit, card),
        recommended_with(card, (each for each in map(visit.relay.views.card, card["asked_with"]) if me in each["to"])),
    )


def _undoable(visit: Visit, card: Card) -> bool:
    """By the clock: while nothing runs the project, an answer whose window has ended is not yet released."""
    ends = (given["release_at"] for given in card["pending"])
    return any(end and datetime.fromisoformat(end) > visit.relay.clock() for end in ends)


def _unsent(visit: Visit, waiting: list[Card]) -> dict[str, Fields]:
    drafts = {scope: draft for scope, draft in visit.drafts.all().items() if typed_text(draft) and scope != "new-lane"}
    takers = {card["id"] for card in waiting}
    if any(scope.startswith("lane-") for scope in drafts):
        takers |= {f"lane-{row['lane']}" for row in visit.relay.views.current_lanes()}
    return {scope: draft for scope, draft in drafts.items() if scope not in takers}


def _answered(visit: Visit) -> list[Card]:
    """The person's latest answers, for them to rate."""
    views, me = visit.relay.views, visit.actor.name
    recent = views.events(after=views.progress().position - RECENT_EVENTS, person=me, types=[DecisionAnswered])
    names = dict.fromkeys(reversed([entry["stream"].partition(":")[2] for entry in recent]))
    cards = map(views.card, list(names)[:RECENT_ANSWERS])
    return [card for card in cards if card["status"] == "released" and card["answer"] and card["answer"]["by"] == me]
