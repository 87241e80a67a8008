"""Aggregates in a given state, folded from events. An event is named by its stored type, which never changes."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from relay_events.aggregates.base import RELAY, Actor, Envelope, fold
from relay_events.aggregates.catalogue import AGGREGATES, EVENTS
from relay_events.settings import Settings

ALONE = SimpleNamespace(own=SimpleNamespace(project="p"))
"""Stands for the other projects of one that has none."""
NOW = datetime(2026, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(hours=1)
PEOPLE = {
    "author": {"handles": ["@author"]},
    "owner": {"handles": ["@owner"]},
    "deputy": {},
    "bystander": {},
    "admin": {"roles": ["admin"]},
}


def cases(names, table):
    """Parametrise a test by a table whose keys name its rows."""
    return pytest.mark.parametrize(names, table.values(), ids=table)


def settings(**tables):
    least = {"checks": {"test": "true"}, "agents": {"default": {"use": "claude"}}, "people": PEOPLE}
    return Settings.model_validate(least | tables)


def person(name, via="slack"):
    return Actor(kind="person", name=name, via=via, verified=via != "cli")


def event(stored_type, actor=RELAY, **data):
    """An event with its actor, who may be a person's name."""
    return EVENTS[stored_type].model_validate(data), person(actor) if isinstance(actor, str) else actor


def folded(*events):
    """The aggregate that the first event begins, after all of them."""
    noun = events[0][0].type.partition(".")[0]
    envelopes = [Envelope(f"{noun}:1", n, NOW, actor, (), data) for n, (data, actor) in enumerate(events, 1)]
    return fold(AGGREGATES[noun], None, envelopes)


def added(actor=RELAY, **data):
    return event("lane.added", actor, lane=1, prompt="Retry", author="author", branch="relay/1", **data)


def planned(*requirements, default=False):
    return event("lane.planned", contract={"requirements": requirements}, default=default)


def to(phase):
    return event("lane.handed_off", to=phase)


def stepped(number=1, tree=None):
    work = {"commit": f"commit {number}", "parent": "base", "tree": tree or f"tree {number}", "paths": ["pay.py"]}
    return event("lane.stepped", step={"number": number, "run": "run", "work": work})


def key(name, step=1):
    return event("lane.key_turned", key=name, step=step)


def checked(by, stage, result="passed", step=1, **more):
    return event("lane.checked", check={"by": by, "stage": stage, "result": result, "summary": "", "step": step} | more)


def scored(*met):
    return checked("review", "review", scorecard=[{"requirement": n, "met": each} for n, each in enumerate(met, 1)])


def need(*people, approvals=1, edits=None):
    edits = edits or {"pay.py": "edit"}
    return {"handles": ["@pay"], "people": people, "edits": edits, "why": "", "approvals": approvals}


def loss(fingerprint="drop"):
    return {"fingerprint": fingerprint, "word": "carts", "losses": []}


def assessed(*needs, step=1, irreversible=None):
    assessment = {"step": step, "paths": ["pay.py"], "needs": needs, "irreversible": irreversible}
    return event("lane.assessed", assessment=assessment)


def approved(by, edits=None, **more):
    return event("lane.approved", approval={"review": "R1", "by": by, "edits": edits or {"pay.py": "edit"}, **more})


def offered(edits=None, commit="offer"):
    offer = {"step": 1, "base": "main", "parent": "base", "commit": commit, "tree": "merged", "footprint": ""}
    return event("lane.offered", offer=offer | {"edits": edits or {"pay.py": "edit"}})


BUILT = (added(), planned("Retry"), to("build"), stepped(), to("check"))
JUDGED = (*BUILT, checked("relay", "test"), key("test"), scored(True), key("review"), to("land"))
READY = (*JUDGED, assessed(), checked("relay", "land", tree="merged"))
"""A lane that may land as the tree "merged"."""


def raised(kind="decide", *, asked=("owner",), question=None, **more):
    options = [{"label": "Yes"}, {"label": "No"}, {"label": "Neither"}]
    question = {"kind": kind, "title": "Retry?", "options": options, "topic": "retry", **(question or {})}
    cause = {"cause": "gate", "irreversible": loss()} if kind == "confirm" else {"cause": "agent"}
    route = {"to": asked, "authors": ["author"]}
    return event("decision.raised", decision="D1", question=question, route=route, **cause, **more)


def asked(kind="decide", **more):
    return raised(kind, **more), event("decision.opened")


def answered(actor="owner", option=1, **more):
    return event("decision.answered", actor, answer={"option": option, "text": "Yes"}, release_at=LATER, **more)


def in_review(*people, approvals=1):
    joined = event("review.joined", lane=1, prompt="Retry", author="author", need=need(*people, approvals=approvals))
    return event("review.opened", review="R1", to=people, handles=["@pay"]), joined


def review_approved(actor="owner"):
    return event("review.approved", actor, lanes=[1], shown="", number=1, release_at=LATER)
