"""Waiting for the lanes of other projects: naming them, and recording what has become of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.lane.elsewhere import Awaited, OtherLane, OtherLaneAwaited, OtherLaneReleased
from relay_events.aggregates.project import SiblingsChanged
from relay_events.application.others import OtherProject, Others
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused, RelayError
from relay_events.names import parse, unknown_project
from relay_events.policy import viewers
from relay_events.projections.views import Views

Place = tuple[str, int]
"""A project's full name, and a lane's number in it."""
Finding = OtherLaneAwaited | OtherLaneReleased


def named(unit: Unit, after: Sequence[int | str]) -> tuple[list[int], list[Finding]]:
    """Sort what a new lane is to come after into this project's lanes, and what the others' logs say of theirs."""
    own, findings = list[int](), list[Finding]()
    for name in map(parse, after):
        number, there = name.lane, unit.others.find(name.project) if name.project else unit.others.own
        if there is unit.others.own:
            own.append(number)
            continue
        there.follower.catch_up()
        if not _may_see(unit, there):
            raise unknown_project(str(name.project))
        short = unit.others.short_name(there.project)
        other = OtherLane(project=there.project, name=short, log=there.journal.log_id() or "", lane=number)
        try:
            findings += _seen(other, there.views)
        except Refused:
            raise Refused("unknown_lane", f"There is no lane {other}. Check its number in that project.") from None
    for finding in findings:
        if isinstance(finding, OtherLaneAwaited) and finding.standing == "cancelled":
            raise Refused("cancelled", f"{finding.other} was cancelled and will never land. Leave it out of --after.")
    return own, findings


def _may_see(unit: Unit, there: OtherProject) -> bool:
    """Whoever is at the keyboard must be listed there. A log that no runner has worked on lists nobody yet."""
    try:
        theirs = there.settings().directory
    except Refused as refusal:
        return refusal.code == "never_run"
    return all(theirs.counterpart(each, unit.settings.directory) for each in viewers.people_behind(unit.actor)[-1:])


def look(others: Others, there: OtherProject, lane: Lane) -> list[Finding]:
    """Say what a project's log, which has just caught up, holds for the lanes that this one comes after."""
    found, own = list[Finding](), others.own.project
    for other, standing in (each for each in lane.waits.elsewhere if each.other.project == there.project):
        seen = _unreadable(other, standing)
        # Another log under the same name has lanes with the same numbers, and one that was put back may lack it.
        with suppress(Refused):
            seen = list(_seen(other, there.views)) if there.journal.log_id() == other.log else seen
        if seen == [OtherLaneAwaited(other=other)] and leads_to(
            others, (other.project, other.lane), (own, lane.number)
        ):
            seen = [OtherLaneAwaited(other=other, standing="circular")]
        found += seen
    return found


def lost(project: str, lane: Lane) -> list[Finding]:
    """Say what follows when a project's log cannot be read."""
    return [found for each in lane.waits.elsewhere if each.other.project == project for found in _unreadable(*each)]


def _unreadable(other: OtherLane, standing: str) -> list[Finding]:
    """Whatever else was seen of it before still stands."""
    return [OtherLaneAwaited(other=other, standing="unreadable")] if standing == "open" else []


def _seen(other: OtherLane, views: Views) -> Iterator[Finding]:
    position, row = views.progress().position, views.lane(other.lane)
    if row["state"] == "split":
        yield OtherLaneReleased(other=other, outcome="split", position=position)
        for part in row["parts"]:
            yield from _seen(other.model_copy(update={"lane": part}), views)
    elif row["state"] == "answered":
        yield OtherLaneReleased(other=other, outcome="answered", position=position)
    elif row["state"] == "landed" and row["mark"] == "merged":
        yield OtherLaneReleased(other=other, outcome="landed", commit=row["commit"], position=position)
    elif row["state"] in ("landed", "cancelled"):
        yield OtherLaneAwaited(other=other, standing="gone" if row["state"] == "landed" else "cancelled")
    else:
        yield OtherLaneAwaited(other=other)


