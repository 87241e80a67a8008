"""The one card model. Slack, the terminal and the track all draw this."""

import hashlib
import json
from collections.abc import Iterable
from typing import cast

from pydantic_core import to_jsonable_python

from relay_events.aggregates.decision import GO_AHEAD, Decision
from relay_events.aggregates.decision.events import Exhibit
from relay_events.aggregates.records import CommandRun
from relay_events.aggregates.review import Given, Item, Review
from relay_events.aggregates.terms import Option, Part, Value
from relay_events.policy.questions import WHY
from relay_events.projections.shapes import (
    AnswerView,
    Card,
    CheckView,
    CommandView,
    Content,
    ForkView,
    ItemView,
    Json,
    OptionView,
    time_text,
)

REVIEW_OPTIONS = ("Approve", "Ask for changes", "Ask a question")
APPROVE, ASK_FOR_CHANGES = 1, 2
_EMPTY = hashlib.sha256(b"").hexdigest()


def shown_bytes(card: Content) -> bytes:
    """What the person was shown. Its SHA-256 is the card's `shown`, and its name in the evidence store."""
    content = {name: value for name, value in card.items() if name in Content.__annotations__}
    return json.dumps(content, sort_keys=True, separators=(",", ":")).encode()


def decision_card(decision: Decision) -> Card:
    raised, question, route = decision.raised, decision.question, decision.raised.route
    part = raised.irreversible
    losses = (
        [{"label": "What is lost", "text": _located(x.message, x.path, x.line)} for x in part.losses] if part else []
    )
    content: Content = {
        "id": decision.key,
        "kind": question.kind,
        "title": question.title,
        "why": question.why or WHY[question.kind],
        "options": [_option(decision, number, option) for number, option in enumerate(question.options, 1)],
        "recommended": decision.recommended,
        "confirm_word": part.word if part else None,
        "quotes": _dump(question.quotes),
        "claims": _dump(question.claims),
        "check": _check(decision),
        "facts": [{**loss, "evidence": None} for loss in losses]
        + _dump(part.facts if part else ())
        + _parts(raised.parts),
        "exhibits": [_exhibit(x) for x in raised.exhibits if x.option is None],
        "items": [],
    }
    handover = {"to": decision.holder, "by": decision.passed_by, "note": decision.passed_note}
    return {
        **content,
        "shown": hashlib.sha256(shown_bytes(content)).hexdigest(),
        "status": decision.status,
        "reason": decision.reason,
        "lanes": list(raised.lanes),
        "unblocks": len(decision.waiting),
        "impact": {"lanes": decision.waiting, "files": list(route.paths), "owners": list(route.owners)},
        "to": list(decision.asked),
        "authors": list(route.authors),
        "unreachable": list(route.unreachable),
        "stranded": False,
        "reminders": decision.reminders,
        "raised_at": time_text(decision.raised_at),
        "topic": question.topic,
        "board": raised.board,
        "cause": raised.cause,
        "asked_with": list(raised.asked_with),
        "sent_with": list(raised.sent_with),
        "moot_if_recommended": decision.mooted_by(decision.recommended),
        "can_be_rule": decision.teaches,
        "checking": decision.check_requested,
        "handover": handover if decision.holder else None,
        "sayings": [to_jsonable_python(saying, exclude={"for_runner"}) for saying in decision.sayings],
        "exchanges": [],
        "answer": (answer := _answer(decision)),
        "pending": [answer] if answer and decision.status == "answered" else [],
        "holds": _holds(decision),
        "precedents": [],
    }


def review_card(review: Review) -> Card:
    waiting, opened = {lane: review.items[lane].joined for lane in review.undecided}, review.opened
    listed = waiting or {lane: item.joined for lane, item in review.items.items()}
    lanes = sorted(listed)
    content: Content = {
        "id": review.key,
        "kind": "review",
        "title": f"Review {'lanes' if len(lanes) > 1 else 'lane'} {', '.join(map(str, lanes))} before landing",
        "why": " ".join(dict.fromkeys(joined.need.why for joined in listed.values())),
        "options": [
            {"number": number, "key": None, "label": label, "detail": None, "pictures": [], "fork": None}
            for number, label in enumerate(REVIEW_OPTIONS, 1)
        ],
        "recommended": None,
        "confirm_word": None,
        "quotes": [],
        "claims": [],
        "check": None,
        "facts": [],
        "exhibits": [],
        "items": [_item(item) for _, item in sorted(review.expected.items())],
    }
    files = sorted({path for joined in listed.values() for path in joined.need.edits})
    return {
        **content,
        "shown": hashlib.sha256(shown_bytes(content)).hexdigest(),
        "status": "closed" if review.closed else "answered" if review.pending and not waiting else "open",
        "reason": None,
        "lanes": lanes,
        "unblocks": len(lanes),
        "impact": {"lanes": lanes, "files": files, "owners": list(opened.handles)},
        "to": list(opened.to),
        "authors": sorted({name for joined in listed.values() for name in (joined.author, *joined.co_authors)}),
        "unreachable": list(review.unreachable if opened.to else opened.handles),
        "stranded": review.stranded,
        "reminders": review.reminders,
        "raised_at": time_text(review.opened_at),
        "topic": None,
        "board": None,
        "cause": None,
        "asked_with": [],
        "sent_with": [],
        "moot_if_recommended": [],
        "can_be_rule": False,
        "checking": False,
        "handover": None,
        "sayings": [],
        "exchanges": [
            {
                **exchange.asked.model_dump(),
                "by": exchange.by,
                "reply": exchange.replied.text if exchange.replied else None,
                "commands": _commands(exchange.replied.commands if exchange.replied else ()),
            }
            for exchange in review.exchanges
        ],
        "answer": None,
        "pending": [_given(given) for given in review.pending],
        "holds": _holds(review),
        "precedents": [],
    }


