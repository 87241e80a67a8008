"""A comment to Relay on a pull request: it is answered, or becomes a change.

Unlike words in a thread it is addressed to Relay, so it needs no accepting. The reply says what was done.
"""

import re

from relay_events.aggregates import talk as e
from relay_events.aggregates.base import Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import LanePaused
from relay_events.aggregates.talk import PullRequestComment, Talk
from relay_events.aggregates.terms import Command
from relay_events.application import limits
from relay_events.application.lanes import commands as lanes
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy.due import lane_status
from relay_events.policy.forge_verdicts import person
from relay_events.policy.plain_words import lane_command, sounds_like_approval
from relay_events.policy.pull_request_text import plain, quoted

_TELL = re.compile(r"tell\s+(?!(?:me|us)\b)(.+)", re.DOTALL | re.IGNORECASE)
_ESCAPED_COMMAND = re.compile(r"\\`(relay [a-z]+ \d+)\\`")
_AS_IS = "`/relay tell WORDS` adds your words as a requirement."


def hear(unit: Unit, key: str, lane: int, words: str, comment: PullRequestComment) -> None:
    """Keep a comment, once. Words that need no agent are dealt with in the same commit."""
    if unit.find(Talk, key):
        return
    said = e.TalkSaid(talk=key, number=1, lane=lane, words=words[: limits.WORDS_CHARACTERS + 1], comment=comment)
    talk = unit.create(Talk, said, by=_author(unit, comment))
    try:
        with unit.acting_as(_author(unit, comment)):
            reply = _without_agent(unit, talk, limits.checked(words, "comment"))
    except Refused as refusal:
        reply = f"Nothing was done. {_sentence(refusal.message)}"
    if reply:
        unit.emit(talk, [e.TalkReplied(text=reply)])


def follow_reading(unit: Unit, talk: Talk) -> None:
    """Act on what the agent made of a comment."""
    assert talk.read is not None
    lane, reading = unit.get(Lane, talk.said.lane), talk.read.reading
    if reading is None:
        reply = f"The agent could not read that. {_AS_IS}{_hold_merge(unit, lane, talk)}"
    elif reading.as_ == "question":
        reply = f"The agent replies:\n\n{quoted(reading.text or '')}"
    elif reading.as_ == "answer":
        differs = reading.text and reading.text != talk.said.words
        reply = _require(
            unit, talk, talk.said.words + (f"\n\nThe agent read that as: {reading.text}" if differs else "")
        )
        reply += "".join(f"\n\nIt clashes: {plain(each)}" for each in reading.conflicts)
    elif reading.as_ == "option":
        reply = f"Nothing is answered yet. Answer {talk.read.decision or 'that'} on its card."
    elif reading.command:
        command = "pause" if reading.command == "hold" else reading.command
        held = _hold_merge(unit, lane, talk) if command in ("pause", "cancel", "undo") else ""
        reply = f"If you meant that as a command, write `/relay {command}`.{held}"
    else:
        reply = f"The agent sees nothing to do in that. {_AS_IS}"
    unit.emit(talk, [e.TalkReplied(text=reply)])


def record_posted(unit: Unit, key: str) -> None:
    if (talk := unit.get(Talk, key)).live:
        unit.emit(talk, [e.TalkReplyPosted()])


def _without_agent(unit: Unit, talk: Talk, words: str) -> str | None:
    if told := _TELL.fullmatch(words):
        return _require(unit, talk, told[1])
    if command := lane_command(words):
        return _obey(unit, unit.get(Lane, talk.said.lane), command)
    return "A comment approves nothing. Only a review does." if sounds_like_approval(words) else None


def _obey(unit: Unit, lane: Lane, command: Command) -> str:
    if command == "undo":
        if not (own := [each for each in lane.numbered.values() if each.by == unit.actor.name]):
            return f"You have nothing to undo in lane {lane.number}."
        return f"{own[-1].id} is taken back:\n\n{quoted(lanes.withdraw_requirement(unit, lane.number, own[-1].id))}"
    if command == "cancel":
        lanes.cancel(unit, lane.number)
    elif command != "status":
        {"start": lanes.start, "retry": lanes.retry}.get(command, lanes.pause)(unit, lane.number)
    return _status(unit.fresh(lane))


def _status(lane: Lane) -> str:
    now = lane_status(lane)
    # What blocks a lane may quote output, and anybody may read a pull request.
    reason = f"`relay lane {lane.number}` says why." if now.state == "blocked" else _sentence(now.reason or "")
    return f"Lane {lane.number} is {now.state}. {reason}".strip()


def _sentence(text: str) -> str:
    """Make Relay's own words plain, but leave the commands in them as code."""
    return _ESCAPED_COMMAND.sub(r"`\1`", plain(text))


def _require(unit: Unit, talk: Talk, words: str) -> str:
    lane, comment = unit.get(Lane, talk.said.lane), talk.said.comment
    assert comment is not None
    text, author = f"{comment.place}: {words}" if comment.place else words, _author(unit, comment)
    lanes.request_changes(unit, lane, text, f"#{comment.pull}", author)
    if not lane.live:
        return f"Lane {lane.number} has ended, so that change needs a new lane."
    lane = unit.fresh(lane)
    added = lane.inputs.added[-1]
    unit.emit(talk, [e.TalkAccepted(number=talk.said.number, requirement=added.id)], by=author)
    done = f"That goes to the builder as the requirement {added.id}."
    if lane_status(lane).state != "running":
        done = f"That is now the requirement {added.id}, but no builder is at work. {_status(lane)}"
    return f"{done} `/relay undo` takes it back.\n\n{quoted(text)}"


def _hold_merge(unit: Unit, lane: Lane, talk: Talk) -> str:
    """Keep Relay from merging over words that may have been an objection."""
    if not (unit.settings.land.auto_merge and lane.live) or lane.waits.paused:
        return ""
    reason = f"Paused, since {talk.by}'s comment may be an objection. `relay start {lane.number}` goes on."
    dependents.stop_runs(unit, unit.emit(lane, [LanePaused(reason=reason)]), "The lane was paused.")
    return " The lane is paused, so that it is not merged meanwhile. `/relay start` goes on."


def _author(unit: Unit, comment: PullRequestComment) -> Actor:
    return person(comment.login, unit.settings.directory)
