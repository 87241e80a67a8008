"""Which messages the log calls for. It is read from where the feed stands, never from its beginning."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

from chatops.slack.desk import BOT
from relay_events.aggregates.chat.delivery import Delivery, DeliveryPlanned
from relay_events.aggregates.chat.feed import Feed
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.talk import Talk
from relay_events.application import outbox
from relay_events.bootstrap import Relay
from relay_events.policy.notifications import passed_over, told_of_problem
from relay_events.projections.shapes import Json

POSTS, DIGEST = "posts", "digest"
STRIDE = 1000
"""The feed moves at least once in so many events, which bounds what a restart reads."""
NEWS = timedelta(days=1)
"""An older event is history. Only what still waits for someone is posted then."""
_NUDGES = {"decision.passed", "decision.check_ran", "decision.reminded", "review.reminded", "review.unreachable"}
_AFTERTHOUGHTS = {"decision.rated", "decision.overturned", "decision.rule_wanted"}
_REORDERING = {"lane.queued", "lane.freed", "lane.cancelled"}
EVERYTHING = "*"


class Planner:
    def __init__(self, relay: Relay) -> None:
        self._relay, self._views, self._snapshots = relay, relay.views, relay.app.snapshots
        if self._snapshots.find(Feed, POSTS) is None:
            self._begin()
        self._read = self._snapshots.get(Feed, POSTS).position

    def advance(self, moved: set[str]) -> None:
        """Plan what is new, and add to `moved` each stream that has, or EVERYTHING if any card may have."""
        self._digest()
        while entries := list(islice(self._views.events(after=self._read), STRIDE)):
            planned = [each for entry in entries for each in self._called_for(entry) if not self._has(each.delivery)]
            settled = [self._has(_key(entry)) for entry in entries if entry["type"] in _AFTERTHOUGHTS]
            outdated = [delivery.key for delivery in settled if delivery and not (delivery.live or delivery.dropped)]
            position = entries[-1]["position"]
            if planned or outdated or position - self._snapshots.get(Feed, POSTS).position >= STRIDE:
                self._relay.app.do(BOT, outbox.plan, POSTS, position, planned, outdated)
            moved |= {EVERYTHING if entry["type"] in _REORDERING else entry["stream"] for entry in entries}
            self._read = position

    def _begin(self) -> None:
        """A log that is connected late gets what is open now, and none of its history."""
        position = self._relay.follower.catch_up().position
        streams = [
            f"{'review' if card['kind'] == 'review' else 'decision'}:{card['id']}" for card in self._views.hand()
        ]
        planned = [_card(stream, position) for stream in streams]
        for row in self._views.current_lanes():
            if row["state"] == "blocked":
                *_, entry = self._views.events(lane=row["lane"], types=["lane.blocked"])
                planned += self._for_lane(entry)
        self._relay.app.do(BOT, outbox.plan, DIGEST, position)
        self._relay.app.do(BOT, outbox.plan, POSTS, position, planned)

    def _digest(self) -> None:
        after, now = self._snapshots.get(Feed, DIGEST).position, self._relay.clock()
        oldest = next(self._views.events(after=after, types=["lane.noted"]), None)
        wait = timedelta(minutes=self._relay.settings().slack.digest_minutes)
        if oldest is None or now < datetime.fromisoformat(oldest["at"]) + wait:
            return
        until = self._views.notes(last=1)[0]["position"]
        digest = DeliveryPlanned(delivery=f"digest.{until}", kind="digest", about=f"notes:{after}", position=until)
        self._relay.app.do(BOT, outbox.plan, DIGEST, until, [digest])

    def _called_for(self, entry: Json) -> Iterator[DeliveryPlanned]:
        noun, name = entry["type"].split(".")
        news = self._relay.clock() - datetime.fromisoformat(entry["at"]) < NEWS
        if noun in ("decision", "review"):
            if name in ("opened", "undone") and (news or self._views.card(_key(entry))["status"] == "open"):
                yield _card(entry["stream"], entry["position"])
            if news:
                yield from self._under_card(entry)
        elif entry["type"] == "talk.read_back" and news and _worth_saying(entry["data"]["reading"], "handover"):
            yield _planned("heard", entry, under=self._snapshots.get(Talk, _key(entry)).said.under)
        elif noun == "lane" and (news or name == "blocked"):
            yield from self._for_lane(entry)
        elif noun == "escape" and news:
            for number, person in enumerate(told_of_problem(entry)):
                yield _planned("problem", entry, person=person, suffix=f".{number}")
        elif entry["type"] == "rule.offered" and entry["actor"]["kind"] == "relay" and news:
            yield _planned("offer", entry, under=entry["data"]["sources"][-1])

    def _under_card(self, entry: Json) -> Iterator[DeliveryPlanned]:
        kind, data, key = entry["type"], entry["data"], _key(entry)
        for number, owner in enumerate(passed_over(entry)):
            yield _planned("passed_over", entry, person=owner, suffix=f".{number}")
        if kind in _NUDGES or (kind == "decision.undone" and data["tell"]):
            yield _planned("nudge", entry, under=key)
        elif kind == "review.replied":
            yield _planned("reply", entry, under=key)
        elif kind == "decision.read_back" and _worth_saying(data["reading"]):
            said = list(self._views.events(stream=entry["stream"], types=["decision.said"]))[data["number"] - 1]
            if said["actor"]["via"] == "slack":
                yield _planned("read_back", entry, under=key)

    def _for_lane(self, entry: Json) -> Iterator[DeliveryPlanned]:
        kind, head = entry["type"].partition(".")[2], f"lane.{_key(entry)}"
        if kind == "added" and entry["actor"]["via"] == "slack":
            yield DeliveryPlanned(delivery=head, kind="lane", about=entry["stream"], position=entry["position"])
        if kind in ("told", "requirement_withdrawn") and not entry["data"].get("review") and self._has(head):
            yield _planned("requirement", entry, under=head)
        if kind not in ("blocked", "remarked", "landed"):
            return
        added = next(self._views.events(stream=entry["stream"], types=["lane.added"]))
        if added["actor"]["via"] == "slack":
            yield _planned(kind, entry, under=head)
        elif kind != "landed":
            yield _planned(kind, entry, person=added["data"]["author"])
        owed = self._snapshots.get(Lane, int(_key(entry))).unmet_requesters if kind == "blocked" else []
        for number, owner in enumerate(name for name in owed if name != added["data"]["author"]):
            yield _planned(kind, entry, person=owner, suffix=f".{number}")
        for number, watcher in enumerate(entry["data"].get("watchers", ())):
            yield _planned("notice", entry, person=watcher, suffix=f".{number}")

    def _has(self, key: str) -> Delivery | None:
        return self._snapshots.find(Delivery, key)


def _key(entry: Json) -> str:
    return str(entry["stream"].partition(":")[2])


def _worth_saying(reading: Json | None, *mute: str) -> bool:
    """Talk among colleagues gets no reply."""
    return reading is None or reading["command"] is not None or reading["as"] not in ("chat", *mute)


def _card(stream: str, position: int) -> DeliveryPlanned:
    return DeliveryPlanned(delivery=stream.partition(":")[2], kind="card", about=stream, position=position)


def _planned(
    kind: str, entry: Json, *, person: str | None = None, under: str | None = None, suffix: str = ""
) -> DeliveryPlanned:
    key, position = f"{kind}.{entry['position']}{suffix}", entry["position"]
    return DeliveryPlanned(
        delivery=key, kind=kind, about=entry["stream"], position=position, person=person, under=under
    )
