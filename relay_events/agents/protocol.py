"""The request that an agent gets and the report that it gives back."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import ValidationError

from relay_events.agents import soundness
from relay_events.aggregates.terms import (
    AgentStage,
    Claims,
    Contract,
    Delivered,
    Dispute,
    Finding,
    Kind,
    Link,
    Question,
    Reading,
    Result,
    Score,
    Text,
    Value,
    slug,
)

LARGEST_REPORT = 200_000


class InvalidReport(Exception):
    """The message is for the agent: it says what to mend."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class LaneRef(Value):
    number: int
    prompt: str


class Feedback(Finding):
    output: str | None = None


class Fork(Value):
    key: str
    label: str
    detail: str | None = None


class CheckRun(Value):
    command: str
    exit_code: int | None = None
    result: Result
    output: str = ""
    flaky: tuple[str, ...] = ()
    failing_on_base: tuple[str, ...] = ()


class Spec(Value):
    path: str
    text: str


class Topic(Value):
    topic: str
    kind: Kind
    options: tuple[str, ...] = ()


class Request(Value):
    """docs/agents.md describes each field."""

    protocol: Literal[1] = 1
    stage: AgentStage
    attempt: int = 1
    lane: LaneRef
    instructions: str = ""
    contract: Contract | None = None
    feedback: tuple[Feedback, ...] = ()
    answers: tuple[Delivered, ...] = ()
    fork: Fork | None = None
    said: str | None = None
    decision: dict[str, Any] | None = None
    default_contract: bool = False
    added: tuple[str, ...] = ()
    diff: str = ""
    base: str = ""
    claims: Claims | None = None
    checks: tuple[CheckRun, ...] = ()
    specs: tuple[Spec, ...] = ()
    rubric: str | None = None
    pictures: tuple[str, ...] = ()
    topics: tuple[Topic, ...] = ()
    irreversible: tuple[str, ...] = ()
    other_lanes: tuple[LaneRef, ...] = ()
    guidance: str | None = None
    people: tuple[str, ...] = ()
    review: bool | str | dict[str, Any] | None = None
    thread: dict[str, Any] | None = None
    problem: str | None = None
    cut_short: tuple[str, ...] | None = None
    left_out: tuple[str, ...] = ()


class Report(Value):
    verdict: Literal["pass", "revise", "reject", "ask"]
    summary: Text
    contract: Contract | None = None
    claims: Claims = Claims()
    links: tuple[Link, ...] = ()
    findings: tuple[Finding, ...] = ()
    scorecard: tuple[Score, ...] = ()
    disputes: tuple[Dispute, ...] = ()
    irreversible: tuple[Text, ...] = ()
    notes: tuple[Text, ...] = ()
    question: Question | None = None
    reading: Reading | None = None


def validate(given: str | bytes | Mapping[str, Any], request: Request) -> Report:
    """The report with its defaults filled in, if it is a sound reply to the request."""
    try:
        report = Report.model_validate(_fields(given))
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
    else:
        report = _completed(report)
        faults = list(soundness.faults(report, request))
    if faults:
        raise InvalidReport("; ".join(faults[:8]))
    return report


def _fields(given: str | bytes | Mapping[str, Any]) -> Any:
    try:
        parsed = json.loads(given) if isinstance(given, str | bytes) else dict(given)
        size = len(json.dumps(parsed, ensure_ascii=False).encode())
        fields = _without_nulls(parsed)
    except UnicodeError:
        raise InvalidReport("the report is not valid UTF-8 text") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InvalidReport("the report must be one JSON object with a verdict and a summary")
    if size >= LARGEST_REPORT:
        raise InvalidReport(f"the report has {size} bytes and must stay under {LARGEST_REPORT}: leave out raw output")
    return fields


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _completed(report: Report) -> Report:
    # Codes and evidence hashes are Relay's own: an agent's finding must not pass for a check's.
    relays_own = {"code": None, "evidence": None, "tests": ()}
    findings = tuple(finding.model_copy(update=relays_own) for finding in report.findings)
    if report.verdict in ("revise", "reject") and not findings:
        findings = (Finding(message=report.summary),)
    question = report.question
    if question:
        # Keys name branches and folders, so a given key is made a slug too.
        keys = [slug(option.key or option.label) or f"option-{n}" for n, option in enumerate(question.options, 1)]
        options = tuple(
            option.model_copy(update={"key": key if option.key or keys.count(key) == 1 else f"{key}-{n}"})
            for n, (option, key) in enumerate(zip(question.options, keys, strict=True), 1)
        )
        question = question.model_copy(update={"options": options, "topic": slug(question.topic or "", 80) or None})
    return report.model_copy(update={"findings": findings, "question": question})
