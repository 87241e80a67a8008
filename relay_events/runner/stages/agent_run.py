"""Runs an agent, holds its report against the repository, and keeps its transcript."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from owners.patterns import matches
from relay_events.agents.agent import AgentOutcome, AgentSpec, Contact, ask_agent
from relay_events.agents.protocol import AgentRequest, InvalidReport, Report
from relay_events.agents.registry import PROJECT_FILES
from relay_events.agents.servers import McpServer
from relay_events.agents.skills import ProjectFiles
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.terms import Delivered, Question, Usage
from relay_events.git import filters
from relay_events.git.branch import AGENT
from relay_events.git.export import export
from relay_events.git.repo import Repo
from relay_events.policy.questions import KEEP_WHOLE
from relay_events.policy.quotes import misquoted
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes import encrypted
from relay_events.runner.job import Job
from relay_events.runner.room import shortage
from relay_events.runner.services import CurrentSettings, EvidenceKeeper, Machine
from relay_events.runner.stages.continuity import AddedRequirements, conversation_for, step_before
from relay_events.runner.stages.exhibits import ReportExhibits
from relay_events.runner.stages.live_steps import LiveSteps
from relay_events.runner.worktrees.redirect.command import Redirect, builders_view
from relay_events.sandbox import scratch
from relay_events.secrets.masking import Masker
from relay_events.settings import Role, Settings

_NOT_FOR_ROOM = ("stopped", "budget", "rate_limit")


def spec_for(settings: Settings, role: Role) -> AgentSpec:
    agent = settings.agents.for_role(role)
    assert agent.use is not None
    servers = (McpServer(name, each.command, each.env) for name, each in settings.mcp.items() if role in each.roles)
    return AgentSpec(agent.use, agent.command, agent.model, agent.env, tuple(servers))


def copy_project_files(repo: Repo, base: str, spec: AgentSpec, folder: Path) -> ProjectFiles:
    """Copy what the base has for agents, and all of it for an MCP server that is the project's own code."""
    words = (re.sub(r"^(.*=)?(\./)*", "", word) for server in spec.servers for word in server.command)
    named = {re.split(r"\b[/.:]|/", word)[0] for word in words} - {""}
    tops = repo.outline(base).tops
    whole = any(top in named or top.rpartition(".")[0] in named for top in tops) or "." in named
    (root := folder / "base").mkdir()
    export(repo, base, tops if whole else tops.intersection(PROJECT_FILES), root)
    return ProjectFiles(root)


