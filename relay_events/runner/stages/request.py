"""Gathers what an agent is told. Every run gets all requirements and answers so far."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from owners.patterns import matches
from relay_events.agents.protocol import AgentRequest, CheckRun, Feedback, LaneRef, Spec, Topic
from relay_events.agents.registry import GUIDANCE_FILES
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import AgentStage
from relay_events.git.repo import Repo
from relay_events.pictures import picture_format
from relay_events.projections.views import Views
from relay_events.runner.services import Bases, CurrentSettings, EvidenceKeeper
from relay_events.text import decode

LARGEST_PART = 400_000
MOST_SPECS = 200
MOST_OTHER_LANES = 30


@dataclass
class RequestBuilder:
    """Builds an agent's request from the lane and the base."""

    repo: Repo
    views: Views
    settings: CurrentSettings
    evidence: EvidenceKeeper
    bases: Bases

    def for_lane(self, lane: Lane, stage: AgentStage, folder: Path, **more: Any) -> AgentRequest:
        """Build a request, with pictures in `folder`. Specs, rubric and guidance are the base's, never a lane's."""
        base, judging = lane.build.base or self.bases.current.tip(), stage in ("test", "review")
        tested = lane.last_check("relay", "test") if judging or stage == "readback" else None
        rubric = self.settings().checks.rubric if stage == "review" else None
        newest = self.views.newest_lanes(MOST_OTHER_LANES + 1) if stage == "plan" else []
        others = [row for row in newest if row["lane"] != lane.number]
        feedback = [
            Feedback(**each.model_dump(), output=_tail(self.evidence.text_of(each.evidence)))
            for each in lane.inputs.feedback
        ]
        fields = {
            "attempt": lane.effort.attempts.get(stage, 0) + 1,
            "contract": lane.contract,
            "default_contract": not lane.needs_scorecard,
            "added": lane.added_texts,
            "answers": lane.inputs.answers,
            "feedback": feedback,
            "diff": (self.evidence.text_of(lane.build.steps[-1].work.diff) or "")[:LARGEST_PART]
            if lane.build.steps
            else "",
            "claims": lane.build.claims,
            "checks": self._runs(tested) if tested else [],
            "rubric": _text(self.repo, base, rubric) if rubric else None,
            "pictures": self._pictures((*lane.inputs.pictures, *(tested.pictures if tested else ())), folder),
            "irreversible": lane.proof.declared,
            "other_lanes": [
                LaneRef(number=row["lane"], prompt=row["prompt"][:300]) for row in others[-MOST_OTHER_LANES:]
            ],
        }
        return self.for_project(stage, LaneRef(number=lane.number, prompt=lane.prompt), base, **{**fields, **more})

    def for_project(self, stage: AgentStage, lane: LaneRef, base: str, **more: Any) -> AgentRequest:
        """Build the part of a request that needs no lane."""
        specs, guidance = _specs_and_guidance(self.repo, base, self.settings().specs)
        return AgentRequest(
            stage=stage,
            lane=lane,
            base=base,
            specs=specs,
            guidance=guidance,
            topics=tuple(Topic(**topic) for topic in self.views.topics()),
            people=tuple(person.name for person in self.settings().directory.people),
            **more,
        )

    def _runs(self, check: Check) -> list[CheckRun]:
        return [
            CheckRun(
                command=run.command,
                exit_code=run.exit_code,
                result="passed" if run.exit_code == 0 else "inconclusive" if run.exit_code is None else "failed",
                output=_tail(self.evidence.text_of(run.output)) or "",
                flaky=check.flaky,
                failing_on_base=check.failing_on_base,
            )
            for run in check.commands
        ]

    def _pictures(self, hashes: tuple[str, ...], folder: Path) -> list[str]:
        paths = []
        for number, data in enumerate(filter(None, map(self.evidence.store.get, hashes)), 1):
            path = folder / f"picture-{number}.{picture_format(data) or 'bin'}"
            path.write_bytes(data)
            paths.append(str(path))
        return paths


@lru_cache(maxsize=8)
def _specs_and_guidance(repo: Repo, commit: str, patterns: tuple[str, ...]) -> tuple[tuple[Spec, ...], str | None]:
    """Read the specs that the settings name, and the project's own guidance for agents."""
    files = repo.files(commit)
    named = [path for path in files if matches(patterns, path)][:MOST_SPECS] if patterns else []
    specs = tuple(Spec(path=path, text=text) for path in named if (text := _text(repo, commit, path)))
    guides = (_text(repo, commit, name) for name in GUIDANCE_FILES if name in files)
    return specs, "\n\n".join(dict.fromkeys(filter(None, guides))) or None


def _text(repo: Repo, commit: str, path: str) -> str | None:
    try:
        return decode(repo.read(commit, path) or b"")[:LARGEST_PART]
    except UnicodeError:
        return None


def _tail(output: str | None) -> str | None:
    return output and output[-LARGEST_PART:]
