"""The messages that Relay owes to people. The intent to send is recorded first, so a restart repeats none."""

from collections.abc import Callable, Sequence

from relay_events.aggregates.base import Actor, Event
from relay_events.aggregates.chat.delivery import Delivery, DeliveryOutdated, DeliveryPlanned
from relay_events.aggregates.chat.feed import Feed, FeedAdvanced
from relay_events.application.unit_of_work import Application, Unit


def plan(
    unit: Unit, feed: str, position: int, messages: Sequence[DeliveryPlanned] = (), outdated: Sequence[str] = ()
) -> None:
    """Move a feed on, with all that the events on the way call for."""
    for message in messages:
        owe(unit, message)
    for key in outdated:
        record(unit, key, DeliveryOutdated())
    advanced = FeedAdvanced(feed=feed, position=position)
    if known := unit.find(Feed, feed):
        unit.emit(known, [advanced])
    else:
        unit.create(Feed, advanced)


def owe(unit: Unit, message: DeliveryPlanned) -> None:
    if unit.find(Delivery, message.delivery) is None:
        unit.create(Delivery, message)


def record(unit: Unit, key: str, event: Event) -> None:
    _change(unit, key, lambda _: [event])


def lose(unit: Unit, key: str, message: str) -> None:
    _change(unit, key, lambda delivery: delivery.lose(message))


def sight(app: Application, actor: Actor, key: str, place: str, message: str, threaded: bool) -> None:
    """A copy of this delivery was seen. The first is the one that stands."""
    if not app.journal.find(sighting := _sighting(place, message)):
        app.once(sighting, actor, _change, key, lambda delivery: delivery.appear(place, message, threaded))


def standing_at(app: Application, place: str, message: str) -> Delivery | None:
    """The delivery of which this message is a copy. The log's index of idempotency keys finds it."""
    commit = app.journal.find(_sighting(place, message))
    return app.snapshots.find(Delivery, commit.events[0]["stream"].partition(":")[2]) if commit else None


def _sighting(place: str, message: str) -> str:
    return f"sighted:{place}:{message}"


def _change(unit: Unit, key: str, events: Callable[[Delivery], list[Event]]) -> None:
    if delivery := unit.find(Delivery, key):
        unit.emit(delivery, events(delivery))
