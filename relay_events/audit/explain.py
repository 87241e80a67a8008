"""From a line to its whole story, and from a decision to the lines that it shapes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

from relay_events.aggregates.decision.events import AnswerOverturned
from relay_events.aggregates.lane.events import AnswerDelivered, AssumptionCorrected, LaneLanded, LaneSplit
from relay_events.audit.release import release
from relay_events.audit.story import Story
from relay_events.errors import Refused
from relay_events.git import history
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.projections.provenance import current_index
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views
from relay_events.provenance.trace import Origin, Traced, lines_of, trace, written_in

_NO_STORY: Json = {
    **dict.fromkeys(("lane", "matched_by", "prompt", "contract", "specs", "step", "landed", "reverted")),
    **{name: [] for name in ("requirements", "decisions", "checks", "keys", "confirmations", "approvals", "signoffs")},
    **{name: [] for name in ("split_from", "assumptions")},
}
_UNSURE = "The line is too common, or has too like a twin, for history to prove who wrote it."
_GET_THE_LOG = "Ask where Relay runs, or give an export of it with --from."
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
        self._repo, self.journal, self._views = repo, journal, views

    def why(self, path: str, lines: range, rev: str | None, *, unsaved: bytes | None = None) -> list[Json]:
        """Tell each line's whole story, one object a line. Lines count from 1. `unsaved` stands in for the file."""
        with current_index(self.journal, self._views, self._repo.git) as index:
            return self._explain(path, trace(self._repo.git, index, path, rev, lines, unsaved=unsaved))

    def blame(self, path: str, rev: str | None = None) -> list[Json]:
        """Every line of a file, without cards, evidence and earlier forms."""
        with current_index(self.journal, self._views, self._repo.git) as index:
            traced = trace(self._repo.git, index, path, rev, None, earlier=False)
        return [_in_brief(line) for line in self._explain(path, traced)]

    def from_no_lane(self, name: str, under: str = ".") -> Json:
        """The lines that a range of commits wrote, that stand at its end, and that came through no lane.

        What a landing itself wrote came through a lane, even where its past is in doubt.
        """
        git, it = self._repo.git, release(self._repo, self._views, self.journal.log_id(), name)
        files = {path for path in history.files(git, it.new) if PurePosixPath(path).is_relative_to(under)}
        if not files and under != ".":
            raise Refused("no_such_file", f"There is no {under} at the end of {it.name}. Check the path.")
        if it.old:
            files &= {file.path for file in history.diffs(git, [(it.old, it.new)])[0]}
        landed = {entry["data"]["commit"] for entry in self._views.events(types=[LaneLanded])}
        written, lines, binary = 0, list[Json](), list[str]()
        with current_index(self.journal, self._views, git) as index:
            others = {commit for commit in it.commits if commit not in landed and not index.of_commit(commit)}
            for path, traced in written_in(git, index, set(it.commits), it.old, it.new, sorted(files)):
                if traced is None:
                    binary += [] if others.isdisjoint(history.edits(git, it.new, path)) else [path]
                    continue
                written += len(traced)
                lines += self._explain(path, [line for line in traced if not line.origin and line.commit in others])
        found = {"written": written, "lines": [_in_brief(line) for line in lines], "binary": binary}
        return {"range": it.name, "old": it.old, "new": it.new, "ok": not (lines or binary), **found}

    def shaped_by(self, decision: str, rev: str | None = None) -> list[Json]:
        """The lines at `rev` (HEAD) that were written with an answer to this decision in force."""
        lanes = self._lanes_given(decision)
        if not lanes:
            return []
        with current_index(self.journal, self._views, self._repo.git) as index:
            found = lines_of(self._repo.git, index, lanes, rev)
        told = cache(_Stories(self._views, self.journal).of)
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

    def _explain(self, path: str, traced: Sequence[Traced]) -> list[Json]:
        stories = _Stories(self._views, self.journal)
        told = cache(stories.of)
        return [
            {
                "path": path,
                "line": line.line,
                "text": line.text,
                "origin": origin,
                "commit": line.commit,
                "author": line.author,
                **(told(line.origin) if line.origin else _NO_STORY),
                "earlier": [stories.summary_of(origin) for origin in line.earlier],
                "replaced": line.replaced,
                "note": note,
            }
            for line, (origin, note) in zip(traced, self._verdicts(traced, told), strict=True)
        ]

    def _verdicts(self, traced: Sequence[Traced], told: Callable[[Origin], Json]) -> Iterator[tuple[str, str | None]]:
        """Each line's `origin` and `note`. A lane's line must not pass for a person's because a record is missing."""
        found = history.commits(self._repo.git, {line.commit for line in traced if line.commit and not line.origin})
        missing = {commit.id: self._missing(commit.message) for commit in found}
        lanes = {commit.id: history.lanes_named(commit.message) for commit in found}
        for line in traced:
            if line.origin:
                yield "person" if (told(line.origin)["step"] or {}).get("by") else "relay", None
            elif note := missing.get(line.commit or ""):
                yield "unknown", note
            elif line.sure:
                yield "other", None
            else:
                yield "unknown" if lanes.get(line.commit or "") else "other", _UNSURE

    def _missing(self, message: str) -> str | None:
        """What a commit's trailers name that is not here."""
        if logs := sorted(history.logs_named(message) - {self.journal.log_id()}):
            return f"This commit came through Relay, but its log, {' and '.join(logs)}, is not here. {_GET_THE_LOG}"
        for lane in sorted(history.lanes_named(message)):
            landed = next(self._views.events(lane=lane, types=[LaneLanded]), None)
            if not landed:
                return f"This commit names lane {lane}, whose landing is not on this log. {_GET_THE_LOG}"
            if (footprint := landed["data"]["footprint"]) and not self.journal.evidence.has(footprint):
                return f"This commit names lane {lane}, whose record of lines is erased or missing."
        return None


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
            "step": story["step"] and story["step"]["number"],
            "commit": origin.commit,
            "prompt": story["prompt"]["text"],
            "decisions": _brief_items(story, "decisions"),
            "position": origin.position,
        }


def _in_brief(line: Json) -> Json:
    return {name: line[name] for name in _LINE} | {part: _brief_items(line, part) for part in _IN_BRIEF}


def _brief_items(story: Json, part: str) -> list[Json]:
    return [{name: item[name] for name in _IN_BRIEF[part]} for item in story[part]]
