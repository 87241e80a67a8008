"""Gathers what an agent is told. Every run gets all requirements and answers so far."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from owners.patterns import matches
from relay_events.agents.protocol import CheckRun, Feedback, LaneRef, Request, Spec, Topic
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import AgentStage
from relay_events.git.repo import Repo
from relay_events.pictures import picture_format
from relay_events.runner.workplace import Workplace
from relay_events.text import decode

LARGEST_PART = 400_000
MOST_SPECS = 200
MOST_OTHER_LANES = 30


def brief(place: Workplace, lane: Lane, stage: AgentStage, folder: Path, **more: Any) -> Request:
    """Pictures are written to `folder`. Specs, rubric and guidance come from the base, out of the lane's reach."""
    base, judging = lane.build.base or place.base.tip(), stage in ("test", "review")
    tested = lane.last_check("relay", "test") if judging or stage == "readback" else None
    rubric = place.settings.checks.rubric if stage == "review" else None
    newest = place.views.newest_lanes(MOST_OTHER_LANES + 1) if stage == "plan" else []
    others = [row for row in newest if row["lane"] != lane.number]
    feedback = [
        Feedback(**each.model_dump(), output=_tail(place.text_of(each.evidence))) for each in lane.inputs.feedback
    ]
    fields = {
        "attempt": lane.effort.attempts.get(stage, 0) + 1,
        "contract": lane.contract,
        "default_contract": not lane.needs_scorecard,
        "added": lane.added_texts,
        "answers": lane.inputs.answers,
        "feedback": feedback,
        "diff": (place.text_of(lane.build.steps[-1].work.diff) or "")[:LARGEST_PART] if lane.build.steps else "",
        "claims": lane.build.claims,
        "checks": _runs(place, tested) if tested else [],
        "rubric": _text(place.repo, base, rubric) if rubric else None,
        "pictures": _pictures(place, (*lane.inputs.pictures, *(tested.pictures if tested else ())), folder),
        "irreversible": lane.proof.declared,
        "other_lanes": [LaneRef(number=row["lane"], prompt=row["prompt"][:300]) for row in others[-MOST_OTHER_LANES:]],
    }
    return about_project(place, stage, LaneRef(number=lane.number, prompt=lane.prompt), base, **{**fields, **more})


def about_project(place: Workplace, stage: AgentStage, lane: LaneRef, base: str, **more: Any) -> Request:
    """The part of a brief that needs no lane."""
    specs, guidance = _papers(place.repo, base, place.settings.specs)
    return Request(
        stage=stage,
        lane=lane,
        base=base,
        specs=specs,
        guidance=guidance,
        topics=tuple(Topic(**topic) for topic in place.views.topics()),
        people=tuple(person.name for person in place.settings.directory.people),
        **more,
    )


@lru_cache(maxsize=8)
def _papers(repo: Repo, commit: str, patterns: tuple[str, ...]) -> tuple[tuple[Spec, ...], str | None]:
    """The specs that the settings name, and the project's own guidance for agents."""
    files = repo.files(commit)
    named = [path for path in files if matches(patterns, path)][:MOST_SPECS] if patterns else []
    specs = tuple(Spec(path=path, text=text) for path in named if (text := _text(repo, commit, path)))
    guides = (_text(repo, commit, name) for name in ("CLAUDE.md", "AGENTS.md") if name in files)
    return specs, "\n\n".join(dict.fromkeys(filter(None, guides))) or None


def _text(repo: Repo, commit: str, path: str) -> str | None:
    try:
        return decode(repo.read(commit, path) or b"")[:LARGEST_PART]
    except UnicodeError:
        return None


def _runs(place: Workplace, check: Check) -> list[CheckRun]:
    return [
        CheckRun(
            command=run.command,
            exit_code=run.exit_code,
            result="passed" if run.exit_code == 0 else "inconclusive" if run.exit_code is None else "failed",
            output=_tail(place.text_of(run.output)) or "",
            flaky=check.flaky,
            failing_on_base=check.failing_on_base,
        )
        for run in check.commands
    ]


def _tail(output: str | None) -> str | None:
    return output and output[-LARGEST_PART:]


def _pictures(place: Workplace, hashes: tuple[str, ...], folder: Path) -> list[str]:
    paths = []
    for number, data in enumerate(filter(None, map(place.evidence.get, hashes)), 1):
        path = folder / f"picture-{number}.{picture_format(data) or 'bin'}"
        path.write_bytes(data)
        paths.append(str(path))
    return paths
