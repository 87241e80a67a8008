"""Who is told what, in a chat service that is no more than a name here."""

from dataclasses import dataclass
from datetime import timedelta

import pytest

from relay_events.aggregates.base import Envelope
from relay_events.policy import escalation, notifications
from tests.support.states import BUILT, NOW, added, answered, cases, event, folded, in_review, person, raised, scored


@dataclass
class Known:
    """`via` is where the lane was added, or the words were said."""

    via: str = "slack"
    open: bool = True
    history: tuple = BUILT

    def lane(self, number):
        return folded(*self.history)

    def is_open(self, card):
        return self.open

    def sent_with(self, card):
        return []

    def is_planned(self, delivery):
        return self.via == "slack"

    def thread_of(self, words):
        return "lane.1"

    def channel_of(self, stream, kind, number):
        return self.via


def told(happened, days_ago=0, **known):
    data, actor = happened
    noun = data.type.partition(".")[0]
    stream = f"{noun}:{ {'decision': 'D1', 'review': 'R1'}.get(noun, 1) }"
    envelope = Envelope(stream, 1, NOW - timedelta(days=days_ago), actor, (), data)
    messages = list(notifications.messages(7, envelope, "slack", Known(**known), NOW))
    assert len({each.delivery for each in messages}) == len(messages)
    return [
        each.kind + (f" to {each.person}" if each.person else f" under {each.under or 'nothing'}") for each in messages
    ]


def read(kind, meaning, **more):
    return event(f"{kind}.read_back", number=1, reading={"as": meaning, **more})


CARD, ELSEWHERE = "card under nothing", {"via": "cli"}
OPENED, BLOCKED = event("decision.opened"), event("lane.blocked", code="rounds", reason="Used")
LANDED = event("lane.landed", commit="landed", watchers={"deputy": ["pay.py"]})
REQUESTED = event("lane.told", "owner", text="Log it", review="R1")
PROBLEM = {"escape": "E1", "path": "pay.py", "line": 1, "commit": None, "text": "Wrong", "lane": 1}


@cases(
    ("happened", "known", "messages"),
    {
        "a card that is not ready": (raised(), {}, []),
        "a card": (OPENED, {}, [CARD]),
        "a review": (in_review("owner")[0], {}, [CARD]),
        "an old card that still waits": (OPENED, {"days_ago": 1}, [CARD]),
        "an old card that is settled": (OPENED, {"days_ago": 1, "open": False}, []),
        "an answer": (answered(), {}, []),
        "an answer in another's place": (answered("author", passed_over=["owner"]), {}, ["passed_over to owner"]),
        "a lifted hold": (
            event("review.hold_lifted", "deputy", people=["owner", "deputy"]),
            {},
            ["passed_over to owner"],
        ),
        "an undo": (event("decision.undone"), {}, [CARD]),
        "an undo after a late answer": (event("decision.undone", tell=["deputy"]), {}, [CARD, "nudge under D1"]),
        "a handover": (event("decision.passed", to="deputy"), {}, ["nudge under D1"]),
        "a reminder": (event("review.reminded"), {}, ["nudge under R1"]),
        "an old reminder": (event("review.reminded"), {"days_ago": 1}, []),
        "the agent's reply": (event("review.replied", number=1, text="So"), {}, ["reply under R1"]),
        "words": (read("decision", "answer"), {}, ["read_back under D1"]),
        "words from elsewhere": (read("decision", "answer"), ELSEWHERE, []),
        "talk among colleagues": (read("decision", "chat"), {}, []),
        "a wish of Relay itself": (read("talk", "chat", command="status"), {}, ["heard under lane.1"]),
        "a name in a lane's thread": (read("talk", "handover"), {}, []),
        "a lane": (added("author"), {}, ["lane under nothing"]),
        "a lane from elsewhere": (added(person("author", "cli")), {}, []),
        "a requirement": (event("lane.told", text="Log it"), {}, ["requirement under lane.1"]),
        "a requirement with no thread": (event("lane.told", text="Log it"), ELSEWHERE, []),
        "a request for changes": (REQUESTED, {}, []),
        "blocked, however long ago": (BLOCKED, {"days_ago": 9}, ["blocked under lane.1"]),
        "blocked, with no thread": (BLOCKED, ELSEWHERE, ["blocked to author"]),
        "blocked, owing an owner a change": (
            BLOCKED,
            {"history": (*BUILT, REQUESTED, scored(True, False))},
            ["blocked under lane.1", "blocked to owner"],
        ),
        "landed": (LANDED, {}, ["landed under lane.1", "notice to deputy"]),
        "landed, with no thread": (LANDED, ELSEWHERE, ["notice to deputy"]),
        "a remark": (event("lane.remarked", text="Nice"), ELSEWHERE, ["remarked to author"]),
        "a problem": (
            event("escape.reported", "owner", tell=["owner", "author"], **PROBLEM),
            {},
            ["problem to author"],
        ),
        "a note waits for the digest": (event("lane.noted", text="Flaky"), {}, []),
    },
)
def test_what_an_event_calls_for(happened, known, messages):
    assert told(happened, **known) == messages


@pytest.mark.parametrize(
    ("reminders", "stranded", "people"),
    [(1, False, ["owner"]), (2, False, ["owner", "author"]), (0, True, ["owner", "author"])],
)
def test_when_a_card_goes_to_the_author_too(reminders, stranded, people):
    assert escalation.waits_for(["owner"], ["author"], reminders, stranded=stranded) == people
