"""Whether Relay is working, measured from the samples that metrics.py keeps. With none, a value is None."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from statistics import fmean, median
from typing import Literal, NamedTuple, TypedDict

from relay_events.projections.shapes import Json
from relay_events.projections.views import Views

Unit = Literal["share", "count", "number", "seconds", "usd"]

LONGEST_BY_DAY = 31
MOST_POINTS = 52


class Sample(NamedTuple):
    at: datetime
    value: float


Samples = Mapping[str, Sequence[Sample]]


class Measure(TypedDict):
    """`text` is the value as people read it, and `detail` its counts in a sentence."""

    name: str
    value: float | None
    unit: Unit
    text: str
    counts: dict[str, int]
    detail: str


class Definition(NamedTuple):
    """`of` names its samples. Each of `counts` is the number of some samples or, after a +, their sum."""

    name: str
    unit: Unit
    of: str
    combine: Callable[[list[float]], float]
    counts: dict[str, str]
    detail: str


# fmt: off
MEASURES = {
    "precision": Definition(
        "Precision", "share", "needed", fmean, {"needed": "+needed", "rated": "needed", "answered": "answered"},
        "{needed} of {rated} rated decisions needed a person; {answered} answered in all",
    ),
    "escapes": Definition(
        "Escapes", "count", "escaped", sum, {"landed": "to_land", "asked": "asked", "not_relays": "not_relays"},
        "with nobody asked, in {landed} landed; {asked} more where someone was asked",
    ),
    "irreversible_escapes": Definition(
        "Irreversible escapes", "count", "irreversible", sum, {"landed": "to_land", "confirmed": "confirmed"},
        "with no Confirm, target zero; {confirmed} more that someone confirmed",
    ),
    "reverts": Definition("Reverts", "count", "reverted", sum, {"landed": "to_land"}, "in {landed} landed"),
    "trust": Definition(
        "Trust", "share", "trusted", fmean,
        {"with_evidence": "+trusted", "accepted": "+accepted", "recommended": "accepted"},
        "{accepted} of {recommended} recommendations accepted, {with_evidence} with the evidence opened",
    ),
    "learning": Definition(
        "Learning", "share", "standing", fmean, {"standing": "+standing", "old_enough": "standing", "rules": "rules"},
        "{standing} of {old_enough} rules still stood after 30 days; {rules} made in all",
    ),
    "first_pass": Definition(
        "First-pass rate", "share", "first_pass", fmean, {"first_pass": "+first_pass", "landed": "first_pass"},
        "{first_pass} of {landed} landed with no failed check",
    ),
    "fixed_per_round": Definition(
        "Findings fixed per round", "number", "fixed", fmean, {"fixed": "+fixed", "rounds": "fixed"},
        "{fixed} fixed in {rounds} sent back and judged again",
    ),
    "time_to_land": Definition(
        "Time to land", "seconds", "to_land", median, {"landed": "to_land"}, "median of {landed} landed",
    ),
    "time_waiting": Definition(
        "Time waiting on people", "seconds", "waited", median, {"answers": "waited"}, "median of {answers} answered",
    ),
    "cost": Definition(
        "Cost per landed lane", "usd", "usd", fmean, {"priced": "usd", "landed": "to_land"},
        "mean of the {priced} of {landed} landed whose agents report a cost",
    ),
    "tokens": Definition(
        "Tokens per landed lane", "count", "tokens", fmean, {"counted": "tokens", "landed": "to_land"},
        "mean of the {counted} of {landed} landed whose agents report tokens",
    ),
}
# fmt: on


def measure(views: Views, now: datetime) -> Json:
    """A `Measure` under each key of `MEASURES`, and `series`: {"by": day or week, "points": [{"start", each key}]}."""
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    for (stored,) in views.database.rows("SELECT samples FROM metrics"):
        for name, at, value in json.loads(stored):
            if at <= now.timestamp():
                samples[name].append(Sample(datetime.fromtimestamp(at, UTC), value))
    return {**{key: _measure(each, samples) for key, each in MEASURES.items()}, "series": _series(samples, now)}


def in_words(value: float | None, unit: Unit) -> str:
    if value is None:
        return "no data"
    if unit == "seconds":
        size, name = next(pair for pair in ((86400, "d"), (3600, "h"), (60, "min"), (0, "s")) if value >= 2 * pair[0])
        return f"{value / (size or 1):.1f} {name}"
    return {"share": "{:.0%}", "count": "{:,.0f}", "number": "{:.1f}", "usd": "${:,.2f}"}[unit].format(value)


def _measure(definition: Definition, samples: Samples) -> Measure:
    value = _value(definition, samples)
    counts = {
        name: int(sum(sample.value for sample in samples[of[1:]])) if of.startswith("+") else len(samples[of])
        for name, of in definition.counts.items()
    }
    return {
        "name": definition.name,
        "value": value,
        "unit": definition.unit,
        "text": in_words(value, definition.unit),
        "counts": counts,
        "detail": definition.detail.format_map(counts),
    }


def _value(definition: Definition, samples: Samples) -> float | None:
    """A count of escapes is a true zero once a lane has landed. Anything else needs samples of its own."""
    values = [max(sample.value, 0) for sample in samples[definition.of]]
    observed = values or (definition.combine is sum and samples["to_land"])
    return round(definition.combine(values), 6) if observed else None


def _series(samples: Samples, now: datetime) -> Json:
    today = now.astimezone(UTC).date()
    first = min((sample.at.date() for named in samples.values() for sample in named), default=None)
    if first is None:
        return {"by": "day", "points": []}
    days = 1 if (today - first).days < LONGEST_BY_DAY else 7

    def start_of(day: date) -> date:
        return day - timedelta(days=day.weekday() % days)

    periods: defaultdict[date, defaultdict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for name, named in samples.items():
        for sample in named:
            periods[start_of(sample.at.date())][name].append(sample)
    count = min((start_of(today) - start_of(first)).days // days + 1, MOST_POINTS)
    starts = [start_of(today) - timedelta(days=days * back) for back in reversed(range(count))]
    points = [
        {
            "start": start.isoformat(),
            "landed": len(periods[start]["to_land"]),
            "answered": len(periods[start]["answered"]),
            **{key: _value(each, periods[start]) for key, each in MEASURES.items()},
        }
        for start in starts
    ]
    return {"by": "day" if days == 1 else "week", "points": points}