@dataclass
class AgentRunner:
    """Runs a role's agent in the sandbox."""

    repo: Repo
    snapshots: Snapshots
    masker: Masker
    settings: CurrentSettings
    machine: Machine
    evidence: EvidenceKeeper

    def run(
        self,
        job: Job,
        role: Role,
        request: AgentRequest,
        folder: Path,
        budget: Usage | None = None,
        check: Callable[[Report], None] = lambda _: None,
        written: Callable[[], list[str]] | None = None,
    ) -> tuple[AgentOutcome, RunFinished]:
        """Run the agent. `check` may refuse a sound report; `written` lists a builder's files, for a second try."""
        exhibits = ReportExhibits(self.masker, folder)

        def verify(report: Report) -> None:
            encrypted.learn(self.repo, self.masker, folder, written)
            encrypted.refuse_quotes(self.masker, request, report)
            self._verify(request, report, folder)
            check(report)
            exhibits.check(report)

        spec = spec_for(self.settings(), role)
        spec = replace(spec, servers=()) if request.stage == "readback" else spec
        redirect = Redirect(self.repo, self.machine, self.settings(), folder)
        env, readable = builders_view(redirect, spec.command or ()) if role == "build" else ({}, ())
        env = {**env, **spec.env, "GIT_COMMITTER_NAME": AGENT}
        if self.machine.sandbox.active:
            env |= filters.when_confined(self.repo, {**os.environ, **env})
        steered = job.task.name in ("plan", "build")
        live = LiveSteps(self.machine, self.masker, job.run, request.lane.number)
        contact = Contact(job.run, step_before(self.snapshots, request), live)
        contact = replace(contact, added=AddedRequirements(self.snapshots, request)) if steered else contact
        encrypted.learn(self.repo, self.masker, folder)
        with scratch.folder() as own, live:
            outcome = ask_agent(
                replace(spec, env=env),
                request,
                cwd=folder,
                sandbox=self.machine.sandbox,
                readable=(self.repo.common_dir, *encrypted.keys_for(self.repo, request, folder), *readable),
                timeout=60 * self.settings().limits.stage_minutes,
                stop=job.stop,
                tag=self.machine.tag,
                budget=budget,
                check=verify,
                written=written,
                conversation=conversation_for(self.machine, role, request),
                contact=contact,
                project=copy_project_files(self.repo, request.base, spec, own),
            )
        passed = outcome.report.verdict == "pass" if outcome.report else outcome.failure in _NOT_FOR_ROOM
        short = None if passed else shortage(folder, outcome.transcript)
        encrypted.learn(self.repo, self.masker, folder, written)
        outcome = _masked(self.masker, request, outcome)
        outcome = replace(outcome, exhibits=exhibits.store(self.evidence)) if outcome.report else outcome
        finished = RunFinished(
            outcome=outcome.failure or "done",
            message=outcome.message or None,
            agent=spec.use,
            model=outcome.model or spec.model,
            usage=outcome.usage,
            transcript=self.evidence.keep(outcome.transcript),
            report=self.evidence.keep(outcome.report.model_dump_json(exclude_defaults=True))
            if outcome.report
            else None,
            resumed=outcome.resumed,
            added=len(request.added) + outcome.heard if steered else None,
        )
        if short:
            short.finished = finished.model_copy(update={"outcome": "stopped", "report": None})
            raise short
        return outcome, finished

    def _verify(self, request: AgentRequest, report: Report, folder: Path) -> None:
        """Check a report against the repository and the log."""
        if request.stage == "plan" and report.contract:
            for number in report.contract.after:
                if number == request.lane.number or self.snapshots.find(Lane, number) is None:
                    raise InvalidReport(f"contract.after: there is no other lane {number}")
                if request.part_of and number == request.part_of.number:
                    raise InvalidReport(f"contract.after: this lane is a part of lane {number}, and cannot wait for it")
        if (
            report.reading
            and report.reading.as_ == "handover"
            and not self.settings().directory.find(report.reading.person or "")
        ):
            raise InvalidReport(f"reading.person must be one of: {', '.join(request.people)}")
        if report.lanes and any(self._kept_whole(answer) for answer in request.answers):
            raise InvalidReport("a person has chosen to keep this as one lane: give a contract")
        for question in report.questions if report.verdict == "ask" else ():
            self._verify_question(request, question, folder)

    def _kept_whole(self, answer: Delivered) -> bool:
        return answer.option == KEEP_WHOLE and self.snapshots.get(Decision, answer.decision).raised.cause == "split"

    def _verify_question(self, request: AgentRequest, question: Question, folder: Path) -> None:
        if request.fork:
            raise InvalidReport("a fork cannot ask: build its option as well as you can, and put any doubt in notes")
        quotes = question.quotes
        # Before anything is built there may be no code to quote, only a prompt that contradicts the spec.
        if question.kind == "correct" and len(quotes) < (1 if request.stage in ("plan", "vet") else 2):
            raise InvalidReport("a question of kind correct must quote both the spec and the code, with path and line")
        for quote in quotes:
            if problem := misquoted(quote, self._content(request, quote.path, folder)):
                raise InvalidReport(problem)

    def _content(self, request: AgentRequest, path: str, folder: Path) -> bytes:
        """Read a quoted file. A spec is read from the base, so that a lane cannot write its own evidence."""
        data = self.repo.read(request.base, path) if matches(self.settings().specs, path) else None
        file = (folder / path).resolve()
        if data is None and file.is_relative_to(folder) and file.is_file():
            data = file.read_bytes()
        return data or b""


def _masked(masker: Masker, request: AgentRequest, outcome: AgentOutcome) -> AgentOutcome:
    """Mask what an agent says about its run as output. What it proposes, asks or claims keeps its words."""
    masker.learn_words(request.model_dump_json(include={"lane", "contract", "added", "answers", "diff"}))
    if report := outcome.report:
        masker.learn_words(
            report.model_dump_json(include={"contract", "question", "more_questions", "lanes", "claims"})
        )
        notes = tuple(map(masker.mask_output, report.notes))
        said = {"summary": masker.mask_output(report.summary), "notes": notes}
        report = report.model_copy(update={**said, "answer": report.answer and masker.mask_output(report.answer)})
    return replace(outcome, report=report, message=masker.mask_output(outcome.message))
