"""Starts an agent's program once, follows it to its end, and keeps its conversation."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from relay_events.agents.adapter import Adapter, AgentSpec, RunContext, last_line
from relay_events.agents.briefs import instructions
from relay_events.agents.conversations import Conversation, ConversationFolder, agent_digest
from relay_events.agents.faults import Failure, Fault
from relay_events.agents.follow_up import digests, follow_up, told
from relay_events.agents.hollow import refuse_hollow
from relay_events.agents.programs import adapter_for, confined, explain, launchers, plain, without_lanes_code
from relay_events.agents.protocol import AgentRequest, InvalidReport, MinorFault, Report
from relay_events.agents.skills import ProjectFiles
from relay_events.agents.steps import Step
from relay_events.agents.validation import validate
from relay_events.aggregates.decision.events import Exhibit
from relay_events.aggregates.terms import Usage
from relay_events.sandbox import scratch
from relay_events.sandbox.run import Finished, run
from relay_events.sandbox.sandbox import Access, Sandbox


@dataclass(frozen=True)
class AgentOutcome:
    """Either a report or a failure. Usage and transcript cover every try; nothing in them is masked yet."""

    report: Report | None
    failure: Failure | None = None
    message: str = ""
    retry_after: float | None = None
    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    model: str | None = None
    transcript: bytes = b""
    killed: bool = False
    out_of_memory: bool = False
    """It was killed at the sandbox's own limit, as the message says."""
    problem: str | None = None
    """Why the report was refused."""
    resumed: bool = False
    answered: bool = False
    """The program got as far as naming a conversation to go on with."""
    heard: int = 0
    """How many of the requirements that were added meanwhile the report takes in."""
    exhibits: tuple[tuple[Exhibit, ...], ...] = ()
    """Those of each of the report's questions, once the runner has stored them."""


@dataclass(frozen=True)
class Contact:
    """Connects a run with the rest of Relay while it lasts."""

    run: str | None = None
    step_before: str | None = None
    """The run that made the lane's last step. A conversation that ended with it knows the diff."""
    on_step: Callable[[Step], None] = lambda _: None
    added: Callable[[], Sequence[str]] = tuple
    """Returns the requirements that people have added since the request was built."""


