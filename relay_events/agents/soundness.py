"""What a well-formed report must also satisfy. Each fault is worded for the agent that has to mend it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from relay_events.aggregates.terms import MOST_OPTIONS, Question, Reading

if TYPE_CHECKING:
    from relay_events.agents.protocol import Report, Request


def faults(report: Report, request: Request) -> Iterator[str]:
    if request.stage == "readback":
        yield from _reading(report.reading, request)
    elif report.verdict == "ask" and not report.question:
        yield 'the verdict "ask" needs a question'
    elif report.verdict != "ask" and report.question:
        yield 'a question reaches a person only with the verdict "ask": use that, or leave the question out'
    elif report.question:
        yield from _question(report.question)
    elif request.stage == "review" and report.verdict == "pass":
        yield from _scorecard(report, request)
    if any(link.end < link.start for link in report.links):
        yield "a link's end must not be before its start"
    for path in _paths(report):
        parts = PurePosixPath(path).parts
        if path.startswith("/") or "\0" in path or ".." in parts or ".git" in map(str.casefold, parts):
            yield f"the path {path[:200]!r} must be relative to the repository and stay among its files"


def _question(question: Question) -> Iterator[str]:
    count = len(question.options)
    if not 2 <= count <= MOST_OPTIONS:
        yield f"a question needs at least two options and at most {MOST_OPTIONS}"
    if len({option.label.casefold() for option in question.options}) < count:
        yield "each option needs a label of its own"
    elif len({option.key for option in question.options}) < count:
        yield "each option needs a key of its own"
    if question.recommended and question.recommended > count:
        yield f"recommended must be an option's number, from 1 to {count}"


def _reading(reading: Reading | None, request: Request) -> Iterator[str]:
    if reading is None:
        yield "a readback needs a reading"
    elif request.review and reading.as_ != "question":
        yield 'a reply to an owner needs reading.as = "question", with the reply in reading.text'
    elif request.thread and not request.decision and reading.as_ == "option":
        yield "no decision is open, so the words cannot choose an option"
    elif reading.as_ == "option":
        options = (request.decision or {}).get("options")
        if reading.option is None or (options is not None and reading.option > len(options)):
            yield "reading.option must be the number of one of the decision's options"
    elif reading.as_ == "handover" and not (reading.person or "").strip():
        yield "a handover needs reading.person"
    elif reading.as_ in ("answer", "question") and not (reading.text or "").strip():
        yield f'a reading as "{reading.as_}" needs reading.text'


def _scorecard(report: Report, request: Request) -> Iterator[str]:
    if unmet := sorted({score.requirement for score in report.scorecard if not score.met}):
        yield f'a pass needs every requirement met, and the scorecard fails {unmet}: the verdict would be "revise"'
    if request.contract and not request.default_contract:
        numbers = set(range(1, len(request.contract.requirements) + 1))
        if unscored := sorted(numbers - {score.requirement for score in report.scorecard}):
            yield f"a pass needs a scorecard entry for every requirement; missing: {unscored}"


def _paths(report: Report) -> Iterator[str]:
    yield from report.claims.files
    yield from (link.path for link in report.links)
    yield from (finding.path for finding in report.findings if finding.path)
    if report.contract:
        yield from report.contract.paths
    if question := report.question:
        yield from question.paths
        yield from (quote.path for quote in question.quotes)
        yield from (option.image for option in question.options if option.image)
