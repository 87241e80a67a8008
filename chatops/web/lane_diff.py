"""A lane's diff, with the requirements and decisions that its lines serve."""

from contextlib import suppress

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Link
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.provenance.document import Footprint


def change_of(relay: Relay, lane: Lane) -> tuple[str | None, str | None]:
    """The diff, and the commit whose lines it numbers: what landed, else the last step."""
    if lane.commit and relay.repo.resolve(f"{lane.commit}^"):
        return relay.masker.mask(relay.repo.patch(f"{lane.commit}^", lane.commit)), lane.commit
    if not lane.steps or (work := lane.steps[-1].work).diff is None:
        return None, None
    data = relay.journal.evidence.get(work.diff)
    return None if data is None else data.decode(errors="replace"), work.commit


def links_at(relay: Relay, lane: Lane, commit: str) -> list[Link]:
    """The links that steps declared, in the line numbers of that commit."""
    return _landed_links(relay, lane) if commit == lane.commit else _unmoved_links(relay, lane, commit)


def _landed_links(relay: Relay, lane: Lane) -> list[Link]:
    """The landing's footprint followed each line through later steps and through changes of the base."""
    landed = next(relay.views.events(lane=lane.number, types=["lane.landed"]))["data"]
    if not (stored := landed["footprint"] and relay.journal.evidence.get(landed["footprint"])):
        return _unmoved_links(relay, lane, landed["commit"])
    links = []
    for file in Footprint.decode(stored).files:
        for run in file.stored["written"]:
            lines = {"path": file.path, "start": run["start"], "end": run["end"]}
            given = lane.steps[run["step"] - 1].decisions
            served = (lane.renumbered(number, run["step"]) for number in run.get("requirements", ()))
            links += [Link(**lines, requirement=number) for number in served if number]
            links += [Link(**lines, decision=name) for name in run.get("decisions", ()) if name in given]
    return links


def _unmoved_links(relay: Relay, lane: Lane, commit: str) -> list[Link]:
    """A step's links hold only while its file is unchanged: a wrong attribution is worse than none."""
    links: list[Link] = []
    for step, work in ((step.number, step.work) for step in lane.steps if step.work.links):
        with suppress(RelayError):
            changed = relay.repo.changed_paths(work.commit, commit) if work.commit != commit else []
            kept = (link for link in work.links if link.path not in changed)
            links += [link.model_copy(update={"requirement": lane.renumbered(link.requirement, step)}) for link in kept]
    return list(dict.fromkeys(links))