def _option(decision: Decision, number: int, option: Option) -> OptionView:
    built, moot = decision.fork(number), decision.mooted_by(number)
    fork: ForkView | None = None
    pictures = [exhibit.evidence for exhibit in decision.raised.exhibits if exhibit.option == number]
    if built:
        pictures = [*built.check.pictures, *pictures]
        fork = {
            "branch": built.branch,
            "result": built.check.result,
            "summary": built.check.summary,
            "diff": built.work.diff if built.work else None,
            "commands": _commands(built.check.commands),
        }
    return {
        "number": number,
        "key": option.key,
        "label": option.label,
        "detail": f"{option.detail or ''} It withdraws {' and '.join(moot)}.".strip() if moot else option.detail,
        "pictures": pictures,
        "fork": fork,
    }


def _parts(parts: Iterable[Part]) -> list[Json]:
    def label(number: int, part: Part) -> str:
        return f"Part {number}" + (f", after {' and '.join(map(str, part.after))}" if part.after else "")

    return [{"label": label(n, part), "text": part.prompt, "evidence": None} for n, part in enumerate(parts, 1)]


def _check(decision: Decision) -> CheckView | None:
    offered, ran = decision.question.check, decision.check_ran
    if offered is None:
        return None
    return {
        "command": offered.command,
        "runs": offered.runs,
        "result": ran.result if ran else None,
        "summary": ran.summary if ran else None,
        "commands": _commands(ran.runs if ran else ()),
    }


def _answer(decision: Decision) -> AnswerView | None:
    answer, actor = decision.answer, decision.answered_by
    if answer is None or actor is None or decision.answered_at is None:
        return None
    return {
        "lanes": list(decision.concerns),
        "confirms": answer.option == GO_AHEAD if decision.raised.irreversible else None,
        "option": answer.option,
        "text": answer.text,
        "note": answer.note,
        "words": answer.words,
        "comments": _dump(answer.comments),
        "by": actor.name,
        "via": actor.via,
        "verified": actor.verified,
        "typed_by": actor.typed_by,
        "at": time_text(decision.answered_at),
        "release_at": time_text(decision.release_at) if decision.release_at else None,
        "shown": answer.shown,
        "opened_evidence": answer.opened_evidence,
        "overturned": decision.overturned,
        "rule_wanted": decision.rule_wanted,
        "needed": decision.needed,
    }


def _given(given: Given) -> AnswerView:
    lanes = f"lane{'s' * (len(given.needs) > 1)} {', '.join(map(str, given.needs))}"
    return {
        "lanes": list(given.needs),
        "confirms": None,
        "option": ASK_FOR_CHANGES if given.changes else APPROVE,
        "text": f"Changes to {lanes}: {given.changes}" if given.changes else f"Approve {lanes}",
        "note": None,
        "words": given.changes,
        "comments": [],
        "by": given.by.name,
        "via": given.by.via,
        "verified": given.by.verified,
        "typed_by": given.by.typed_by,
        "at": time_text(given.at),
        "release_at": time_text(given.release_at),
        "shown": given.shown,
        "opened_evidence": False,
        "overturned": False,
        "rule_wanted": False,
        "needed": None,
    }


def _holds(card: Decision | Review) -> list[Json]:
    return [{"by": name, "note": note} for name, note in card.holds.items()]


def _item(item: Item) -> ItemView:
    joined = item.joined
    return {
        "lane": joined.lane,
        "prompt": joined.prompt,
        "author": joined.author,
        "status": item.status,
        "by": list(item.by),
        "why": joined.need.why,
        "files": sorted(joined.need.edits),
        "diff": joined.need.diff,
        "tests": joined.tests.summary if joined.tests else None,
        "commands": _commands(joined.tests.commands if joined.tests else ()),
        "requests": _dump(joined.requests),
        "assumptions": _dump(joined.assumptions),
        "since": None if joined.need.since == _EMPTY else joined.need.since,
        "unchanged": joined.need.since == _EMPTY,
    }


def _located(message: str, path: str | None, line: int | None) -> str:
    return f"{message} ({path}{f':{line}' if line else ''})" if path else message


def _commands(runs: Iterable[CommandRun]) -> list[CommandView]:
    return cast(list[CommandView], _dump(runs))


def _exhibit(exhibit: Exhibit) -> Json:
    """Only a drawn one has the keys of its drawing, so that the hash of every other card is as it was."""
    return exhibit.model_dump(mode="json", exclude=None if exhibit.drawing else {"drawing", "picture"})


def _dump(values: Iterable[Value]) -> list[Json]:
    return [value.model_dump(mode="json") for value in values]
