"""Decisions answered through a Slack that drops, doubles and delays, while `relay serve` is killed at random."""

import copy
import math
import random
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from owners.codeowners import CodeOwners
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.chat.incoming import Incoming
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Option, Question
from relay_events.application.decisions import asking
from relay_events.application.lanes import commands as lanes
from tests.support.slack.block_kit import Refusal
from tests.support.slack.team import AUTHOR

LABELS = ("Red", "Blue")
CLICK_AGAIN_SECONDS = 2


@dataclass
class Tally:
    """`cards` and `answers` count decisions by how many of each they ended with: all is well at {1: decisions}."""

    cards: Counter
    answers: Counter
    wrong: int
    kills: int
    faults: Counter
    doubles_removed: int


def play(team, decisions, kills, seed, seconds=240):
    """Half are answered by a reply, which is sent once. A click is repeated until the card changes, as people do."""
    slack, dice = team.slack, random.Random(seed)
    team.create(undo_seconds=0.2)
    slack.faults.retry_seconds = (0, 0.5, 2, 2, 2)
    slack.faults.chaos(seed, share=0.2, double_calls=True)
    wanted, acted, server = {}, {}, team.project.spawn("serve", "--port", "0")
    # Kills are tied to progress, so that they meet work in flight on a machine of any speed.
    kill_at, deadline = sorted(dice.sample(range(1, 2 * decisions), kills)), time.monotonic() + seconds
    team.until(lambda: team.events("feed.advanced"))
    while not (len(wanted) == decisions and not kill_at and _settled(team)):
        assert time.monotonic() < deadline and server.poll() is None, server.err.read_text()
        done = len(team.events("decision.released"))
        if len(wanted) < min(decisions, done + 20):
            wanted[team.relay.app.do(AUTHOR, _ask)] = dice.choice((1, 2))
        for card in team.cards():
            _act(team, card, wanted, acted)
        time.sleep(dice.uniform(0, 0.1))
        if kill_at and len(acted) + done >= kill_at[0]:
            kill_at.pop(0)
            server.kill()
            server.wait()
            server, seen = team.project.spawn("serve", "--port", "0"), slack.connections_made
            team.until(lambda seen=seen: slack.connections_made > seen)
    given = [(entry["stream"].partition(":")[2], entry["data"]["answer"]) for entry in team.events("decision.answered")]
    cards, answers = Counter(map(team.key_of, team.cards())), Counter(key for key, _ in given)
    shown = {team.key_of(card): card.visible for card in team.cards()}
    return Tally(
        cards=Counter(cards[key] for key in wanted),
        answers=Counter(answers[key] for key in wanted),
        wrong=sum(answer["option"] != wanted[key] or f":\n{answer['text']}" not in shown[key] for key, answer in given),
        kills=len(team.events("runner.started")) - 1,
        faults=Counter(call.fault for call in slack.calls),
        doubles_removed=len(team.events("delivery.removed")),
    )


def _ask(unit):
    """The lane stays in the backlog, so that no agent has to run."""
    lane = unit.get(Lane, lanes.add(unit, "Paint it", backlog=True))
    question = Question(kind="decide", title="Which colour?", options=[Option(label=label) for label in LABELS])
    return asking.ask(unit, question, "agent", [lane], CodeOwners()).key


def _act(team, card, wanted, acted):
    key, seen = team.key_of(card), copy.copy(card)
    if "1. Red" not in seen.buttons or seen.deleted:
        return
    if int(key[1:]) % 2 and key not in acted:
        with suppress(Refusal):  # A double can be removed just as someone turns to it.
            team.pm.reply(seen, str(wanted[key]))
            acted[key] = math.inf
    elif time.monotonic() > acted.get(key, 0):
        team.pm.click(seen, f"{wanted[key]}. ")
        acted[key] = time.monotonic() + CLICK_AGAIN_SECONDS


def _settled(team):
    if not all(delivery.settled.is_set() for delivery in list(team.slack.deliveries)):
        return False
    team.relay.follower.catch_up()
    snapshots = team.relay.app.snapshots
    planned = len(team.events("delivery.planned")) >= len(team.events("decision.raised"))
    return planned and not (
        team.relay.views.live_cards() or snapshots.live_keys(Delivery) or snapshots.live_keys(Incoming)
    )
