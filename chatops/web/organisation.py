"""The projects that a visitor can see, and the way from this page to each."""

from chatops.web.routing import way_to
from chatops.web.visit import Visit
from relay_events import overview
from relay_events.overview import Seen


class Organisation:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        names = {**{relay: [each.name] for relay, each in visit.visible.items()}, visit.relay: [visit.actor.name]}
        self.overview = overview.of_server(visit.relay.projects, lambda relay: names.get(relay, ()))

    def away(self, seen: Seen) -> str | None:
        """The name of a project other than the page's."""
        return None if seen.relay is self._visit.relay else seen.name

    def root(self, seen: Seen) -> str:
        return self._visit.up + way_to(seen.relay) if self.away(seen) else ""
