"""Every event and aggregate in this package, by its stored name. A new one needs only its own file."""

import importlib
import pkgutil

from relay_events import aggregates
from relay_events.aggregates.base import Aggregate, Event

for _module in pkgutil.walk_packages(aggregates.__path__, f"{aggregates.__name__}."):
    importlib.import_module(_module.name)

EVENTS: dict[str, type[Event]] = {
    event.type: event for event in Event.__subclasses__() if event.__module__.startswith(aggregates.__name__)
}
AGGREGATES: dict[str, type[Aggregate]] = {aggregate.noun: aggregate for aggregate in Aggregate.__subclasses__()}
