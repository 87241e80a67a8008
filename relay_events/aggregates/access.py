"""How someone whom `[people]` does not list is let into a project. These events are in the project's own stream."""

from relay_events.aggregates.base import Event
from relay_events.aggregates.terms import Value


class Admitted(Value):
    """What the entry under `[people]` would hold."""

    handles: tuple[str, ...]
    slack: str
    roles: tuple[str, ...] = ()


class AccessRequested(Event):
    """A newcomer asks these `admins` to be let in. `account` is their id in the chat, and `name` their address."""

    type = "access.requested"
    account: str
    name: str
    admins: tuple[str, ...]


class AccessGranted(Event):
    """An admin let a newcomer in. They count as listed until this is revoked, or the settings list them."""

    type = "access.granted"
    name: str
    entry: Admitted


class AccessDeclined(Event):
    """An admin turned a newcomer down."""

    type = "access.declined"
    account: str
    name: str


class AccessRevoked(Event):
    """An admin took a grant back."""

    type = "access.revoked"
    name: str
