"""What a comment to Relay on a pull request does, and the reply that it gets."""

from itertools import count

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.talk import PullRequestComment, Talk, TalkReadBack
from relay_events.application import pull_request_talk, talk
from relay_events.policy.due import lane_status
from tests.support.decided import application
from tests.support.offers import OPEN, put_on_log
from tests.support.states import cases, event, settings

BLOCKED = event("lane.blocked", code="rounds", reason="Private output")


class Conversation:
    def __init__(self, app):
        self.app, self._keys = app, map(str, count())

    @property
    def lane(self):
        return self.app.snapshots.get(Lane, 1)

    def say(self, login, words, **read):
        """Comment, and give the reply. With `reading`, that is what the agent makes of the words."""
        key = next(self._keys)
        self.app.do(RELAY, pull_request_talk.hear, key, 1, words, PullRequestComment(pull=7, login=login))
        if read:
            assert self.app.snapshots.get(Talk, key).reply is None
            self.app.do(RELAY, talk.record_reading, key, TalkReadBack.model_validate({"number": 1, **read}))
        return self.app.snapshots.get(Talk, key).reply


@pytest.fixture
def start(tmp_path):
    def start(*events, auto_merge=True):
        live = settings(land={"via": "pull-request", "remote": "origin", "auto_merge": auto_merge})
        app.settings = lambda: live
        put_on_log(app, *OPEN, *events)
        return Conversation(app)

    with application(tmp_path) as app:
        yield start


@cases(
    ("events", "words", "reply", "state"),
    {
        "tell": ([], "tell Use cents", "That goes to the builder as the requirement A1.", "running"),
        "tell, while blocked": ([BLOCKED], "tell Use cents", "no builder is at work. Lane 1 is blocked.", "blocked"),
        "status, while blocked": ([BLOCKED], "status", "Lane 1 is blocked. `relay lane 1` says why.", "blocked"),
        "retry": ([BLOCKED], "retry", "Lane 1 is running.", "running"),
        "pause": ([], "pause", "Lane 1 is paused.", "paused"),
        "cancel": ([], "cancel", "Lane 1 is cancelled.", "cancelled"),
        "praise": ([], "LGTM", "A comment approves nothing.", "running"),
    },
)
def test_commands_need_no_agent(start, events, words, reply, state):
    conversation = start(*events)
    said = conversation.say("owner", words)
    assert reply in said and "Private" not in said
    assert (lane_status(conversation.lane).state, conversation.lane.proof.approvals) == (state, ())


@cases(
    ("login", "name"), {"a person's login": ("owner", "owner"), "one that only looks like it": ("deputy", "@deputy")}
)
def test_a_command_is_given_in_its_writers_name(start, login, name):
    conversation = start()
    conversation.say(login, "cancel")
    assert conversation.lane.outcome.reason == f"Cancelled by {name}."


def test_only_its_author_takes_a_requirement_back(start):
    conversation = start()
    conversation.say("owner", "tell Use cents")
    assert conversation.say("author", "undo") == "You have nothing to undo in lane 1."
    assert conversation.say("owner", "undo").startswith("A1 is taken back")
    assert not conversation.lane.numbered


@cases(
    ("reading", "auto_merge", "reply", "held"),
    {
        "a question": ({"as": "question", "text": "Speed."}, True, "The agent replies:\n\n> Speed.", False),
        "a change": ({"as": "answer", "text": "Use cents"}, True, "as the requirement A1.", False),
        "small talk": ({"as": "chat"}, True, "The agent sees nothing to do in that.", False),
        "perhaps a cancel": ({"as": "chat", "command": "cancel"}, True, "write `/relay cancel`.", True),
        "unreadable": (None, True, "The agent could not read that.", True),
        "unreadable, where a person merges": (None, False, "The agent could not read that.", False),
    },
)
def test_other_words_go_to_the_agent_and_hold_the_merge_if_they_may_object(start, reading, auto_merge, reply, held):
    conversation = start(auto_merge=auto_merge)
    assert reply in conversation.say("owner", "hm, the cents", reading=reading)
    assert bool(conversation.lane.waits.paused) == held