def news(lane: Lane, findings: Iterable[Finding]) -> list[Finding]:
    """Keep those that the lane's state does not have yet."""
    return [each for each in findings if not any(_holds(known, each) for known in lane.waits.elsewhere)]


def _holds(known: Awaited, finding: Finding) -> bool:
    standing = finding.standing if isinstance(finding, OtherLaneAwaited) else finding.outcome
    return known.other.is_same(finding.other) and known.standing == standing


def record(unit: Unit, number: int, seen: tuple[Awaited, ...], findings: Sequence[Finding]) -> None:
    """Record what was found for a lane whose waits were `seen` so. If a person has waived one since, look again."""
    lane = unit.get(Lane, number)
    if not lane.live or not set(seen) <= set(lane.waits.elsewhere):
        return
    for finding in news(lane, findings):
        lane = unit.emit(lane, [finding], by=RELAY)
        if isinstance(finding, OtherLaneAwaited) and (cause := Awaited(finding.other, finding.standing).trouble):
            choice = f"`relay retry {number}` goes on without it"
            if finding.standing in ("cancelled", "circular") and not lane.landing:
                code = "cycle" if finding.standing == "circular" else "after_cancelled"
                reason = f"{cause} {choice}, and `relay cancel {number}` ends this one too."
                lane = unit.emit(lane, [lane_events.LaneBlocked(code=code, reason=reason)], by=RELAY)
            else:
                lane = unit.emit(lane, lane.note(f"{cause} The lane waits, and {choice}."), by=RELAY)


def waivers(lane: Lane) -> list[OtherLaneReleased]:
    """What a retry goes on without. An outage may pass, so mending something else does not waive that."""
    troubled = (each for each in lane.waits.elsewhere if each.trouble)
    kept = (each.other for each in troubled if each.standing != "unreadable" or not lane.waits.blocked)
    return [OtherLaneReleased(other=other, outcome="waived") for other in kept]


def leads_to(others: Others, start: Place, goal: Place, own: Callable[[int], Lane] | None = None) -> bool:
    """Whether one lane waits for another, through any projects that can be read. `own` loads this project's lanes."""

    @cache
    def waits_in(project: str) -> list[tuple[int, Place]]:
        try:
            (there := others.named(project)).follower.catch_up()
        except RelayError:
            return []
        within = ((lane, (project, on)) for on, lanes in there.views.waiting_on().items() for lane in lanes)
        beyond = (each for each in there.views.waits_elsewhere() if each.standing != "landed")
        return [*within, *((each.lane, (each.project, each.other)) for each in beyond)]

    def awaited_by(project: str, number: int) -> list[Place]:
        if own is None or project != others.own.project:
            return [place for lane, place in waits_in(project) if lane == number]
        waits = own(number).waits
        beyond = ((each.other.project, each.other.lane) for each in waits.open_elsewhere)
        return [*((project, lane) for lane in waits.after), *beyond]

    seen, ahead = set[Place](), [start]
    while ahead and goal not in seen:
        if (place := ahead.pop()) not in seen:
            seen.add(place)
            ahead += awaited_by(*place)
    return goal in seen


def record_served(unit: Unit, served: dict[str, str]) -> None:
    if (this := unit.project).served != served:
        unit.emit(this, [SiblingsChanged(served=served, waiting=this.waiting)])


def announce(others: Others, project: str, *, waits: bool = True) -> None:
    """Let another project's hand count this one's lanes. A login that can only read that log still waits for it."""
    own = others.own.project
    with suppress(RelayError):
        there, name = others.named(project), others.short_name(own) if waits else None
        if there.views.of_project("waiting").get(own) != name:
            there.app.do(RELAY, _record_waiting, own, name)


def _record_waiting(unit: Unit, project: str, name: str | None) -> None:
    """Note that another project has lanes that wait for this one's or, without its `name`, that it has none left."""
    this = unit.project
    waiting = {each: short for each, short in {**this.waiting, project: name}.items() if short}
    if waiting != this.waiting:
        unit.emit(this, [SiblingsChanged(served=this.served, waiting=waiting)])
