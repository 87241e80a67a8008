"""What people send from a chat is kept first and acted on afterwards, so that it counts once and is never lost."""

from collections.abc import Callable
from typing import TypeVar

from relay_events.aggregates.chat.incoming import Incoming, IncomingHandled, IncomingReceived
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused

T = TypeVar("T")


def receive(unit: Unit, received: IncomingReceived) -> bool:
    """False for a copy of what is known already."""
    if (known := unit.find(Incoming, received.incoming)) is None:
        unit.create(Incoming, received)
        return True
    events = known.revise(received.model_copy(update={"text": unit.mask(received.text)}))
    unit.emit(known, events)
    return bool(events)


def act(unit: Unit, seen: Incoming, command: Callable[[Unit], T]) -> T:
    """Run the command that it asks for, in the commit that marks it as handled."""
    if (incoming := _unchanged(unit, seen)) is None:
        raise Refused("overtaken", "That message has been edited or handled meanwhile. Its latest form counts.")
    result = command(unit)
    unit.emit(incoming, [IncomingHandled(acted=True)])
    return result


def dismiss(unit: Unit, seen: Incoming, refusal: str | None = None) -> None:
    if incoming := _unchanged(unit, seen):
        unit.emit(incoming, [IncomingHandled(refusal=refusal)])


def _unchanged(unit: Unit, seen: Incoming) -> Incoming | None:
    incoming = unit.find(Incoming, seen.key)
    return incoming if incoming and incoming.version == seen.version else None
