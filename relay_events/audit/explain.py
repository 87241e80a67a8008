"""From a line to its whole story, and from a decision to the lines that it shapes."""

from collections.abc import Sequence
from functools import cache

from relay_events.aggregates.decision.events import AnswerOverturned
from relay_events.aggregates.lane.events import AnswerDelivered, AssumptionCorrected, LaneLanded, LaneSplit
from relay_events.audit.story import Story
from relay_events.git import history
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.projections.provenance import current_index
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views
from relay_events.provenance.trace import Origin, Traced, lines_of, trace

_NO_STORY: Json = {
    **dict.fromkeys(("lane", "matched_by", "prompt", "contract", "specs", "step", "landed")),
    **{name: [] for name in ("requirements", "decisions", "checks", "keys", "confirmations", "approvals", "signoffs")},
    **{name: [] for name in ("split_from", "assumptions")},
}
_UNSURE = "The line is too common, or has too like a twin, for history to prove who wrote it."
_LINE = ("path", "line", "text", "origin", "commit", "author", "lane", "matched_by", "prompt", "step", "note")
_PASSING_ON = (LaneSplit, AssumptionCorrected)
_IN_BRIEF = {
    "decisions": ("id", "link", "kind", "question", "answer", "by", "via", "position"),
    "checks": ("stage", "by", "result", "position"),
    "approvals": ("id", "by", "position"),
}


class Explainer:
    """Explains as far as the views have caught up. Paths are from the root; with no `rev`, of the working folder."""

    def __init__(self, repo: Repo, journal: Journal, views: Views) -> None:
        self._repo, self._journal, self._views = repo, journal, views

    def why(self, path: str, lines: range, rev: str | None) -> list[Json]:
        """Tell each line's whole story, one object a line. Lines count from 1."""
        return self._explain(path, lines, rev, earlier=True)

    def blame(self, path: str, rev: str | None = None) -> list[Json]:
        """Every line of a file, without cards, evidence and earlier forms."""
        return [_in_brief(line) for line in self._explain(path, None, rev, earlier=False)]

    def shaped_by(self, decision: str, rev: str | None = None) -> list[Json]:
        """The lines at `rev` (HEAD) that were written with an answer to this decision in force."""
        lanes = self._lanes_given(decision)
        if not lanes:
            return []
        with current_index(self._journal, self._views) as index:
            found = lines_of(self._repo.git, index, lanes, rev)
        told = cache(_Stories(self._views, self._journal).of)
        return [
            {"path": path, "line": line.line, "text": line.text, "lane": line.origin.lane}
            | {name: answer[name] for name in ("link", "answer", "position")}
            for path, line in found
            if line.origin
            for answer in told(line.origin)["decisions"]
            if answer["id"] == decision
        ]

    def _lanes_given(self, decision: str) -> list[int]:
        """The landed lanes among its own, and among the parts and follow-ups that its answer was passed on to."""
        entries = list(self._views.events(stream=f"decision:{decision}"))
        lanes = {lane for entry in entries for lane in entry["lanes"]}
        passing_on = [entry["position"] for entry in entries if entry["type"] == AnswerOverturned.type]
        for lane in lanes:
            passing_on += [entries[0]["position"] for _ in self._views.events(lane=lane, types=_PASSING_ON)]
        if passing_on:
            delivered = self._views.events(after=min(passing_on), types=[AnswerDelivered])
            lanes |= {entry["lanes"][0] for entry in delivered if entry["data"]["answer"]["decision"] == decision}
        return [lane for lane in lanes if self._views.lane(lane)["commit"]]

    def _explain(self, path: str, lines: range | None, rev: str | None, *, earlier: bool) -> list[Json]:
        with current_index(self._journal, self._views) as index:
            traced = trace(self._repo.git, index, path, rev, lines, earlier=earlier)
        stories = _Stories(self._views, self._journal)
        told, notes = cache(stories.of), self._untraceable(traced)
        return [
            {
                "path": path,
                "line": line.line,
                "text": line.text,
                "origin": "relay" if line.origin else "other",
                "commit": line.commit,
                "author": line.author,
                **(told(line.origin) if line.origin else _NO_STORY),
                "earlier": [stories.summary_of(origin) for origin in line.earlier],
                "replaced": line.replaced,
                "note": None if line.origin else notes.get(line.commit or "", None if line.sure else _UNSURE),
            }
            for line in traced
        ]

    def _untraceable(self, traced: Sequence[Traced]) -> dict[str, str]:
        """By commit, where a lane's footprint is gone: its lines must not silently pass for a person's."""
        notes = {}
        for commit in history.commits(
            self._repo.git, {line.commit for line in traced if line.commit and not line.origin}
        ):
            for lane in history.lanes_named(commit.message):
                landed = next(self._views.events(lane=lane, types=[LaneLanded]), None)
                footprint = landed["data"]["footprint"] if landed else None
                if footprint and not self._journal.evidence.has(footprint):
                    notes[commit.id] = f"This commit names lane {lane}, whose record of lines is erased or missing."
        return notes


class _Stories:
    """Reads each lane once."""

    def __init__(self, views: Views, journal: Journal) -> None:
        until = views.progress().position
        self._story = cache(lambda lane: Story(views, journal.evidence, lane, until))

    def of(self, origin: Origin) -> Json:
        story = self._story(origin.lane).of_line(origin.step, origin.requirements, origin.decisions)
        return {**story, "matched_by": origin.matched_by}

    def summary_of(self, origin: Origin) -> Json:
        story = self.of(origin)
        return {
            "lane": origin.lane,
            "step": origin.step,
            "commit": origin.commit,
            "prompt": story["prompt"]["text"],
            "decisions": _brief_items(story, "decisions"),
            "position": origin.position,
        }


def _in_brief(line: Json) -> Json:
    return {name: line[name] for name in _LINE} | {part: _brief_items(line, part) for part in _IN_BRIEF}


def _brief_items(story: Json, part: str) -> list[Json]:
    return [{name: item[name] for name in _IN_BRIEF[part]} for item in story[part]]
