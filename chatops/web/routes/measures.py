"""Whether Relay is working."""

from typing import NamedTuple

from aiohttp import web

from chatops.web.visit import Visit, threaded
from relay_events.projections.measures import MEASURES, in_words, measure
from relay_events.projections.shapes import Json

FEWEST_SLOTS = 14
routes = web.RouteTableDef()


class Bar(NamedTuple):
    """One bar of a chart. `height` is from 0 to 1, and None for a period with no data."""

    period: int
    height: float | None
    title: str


@routes.get("/measures")
@threaded
def measures(visit: Visit) -> web.Response:
    figures = measure(visit.relay.views, visit.relay.clock())
    points = figures["series"]["points"]
    return visit.page(
        "measures.html",
        figures=[(key, figures[key], _bars(key, points)) for key in MEASURES],
        series=figures["series"],
        slots=max(len(points), FEWEST_SLOTS),
    )


def _bars(key: str, points: list[Json]) -> list[Bar]:
    """Every chart starts at zero, and a share's ends at 100%."""
    unit, values = MEASURES[key].unit, [point[key] for point in points]
    top = 1 if unit == "share" else max(filter(None, values), default=1)
    return [
        Bar(period, None if value is None else value / top, f"{point['start']}: {in_words(value, unit)}")
        for period, (point, value) in enumerate(zip(points, values, strict=True))
    ]
