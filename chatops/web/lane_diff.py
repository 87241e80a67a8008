"""The requirements and decisions that the lines of a lane's diff serve."""

from contextlib import suppress

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import LaneLanded
from relay_events.aggregates.terms import Link
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.provenance.document import Footprint


def links_at(relay: Relay, lane: Lane, commit: str) -> list[Link]:
    """The links that steps declared, in the line numbers of that commit."""
    return _landed_links(relay, lane) if commit == lane.outcome.commit else _unmoved_links(relay, lane, commit)


def _landed_links(relay: Relay, lane: Lane) -> list[Link]:
    """The landing's footprint followed each line through later steps and through changes of the base."""
    landed = next(relay.views.events(lane=lane.number, types=[LaneLanded]))["data"]
    if not (stored := landed["footprint"] and relay.journal.evidence.get(landed["footprint"])):
        return _unmoved_links(relay, lane, landed["commit"])
    links = []
    for file in Footprint.decode(stored).files:
        for run in file.stored["written"]:
            lines = {"path": file.path, "start": run["start"], "end": run["end"]}
            given = lane.build.steps[run["step"] - 1].decisions
            served = (lane.renumbered(number, run["step"]) for number in run.get("requirements", ()))
            links += [Link(**lines, requirement=number) for number in served if number]
            links += [Link(**lines, decision=name) for name in run.get("decisions", ()) if name in given]
    return links


def _unmoved_links(relay: Relay, lane: Lane, commit: str) -> list[Link]:
    """A step's links hold only while its file is unchanged: a wrong attribution is worse than none."""
    links: list[Link] = []
    for step, work in ((step.number, step.work) for step in lane.build.steps if step.work.links):
        with suppress(RelayError):
            changed = relay.repo.changed_paths(work.commit, commit) if work.commit != commit else []
            kept = (link for link in work.links if link.path not in changed)
            links += [link.model_copy(update={"requirement": lane.renumbered(link.requirement, step)}) for link in kept]
    return list(dict.fromkeys(links))
