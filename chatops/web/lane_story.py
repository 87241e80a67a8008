"""A lane's relay log, and its diff with the requirements that the lines serve."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from chatops.narration import narrate
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Link
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.projections.shapes import Json


class Entry(NamedTuple):
    """`mark` is the symbol beside it. `card` is the decision or review that it is about."""

    event: Json
    sentence: str
    mark: str
    card: str | None
    kind: str | None


def relay_log(relay: Relay, lane: int) -> Iterator[Entry]:
    kinds: dict[str, str] = {}
    for event in relay.views.events(lane=lane):
        noun, _, name = event["stream"].partition(":")
        if event["type"] == "decision.raised":
            kinds[name] = event["data"]["question"]["kind"]
        if sentence := narrate(event):
            card = name if noun in ("decision", "review") else None
            yield Entry(
                event,
                _without_findings(event, sentence),
                _mark(event),
                card,
                kinds.get(name, "review") if card else None,
            )


def _without_findings(event: Json, sentence: str) -> str:
    """They are listed beneath, so a summary that only repeats them goes."""
    findings = event["data"]["check"]["findings"] if event["type"] == "lane.checked" else []
    return sentence.partition(f": {findings[0]['message']}")[0] if findings else sentence


def _mark(event: Json) -> str:
    if event["actor"]["kind"] == "person":
        return "person"
    if event["type"] == "lane.checked":
        return {"passed": "passed", "failed": "failed", "inconclusive": "unsure"}[event["data"]["check"]["result"]]
    marks = {"lane.sent_back": "back", "lane.key_turned": "key", "lane.landed": "flag", "lane.blocked": "failed"}
    return "baton" if event["type"] in ("decision.raised", "review.joined") else marks.get(event["type"], "dot")


def change_of(relay: Relay, lane: Lane) -> tuple[str | None, str | None]:
    """The diff, and the commit whose lines it numbers: what landed, else the last step."""
    if lane.commit and relay.repo.resolve(f"{lane.commit}^"):
        return relay.masker.mask(relay.repo.patch(f"{lane.commit}^", lane.commit)), lane.commit
    if not lane.steps or (work := lane.steps[-1].work).diff is None:
        return None, None
    data = relay.journal.evidence.get(work.diff)
    return None if data is None else data.decode(errors="replace"), work.commit


def links_at(relay: Relay, lane: Lane, commit: str) -> list[Link]:
    """A step's links hold only while its file is unchanged: a wrong attribution is worse than none."""
    links: list[Link] = []
    for work in (step.work for step in lane.steps if step.work.links):
        with suppress(RelayError):
            changed = relay.repo.changed_paths(work.commit, commit) if work.commit != commit else []
            links += [link for link in work.links if link.path not in changed]
    return list(dict.fromkeys(links))
