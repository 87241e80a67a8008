"""What a report covers: the log up to a position, or only the lanes of one release. Lists are read as they are used."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from relay_events.aggregates.base import Event
from relay_events.aggregates.decision.events import DecisionRaised
from relay_events.aggregates.erasure import EvidenceErased
from relay_events.aggregates.escape import EscapeReported
from relay_events.aggregates.lane.events import AnswerDelivered, EditsApproved, LaneAdded, LaneLanded
from relay_events.aggregates.signoff import ReleaseSigned
from relay_events.audit.answers import Answers, log_position, what_and_who
from relay_events.audit.release import Release
from relay_events.audit.story import GLANCE, Story, signoff
from relay_events.audit.verification import Progress, with_progress
from relay_events.log.evidence import Evidence
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views


class Scope:
    def __init__(
        self, views: Views, evidence: Evidence, until: int, release: Release | None, progress: Progress
    ) -> None:
        self.release, self._progress = release, progress
        self._views, self._evidence, self._until = views, evidence, until
        self._lanes = set(release.lanes) if release else None

    def changes(self) -> Iterator[Json]:
        """The story of each lane that landed, in the order of landing."""
        return (story.whole() for story in self._stories("changes reported"))

    def contents(self) -> Iterator[Json]:
        return (story.at_a_glance() for story in self._stories("changes listed", GLANCE))

    def unlanded(self) -> Iterator[Json]:
        for entry in () if self.release else self._events(LaneAdded):
            if not (row := self._views.lane(entry["lanes"][0]))["commit"]:
                yield {**row, **log_position(entry)}

    def answers(self) -> Iterator[Json]:
        answers = Answers(self._views, self._evidence, self._until)
        for entry in with_progress(self._covered(DecisionRaised), "decisions read", self._progress):
            yield from answers.every(entry["data"]["decision"])

    def signoffs(self) -> Iterator[Json]:
        commits = set(self.release.commits) if self.release else None
        return (signoff(e) for e in self._events(ReleaseSigned) if commits is None or e["data"]["new"] in commits)

    def escapes(self) -> Iterator[Json]:
        return map(what_and_who, self._covered(EscapeReported))

    def erasures(self) -> Iterator[Json]:
        return map(what_and_who, self._events(EvidenceErased))

    def tally(self) -> Counter[str]:
        tally = Counter(changes=sum(1 for _ in self._landings()))
        tally["approvals"] = sum(1 for _ in self._covered(EditsApproved))
        tally["confirmed"] = sum(1 for entry in self._covered(AnswerDelivered) if entry["data"]["confirms"])
        standing = (answer for answer in self.answers() if not answer["undone"])
        tally.update("by_rules" if answer["via"] in ("rule", "switch") else "by_people" for answer in standing)
        return tally

    def _stories(self, what: str, only: Sequence[type[Event]] = ()) -> Iterator[Story]:
        for entry in with_progress(self._landings(), what, self._progress):
            yield Story(self._views, self._evidence, entry["lanes"][0], self._until, only)

    def _landings(self) -> Iterator[Json]:
        return (entry for entry in self._covered(LaneLanded) if entry["data"]["commit"])

    def _covered(self, kind: type[Event]) -> Iterator[Json]:
        return (e for e in self._events(kind) if self._lanes is None or self._lanes.intersection(e["lanes"]))

    def _events(self, kind: type[Event]) -> Iterator[Json]:
        return takewhile(lambda entry: entry["position"] <= self._until, self._views.events(types=[kind]))
