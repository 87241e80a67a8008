"""One card, and everything that a person can do with it."""

from typing import Annotated, Literal

from aiohttp import web
from pydantic import BaseModel, Field

from chatops.web.hand import hold
from chatops.web.visit import Visit, done, threaded
from relay_events.aggregates.terms import Comment
from relay_events.application import decisions, limits, reviews, words
from relay_events.drafts import Drafts
from relay_events.errors import Refused

Words = Annotated[str, Field(max_length=limits.WORDS_CHARACTERS)]
CARD = "/cards/{card:[DRdr][0-9]{1,15}}"
_WORDS_NOT_SENT = "The option was sent without your own words. Undo to get them back, and send them as a note."
routes = web.RouteTableDef()


class Remark(BaseModel):
    """A comment as it is being typed, so it may still be empty."""

    on: Literal["line", "text", "cell", "picture"]
    where: Annotated[str, Field(max_length=2000)]
    text: Words
    quote: Annotated[str, Field(max_length=2000)] | None = None


class Typed(BaseModel):
    words: Words = ""
    note: Words = ""
    comments: Annotated[list[Remark], Field(max_length=limits.COMMENTS)] = []

    def finished_comments(self) -> list[Comment]:
        return [Comment(**remark.model_dump()) for remark in self.comments if remark.text.strip()]


class Reply(Typed):
    """`shown` is never optional here: an answer from the page is always to the card that it drew."""

    shown: str
    option: int = 0
    saying: int = 0
    as_is: bool = False
    rule: bool = False
    confirm: str | None = None
    person: str = ""
    lane: int | None = None
    needed: bool = True


@routes.get(CARD)
@threaded
def card_page(visit: Visit) -> web.Response:
    return visit.page("card.html", held=hold(visit, visit.relay.views.card(visit.path["card"])))


@routes.post(f"{CARD}/draft")
@threaded
def save_draft(visit: Visit) -> web.Response:
    """A save that arrives after the answer is dropped, or the answer would live on as a draft."""
    held = hold(visit, visit.relay.views.card(visit.path["card"]))
    if held.card["status"] == "open" and held.refusal is None:
        _keep(visit, visit.form(Typed))
    return done()


@routes.post(f"{CARD}/{{verb:answer|say|accept}}")
@threaded
def answer(visit: Visit) -> web.Response:
    name, reply = _name(visit), visit.form(Reply)
    given = reply.model_dump(include={"note", "rule", "confirm", "shown"})
    given["comments"] = reply.finished_comments()
    if visit.path["verb"] == "answer":
        visit.do(decisions.answer, name, reply.option, **given)
        _keep(visit, Typed(words=reply.words))
        return done(_WORDS_NOT_SENT if reply.words.strip() else None)
    if visit.path["verb"] == "accept":
        visit.do(words.accept, name, reply.saying, as_is=reply.as_is, **given)
    elif visit.do(words.say, name, reply.words, **given):
        _keep(visit, reply)
        return done()
    _keep(visit, Typed())
    return done()


@routes.post(f"{CARD}/undo")
@threaded
def undo(visit: Visit) -> web.Response:
    """What went with the answer becomes a draft again."""
    given = visit.relay.views.card(name := _name(visit))["answer"]
    visit.do(decisions.undo, name)
    if given and given["by"] == visit.actor.name:
        drafts, sent = Drafts(visit.relay.journal.folder), given["words"] or ""
        own_words, note = sent or drafts.get(name, given["by"])["words"], (given["note"] or "").removeprefix(sent)
        drafts.save(name, given["by"], words=own_words, note=note.strip(), comments=given["comments"])
    return done(f"{name} is open again.")


@routes.post(f"{CARD}/{{verb:opened|check|pass|take-back|overturn|rule|rate}}")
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
        case "overturn":
            follow_ups = ", ".join(map(str, visit.do(decisions.overturn, name, reply.option, reply.note)))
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
        approved = visit.do(reviews.approve, name, lanes, reply.shown)
        unsent = " Comments go only with a request for changes, so yours were not sent." if reply.comments else ""
        return done(f"You approved lane {', '.join(map(str, approved))}.{unsent}")
    if reply.lane is None:
        raise Refused("which_lane", "Say which lane you mean.")
    if visit.path["verb"] == "ask":
        visit.do(reviews.ask, name, reply.words, lanes)
        _keep(visit, Typed(comments=reply.comments))
        return done()
    others = [remark for remark in reply.comments if _about_another_lane(remark.where, reply.lane)]
    spots = [_spelt_out(each) for each in reply.finished_comments() if not _about_another_lane(each.where, reply.lane)]
    visit.do(reviews.request_changes, name, "\n".join([reply.words, *spots]), lanes)
    _keep(visit, Typed(comments=others))
    return done(f"Lane {reply.lane} goes back to Build.")


def _name(visit: Visit) -> str:
    return visit.path["card"].upper()


def _keep(visit: Visit, typed: Typed) -> None:
    """Masked, since the draft on an outside agent's board may be shown to that agent."""
    mask = visit.relay.masker.mask
    comments = [{key: value and mask(value) for key, value in remark} for remark in typed.comments]
    drafts = Drafts(visit.relay.journal.folder)
    drafts.save(_name(visit), visit.actor.name, words=mask(typed.words), note=mask(typed.note), comments=comments)


def _about_another_lane(where: str, lane: int) -> bool:
    return where.startswith("lane ") and not where.startswith(f"lane {lane},")


def _spelt_out(comment: Comment) -> str:
    quote = f" ({comment.quote})" if comment.quote else ""
    return f"On {comment.where}{quote}: {comment.text}"