@dataclass
class Attempts:
    """Makes the tries of one run."""

    spec: AgentSpec
    access: Access
    sandbox: Sandbox
    stop: threading.Event
    tag: str
    check: Callable[[Report], None] | None
    conversation: ConversationFolder
    contact: Contact
    project: ProjectFiles

    def __post_init__(self) -> None:
        self._agent = agent_digest(self.spec.use, self.spec.command, self.spec.model)
        self._used_a_tool = False
        self.is_last = False
        """Whether a report that is refused now blocks the lane."""
        self.resumed = False
        """Whether the last try went on with a conversation."""

    def make(self, request: AgentRequest, timeout: float, budget: Usage) -> AgentOutcome:
        """Run the program, in the kept conversation if there is one."""
        adapter, earlier = adapter_for(self.spec), self.conversation.load(self._agent)
        self.resumed = earlier is not None
        self._used_a_tool &= self.resumed
        with scratch.folder() as folder, ExitStack() as cleanup:
            try:
                access = confined(adapter, self.access, self.sandbox, folder, cleanup)
            except OSError as error:
                return AgentOutcome(None, "missing", explain(adapter, Fault("missing", str(error))))
            guarded = without_lanes_code(self.spec, access, self.sandbox, self.project)
            if isinstance(guarded, Fault):
                return AgentOutcome(None, guarded.failure, explain(adapter, guarded))
            few_hosts = self.sandbox.active and self.sandbox.grants().hosts is not None
            access = replace(guarded, readable=(*access.readable, folder, self.project.root))
            servers = launchers(adapter, folder, self.project, access, self.sandbox, cleanup)
            context = RunContext(access, self.sandbox.active, folder, budget, self.project, servers, few_hosts)
            if earlier:
                files, brief = self.conversation.files(earlier), self._follow_up(adapter, request, earlier)
                context = replace(context, resumed=earlier, follow_up=brief, resumed_files=files)
            finished = self._run(adapter, request, context, timeout)
            adapter.read_files()
            self._keep(adapter, request, earlier)
        outcome = AgentOutcome(
            None,
            usage=adapter.usage + Usage(seconds=finished.seconds),
            model=adapter.model and plain(adapter.model),
            transcript=finished.output,
            resumed=self.resumed,
            answered=adapter.session is not None,
            heard=adapter.heard,
        )
        result = Fault("budget") if _overspent(adapter, budget) else self._result(adapter, request, finished)
        if isinstance(result, Report):
            return replace(outcome, report=result)
        return replace(
            outcome,
            failure=result.failure,
            message=" ".join(filter(None, (explain(adapter, result), finished.kept_from))),
            retry_after=result.retry_after,
            killed=(finished.killed or finished.ended == "out_of_memory") and result.failure == "crashed",
            out_of_memory=finished.ended == "out_of_memory",
            problem=result.detail if result.failure == "invalid" else None,
        )

    def _follow_up(self, adapter: Adapter, request: AgentRequest, earlier: Conversation) -> str:
        if request.stage == "build" and earlier.run and earlier.run == self.contact.step_before:
            request = request.model_copy(update={"diff": "", "claims": None, "builder_notes": (), "commit": None})
        return follow_up(request, earlier.known, outlined=not adapter.takes_schema)

    def _run(self, adapter: Adapter, request: AgentRequest, context: RunContext, timeout: float) -> Finished:
        brief = instructions(request, outlined=not adapter.takes_schema)
        launch = adapter.launch(request.model_copy(update={"instructions": brief}), context)
        messages: list[str] = []

        def more_input() -> bytes | None:
            if not launch.interactive:
                return None
            added = self.contact.added()
            messages.extend(told(request, added[:count]) for count in range(len(messages) + 1, len(added) + 1))
            return adapter.next_input(messages)

        def read_line(line: bytes) -> bool:
            adapter.read_line(line)
            for step in adapter.steps(line):
                self._used_a_tool |= step.kind == "did"
                self.contact.on_step(step)
            return _overspent(adapter, context.budget) or adapter.fault is not None or adapter.is_done

        return run(
            launch.argv,
            access=launch.access,
            sandbox=self.sandbox,
            env={**launch.env, **self.spec.env, "RELAY_LANE": str(request.lane.number)},
            stdin=launch.stdin.encode(errors="replace"),
            more_input=more_input,
            timeout=timeout,
            stop=self.stop,
            tag=self.tag,
            on_line=read_line,
        )

    def _keep(self, adapter: Adapter, request: AgentRequest, earlier: Conversation | None) -> None:
        """Keep the conversation, and take it out of the program's home, which without a sandbox is the person's."""
        files = adapter.session_files()
        # A full disk costs only the conversation.
        with suppress(OSError):
            if adapter.session:
                conversation = Conversation(
                    agent=self._agent,
                    session=adapter.session,
                    known=digests(request),
                    tokens=max(adapter.context_tokens, earlier.tokens if earlier else 0),
                    spent=adapter.usage + (earlier.spent if earlier else Usage()),
                    run=self.contact.run,
                )
                self.conversation.save(conversation, adapter.home, files)
            for file in () if self.sandbox.active else files:
                file.unlink()

    def _result(self, adapter: Adapter, request: AgentRequest, finished: Finished) -> Report | Fault:
        if finished.ended == "out_of_memory":
            return Fault("crashed")
        if finished.ended != "exited" and not adapter.is_done:
            return adapter.fault or Fault(finished.ended, last_line(finished.stderr))
        if fault := adapter.fault if adapter.is_done else adapter.fault_at_exit(finished):
            return fault
        try:
            report = validate(adapter.report, request)
            if adapter.drives_a_model:
                refuse_hollow(
                    report,
                    adapter.report,
                    request.stage,
                    used_a_tool=self._used_a_tool,
                    is_progress=adapter.is_progress,
                )
            if self.check:
                self.check(report)
        except MinorFault as error:
            return report if self.is_last else Fault("invalid", str(error))
        except InvalidReport as error:
            return Fault("invalid", str(error))
        return report


def _overspent(adapter: Adapter, budget: Usage) -> bool:
    return 0 < budget.tokens < adapter.usage.tokens or 0 < budget.usd < adapter.usage.usd
