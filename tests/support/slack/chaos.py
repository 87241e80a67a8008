"""Decisions answered through a Slack that drops, doubles and delays, while `relay serve` is killed at random."""

import copy
import math
import random
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.chat.incoming import Incoming
from tests.support import backlog
from tests.support.backlog import AUTHOR
from tests.support.slack.block_kit import Refusal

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


def play(teams, decisions, kills, seed, seconds=240):
    """Half are answered by a reply, which is sent once. A click is repeated until the card changes, as people do.

    The decisions are dealt among the teams' projects, which one server runs. So each name, such as D1, is in them all.
    """
    first, slack, dice = teams[0], teams[0].slack, random.Random(seed)
    slack.faults.retry_seconds = (0, 0.5, 2, 2, 2)
    slack.faults.chaos(seed, share=0.2, double_calls=True)
    serve = partial(first.project.spawn, "serve", *(team.project.root for team in teams if teams[1:]), "--port", "0")
    wanted, acted, server = {}, {}, serve()
    # Kills are tied to progress, so that they meet work in flight on a machine of any speed.
    kill_at, deadline = sorted(dice.sample(range(1, 2 * decisions), kills)), time.monotonic() + seconds
    first.until(lambda: all(team.events("feed.advanced") for team in teams))
    while not (len(wanted) == decisions and not kill_at and all(map(_settled, teams))):
        assert time.monotonic() < deadline and server.poll() is None, server.err.read_text()
        done = sum(len(team.events("decision.released")) for team in teams)
        if len(wanted) < min(decisions, done + 20):
            team = teams[len(wanted) % len(teams)]
            wanted[team, team.relay.app.do(AUTHOR, backlog.question)] = dice.choice((1, 2))
        for team, card in _cards(teams):
            _act(team, card, wanted, acted)
        time.sleep(dice.uniform(0, 0.1))
        if kill_at and len(acted) + done >= kill_at[0]:
            kill_at.pop(0)
            server.kill()
            server.wait()
            server, seen = serve(), slack.connections_made
            first.until(lambda seen=seen: slack.connections_made > seen)
    return _tally(teams, wanted)


def _tally(teams, wanted):
    given = [
        ((team, entry["stream"].partition(":")[2]), entry["data"]["answer"])
        for team in teams
        for entry in team.events("decision.answered")
    ]
    posted = [((team, team.key_of(card)), card.visible) for team, card in _cards(teams)]
    cards, answers, shown = Counter(key for key, _ in posted), Counter(key for key, _ in given), dict(posted)
    return Tally(
        cards=Counter(cards[key] for key in wanted),
        answers=Counter(answers[key] for key in wanted),
        wrong=sum(answer["option"] != wanted[key] or f":\n{answer['text']}" not in shown[key] for key, answer in given),
        kills=max(len(team.events("runner.started")) for team in teams) - 1,
        faults=Counter(call.fault for call in teams[0].slack.calls),
        doubles_removed=sum(len(team.events("delivery.removed")) for team in teams),
    )


def _cards(teams):
    return [(team, card) for team in teams for card in team.cards()]


def _act(team, card, wanted, acted):
    key, seen = (team, team.key_of(card)), copy.copy(card)
    if "1. Red" not in seen.buttons or seen.deleted:
        return
    if int(key[1][1:]) % 2 and key not in acted:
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
