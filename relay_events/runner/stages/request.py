"""Gathers what an agent is told. Every run gets all requirements and answers so far."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from owners.patterns import matches
from relay_events.agents.protocol import AgentRequest, CheckRun, Feedback, LaneRef, Precedent, Spec, Topic, WholeTask
from relay_events.agents.trimming import without_colours, without_lock_files
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import AgentReported, NoteAdded
from relay_events.aggregates.lane.ticket import Ticket, TicketText
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import AgentStage
from relay_events.git import history
from relay_events.git.repo import Repo
from relay_events.pictures import picture_format
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views
from relay_events.runner.changes.steps import span
from relay_events.runner.services import Bases, CurrentSettings, EvidenceKeeper
from relay_events.runner.stages.conventions import LARGEST_PART, guidance_in, nested_guidance, recent_commits, text_of

MOST_SPECS = 200
MOST_OTHER_LANES = 30
MOST_PRECEDENTS = 5
MOST_LANDED = 20
MOST_CONFLICTS = 200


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
        self_tested = stage == "review" and lane.proof.self_tested
        nested, other_guidance = nested_guidance(self.repo, base, lane)
        fields = {
            "attempt": lane.effort.attempts.get(stage, 0) + 1,
            "contract": lane.contract,
            "default_contract": not lane.needs_scorecard,
            "added": lane.added_texts,
            "answers": lane.inputs.answers,
            "assumptions": lane.inputs.assumptions,
            "written_by": tuple(dict.fromkeys(lane.build.by_hand.values())),
            "part_of": self._whole(lane.part_of) if lane.part_of else None,
            "ticket": self._ticket(lane.ticket) if lane.ticket else None,
            "feedback": feedback,
            "diff": self._diff(lane, stage),
            "landed_meanwhile": self._landed_meanwhile(lane) if stage == "build" else (),
            "commands": self._commands() if stage == "build" else None,
            "claims": lane.build.claims,
            "commit": lane.build.message if stage in ("build", "review") else None,
            "builder_notes": self._builder_notes(lane) if judging else (),
            "recent_commits": recent_commits(self.repo, base) if stage == "build" else (),
            "test_key": tested.grounds.in_words if tested and tested.grounds and self_tested else None,
            "nested_guidance": nested,
            "other_guidance": other_guidance if stage in ("plan", "build") else (),
            "checks": self._runs(tested) if tested else [],
            "rubric": text_of(self.repo, base, rubric) if rubric else None,
            "pictures": self._pictures((*lane.inputs.pictures, *(tested.pictures if tested else ())), folder),
            "irreversible": lane.proof.declared,
            "precedents": self._precedents(lane) if stage == "plan" else (),
            "other_lanes": [
                LaneRef(number=row["lane"], prompt=row["prompt"][:300]) for row in others[-MOST_OTHER_LANES:]
            ],
        }
        return self.for_project(stage, LaneRef(number=lane.number, prompt=lane.prompt), base, **{**fields, **more})

    def for_project(self, stage: AgentStage, lane: LaneRef, base: str, **more: Any) -> AgentRequest:
        """Build the part of a request that needs no lane."""
        return AgentRequest(
            stage=stage,
            lane=lane,
            base=base,
            specs=_specs(self.repo, base, self.settings().specs),
            guidance=guidance_in(self.repo, base),
            topics=tuple(Topic(**topic) for topic in self.views.topics()),
            people=tuple(person.name for person in self.settings().directory.people),
            **more,
        )

    def _diff(self, lane: Lane, stage: AgentStage) -> str:
        """Give the last step's diff, or a new one where the base has been merged in since."""
        if not lane.build.steps:
            return ""
        work = lane.build.steps[-1].work
        # A read-back may run on a machine that lacks the lane's commits.
        if stage != "readback" and lane.build.head != work.commit:
            diff = self.evidence.masked_diff(self.repo.patch(*span(lane)))
        else:
            diff = self.evidence.text_of(work.diff) or ""
        return diff if len(diff) <= LARGEST_PART else without_lock_files(diff)[:LARGEST_PART]

    def _landed_meanwhile(self, lane: Lane) -> list[str]:
        """Name the base's commits that the last step lacks, and that changed a conflicting file."""
        if not (lane.build.steps and lane.build.conflicts):
            return []
        between = f"{lane.build.steps[-1].work.commit}..{span(lane)[0]}"
        options = ("--no-merges", f"--max-count={MOST_LANDED}")
        ids = self.repo.git("rev-list", *options, between, "--", *lane.build.conflicts[:MOST_CONFLICTS]).split()
        found = history.commits(self.repo.git, ids)
        return [f"{each.id[:10]} {each.message.strip()}".splitlines()[0][:200] for each in found]

    def _commands(self) -> dict[str, str]:
        return self.settings().checks.model_dump(include={"setup", "test", "quick", "lint"}, exclude_none=True)

    def _builder_notes(self, lane: Lane) -> list[str]:
        """Give the builder's last summary, then every note that it has left."""
        entries = self.views.events(lane=lane.number, types=(AgentReported, NoteAdded))
        said = [
            each["data"] for each in entries if (each["actor"]["kind"], each["actor"]["name"]) == ("agent", "build")
        ]
        summaries = [data["summary"] for data in said if "summary" in data]
        return [*summaries[-1:], *(data["text"] for data in said if "text" in data)]

    def _ticket(self, ticket: Ticket) -> TicketText:
        if kept := self.evidence.text_of(ticket.text):
            return TicketText.model_validate_json(kept)
        return TicketText(number=ticket.number, url=ticket.url, title=ticket.title, text="(It has been erased.)")

    def _whole(self, number: int) -> WholeTask:
        whole = Snapshots(self.views.database).get(Lane, number)
        parts = tuple(LaneRef(number=part, prompt=self.views.lane(part)["prompt"]) for part in whole.outcome.parts)
        return WholeTask(number=number, prompt=whole.prompt, added=whole.added_texts, parts=parts)

    def _precedents(self, lane: Lane) -> list[Precedent]:
        """Find the decisions that bear on the task, but for those that the lane has as answers."""
        task, own = "\n".join((lane.prompt, *lane.added_texts)), [each.decision for each in lane.inputs.answers]
        found = self.views.memory.bearing_on(task, MOST_PRECEDENTS, but=own)
        return [Precedent.model_validate({**row, "decision": row["id"]}) for row in found]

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
def _specs(repo: Repo, commit: str, patterns: tuple[str, ...]) -> tuple[Spec, ...]:
    named = [path for path in repo.files(commit) if matches(patterns, path)][:MOST_SPECS] if patterns else []
    return tuple(Spec(path=path, text=text) for path in named if (text := text_of(repo, commit, path)))


def _tail(output: str | None) -> str | None:
    return output and without_colours(output)[-LARGEST_PART:]
