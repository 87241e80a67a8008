"""One card, and everything that a person can do with it."""

from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field

from chatops.hands import undoable
from chatops.web import record
from chatops.web.hand import hold
from chatops.web.organisation import Organisation
from chatops.web.visit import Visit, done, threaded
from relay_events.aggregates.terms import Comment
from relay_events.application import holds, limits, reviews
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.drafts import typed_text
from relay_events.errors import Refused

Words = Annotated[str, Field(max_length=limits.WORDS_CHARACTERS)]
CARD = "/cards/{card:[DRdr][0-9]{1,15}}"
_WORDS_NOT_SENT = "The option was sent without your own words, which are kept. To send them, press Undo."
routes = web.RouteTableDef()


class CommentForm(Comment):
    where: Annotated[str, Field(max_length=2000)]
    text: Annotated[Words, Field(min_length=1)]
    quote: Annotated[str, Field(max_length=2000)] | None = None


class Reply(BaseModel):
    """The form that answers a card.

    `shown` is never optional here: an answer from the page is always to the card that it drew.
    """

    shown: str
    words: Words = ""
    note: Words = ""
    reason: Words = ""
    instead: Words = ""
    comments: Annotated[list[CommentForm], Field(max_length=limits.COMMENTS)] = []
    option: int = 0
    saying: int = 0
    as_is: bool = False
    rule: bool = False
    confirm: str | None = None
    person: str = ""
    cards: str = ""
    lane: int | None = None
    needed: bool = True


@routes.get(CARD)
@threaded
def card_page(visit: Visit) -> web.Response:
    card = Organisation(visit).overview.counted(visit.relay, visit.relay.views.card(visit.path["card"]))
    events = visit.relay.views.events(stream=f"{'review' if card['kind'] == 'review' else 'decision'}:{card['id']}")
    acts = [entry for entry in record.told(events) if entry.event["actor"]["kind"] in ("person", "rule")]
    return visit.page("card.html", held=hold(visit, card), acts=acts)


@routes.post(f"{CARD}/say")
@threaded
def say(visit: Visit) -> web.Response:
    visit.do(free_text.read_back, _name(visit), visit.form(Reply).words)
    return done()


@routes.post(f"{CARD}/{{verb:answer|accept}}")
@threaded
def answer(visit: Visit) -> web.Response:
    name, reply = _name(visit), visit.form(Reply)
    given = reply.model_dump(include={"note", "rule", "confirm", "shown"})
    given["comments"] = [Comment(**remark.model_dump()) for remark in reply.comments]
    if visit.path["verb"] == "answer":
        visit.do(decisions.answer, name, reply.option, **given)
        return done(_WORDS_NOT_SENT if visit.drafts.get(name).get("words", "").strip() else None)
    said = {saying["number"]: saying["words"] for saying in visit.relay.views.card(name)["sayings"]}
    if said.get(reply.saying) != visit.relay.masker.mask(reply.words).strip():
        raise Refused("stale_words", "Your words have changed since they were read back. Press Read it back.")
    visit.do(free_text.accept, name, reply.saying, as_is=reply.as_is, **given)
    return done()


@routes.post(f"{CARD}/recommended")
@threaded
def take_recommendations(visit: Visit) -> web.Response:
    shown = dict(each.partition(":")[::2] for each in visit.form(Reply).cards.split())
    return done(f"You answered {', '.join(visit.do(decisions.take_recommendations, shown))} as recommended.")


@routes.post(f"{CARD}/undo")
@threaded
def undo(visit: Visit) -> web.Response:
    own = undoable([visit.relay.views.card(name := _name(visit))], visit.actor.name)
    visit.do(reviews.undo if name.startswith("R") else decisions.undo, name)
    if own and (given := own[0]["answer"]):
        visit.drafts.bring_back(name, given)
    return done(f"{name} is open again.")


@routes.post(f"{CARD}/{{verb:opened|check|pass|take-back|hold|lift|overturn|rule|rate}}")
@threaded
def handle(visit: Visit) -> web.Response:
    name, reply = _name(visit), visit.form(Reply)
    match visit.path["verb"]:
        case "opened":
            visit.do(decisions.open_evidence, name)
        case "check":
            visit.do(decisions.request_check, name)
        case "pass":
            return done(f"{name} is now with {visit.do(decisions.hand_over, name, reply.person, reply.note)}.")
        case "take-back":
            visit.do(decisions.take_back, name)
        case "hold":
            visit.do(holds.hold, name, reply.reason)
        case "lift":
            visit.do(holds.lift, name)
        case "overturn":
            follow_ups = ", ".join(
                map(str, visit.do(decisions.overturn, name, reply.option or None, reply.note, reply.instead))
            )
            return done(f"Overturned. Lane {follow_ups} follows it up." if follow_ups else "Overturned.")
        case "rule":
            visit.do(decisions.make_rule, name)
            return done(f"The answer to {name} becomes a rule.")
        case "rate":
            visit.do(decisions.rate, name, reply.needed)
    return done()


@routes.post(f"{CARD}/{{verb:approve|changes|ask}}")
@threaded
def review(visit: Visit) -> web.Response:
    name, reply = _name(visit), visit.form(Reply)
    lanes = [] if reply.lane is None else [reply.lane]
    if visit.path["verb"] == "approve":
        approved = visit.do(reviews.approve, name, lanes, reply.shown).lanes
        unsent = " What you typed was not sent, and is kept." if typed_text(visit.drafts.get(name)) else ""
        return done(f"You approved lane{'s' * (len(approved) > 1)} {', '.join(map(str, sorted(approved)))}.{unsent}")
    if reply.lane is None:
        raise Refused("which_lane", "Say which lane you mean.")
    if visit.path["verb"] == "ask":
        visit.do(reviews.ask, name, reply.words, lanes)
        return done()
    spots = [_spelt_out(each) for each in reply.comments if not _about_another_lane(each.where, reply.lane)]
    visit.do(reviews.request_changes, name, "\n".join([reply.words, *spots]), lanes, reply.shown)
    return done(f"Lane {reply.lane} goes back to Build.")


def _name(visit: Visit) -> str:
    return visit.path["card"].upper()


def _about_another_lane(where: str, lane: int) -> bool:
    return where.startswith("lane ") and not where.startswith(f"lane {lane},")


def _spelt_out(comment: Comment) -> str:
    quote = f" ({comment.quote})" if comment.quote else ""
    return f"On {comment.where}{quote}: {comment.text}"
