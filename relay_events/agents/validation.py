"""Validates an agent's report against its request. Each fault is worded for the agent that has to mend it."""

import json
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from relay_events.agents.protocol import LARGEST_REPORT, AgentRequest, AskedQuestion, InvalidReport, Report
from relay_events.aggregates.terms import MOST_OPTIONS, MOST_PARTS, MOST_QUESTIONS, Finding, Question, Reading, slug


def validate(given: str | bytes | Mapping[str, Any], request: AgentRequest) -> Report:
    """The report with its defaults filled in, if it is a sound reply to the request."""
    try:
        report = Report.model_validate(_fields(given))
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
    else:
        report = _completed(report)
        faults = list(_faults(report, request))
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
        # In Vega-Lite a null has a meaning.
        given = ((key, item) for key, item in value.items() if item is not None)
        return {key: item if key == "chart" else _without_nulls(item) for key, item in given}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _completed(report: Report) -> Report:
    # Codes and evidence hashes are Relay's own: an agent's finding must not pass for a check's.
    relays_own = {"code": None, "evidence": None, "tests": ()}
    findings = tuple(finding.model_copy(update=relays_own) for finding in report.findings)
    if report.verdict in ("revise", "reject") and not findings:
        findings = (Finding(message=report.summary),)
    questions = tuple(map(_with_keys, report.questions))
    asked = {"question": next(iter(questions), None), "more_questions": questions[1:]}
    return report.model_copy(update={"findings": findings, **asked, "answer": (report.answer or "").strip() or None})


def _with_keys(question: AskedQuestion) -> AskedQuestion:
    """Give each option a key. Keys name branches and folders, so a given key is made a slug too."""
    keys = [slug(option.key or option.label) or f"option-{n}" for n, option in enumerate(question.options, 1)]
    options = tuple(
        option.model_copy(update={"key": key if option.key or keys.count(key) == 1 else f"{key}-{n}"})
        for n, (option, key) in enumerate(zip(question.options, keys, strict=True), 1)
    )
    return question.model_copy(update={"options": options, "topic": slug(question.topic or "", 80) or None})


def _faults(report: Report, request: AgentRequest) -> Iterator[str]:
    if request.stage == "readback":
        yield from _reading(report.reading, request)
    elif report.verdict == "ask" and not report.question:
        yield 'the verdict "ask" needs a question'
    elif report.verdict != "ask" and report.question:
        yield 'a question reaches a person only with the verdict "ask": use that, or leave the question out'
    elif report.question:
        yield from _questions(report.questions, request)
    elif request.stage == "review" and report.verdict == "pass":
        yield from _scorecard(report, request)
    if report.answer or report.lanes:
        yield from _in_place_of_contract(report, request)
    if any(link.end < link.start for link in report.links):
        yield "a link's end must not be before its start"
    for path in _paths(report):
        parts = PurePosixPath(path).parts
        if path.startswith("/") or "\0" in path or ".." in parts or ".git" in map(str.casefold, parts):
            yield f"the path {path[:200]!r} must be relative to the repository and stay among its files"


def _in_place_of_contract(report: Report, request: AgentRequest) -> Iterator[str]:
    if request.stage != "plan" or report.verdict != "pass" or request.diff:
        yield '`answer` and `lanes` are for a Plan that gives "pass" before anything is built'
    if (report.answer and report.lanes) or (report.contract and report.contract.requirements):
        yield "give only one of `contract`, `answer` and `lanes`"
    after = {number: part.after for number, part in enumerate(report.lanes, 1)}
    if after and not 2 <= len(after) <= MOST_PARTS:
        yield f"a split needs at least two lanes and at most {MOST_PARTS}"
    if any(number not in after for numbers in after.values() for number in numbers):
        yield f"`after` counts within `lanes`, from 1 to {len(after)}"
    try:
        TopologicalSorter(after).prepare()
    except CycleError:
        yield "the lanes would wait for each other: mend `after`"


def _questions(questions: tuple[Question, ...], request: AgentRequest) -> Iterator[str]:
    if len(questions) > MOST_QUESTIONS:
        yield f"ask at most {MOST_QUESTIONS} questions at once: those on which most depends"
    if len({question.title.casefold() for question in questions}) < len(questions):
        yield "each question needs a title of its own"
    if request.stage not in ("plan", "vet") and sum(question.kind == "pick" for question in questions) > 1:
        yield "only one question can be a pick, since its options are built: make the others decides"
    for number, question in enumerate(questions, 1):
        faults = list(_question(question))
        if any(not number < moot <= len(questions) for option in question.options for moot in option.moots):
            faults.append("`moots` may name only later questions, counting `question` as 1")
        yield from (f"question {number}: {fault}" if questions[1:] else fault for fault in faults)


def _question(question: Question) -> Iterator[str]:
    count = len(question.options)
    if not count and question.kind == "decide":
        yield from ["a question without options has nothing to recommend"] if question.recommended else []
        return
    if not 2 <= count <= MOST_OPTIONS:
        yield f"a question needs at least two options and at most {MOST_OPTIONS}; only a decide may have none"
    if len({option.label.casefold() for option in question.options}) < count:
        yield "each option needs a label of its own"
    elif len({option.key for option in question.options}) < count:
        yield "each option needs a key of its own"
    if question.recommended and question.recommended > count:
        yield f"recommended must be an option's number, from 1 to {count}"


def _reading(reading: Reading | None, request: AgentRequest) -> Iterator[str]:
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


def _scorecard(report: Report, request: AgentRequest) -> Iterator[str]:
    if unmet := sorted({score.requirement for score in report.scorecard if not score.met}):
        yield f'a pass needs every requirement met, and the scorecard fails {unmet}: the verdict would be "revise"'
    if request.contract and not request.default_contract:
        numbers = set(range(1, len(request.contract.requirements) + 1))
        if unscored := sorted(numbers - {score.requirement for score in report.scorecard}):
            named = ", ".join(f"requirement {number}" for number in unscored)
            yield f"a pass needs a scorecard entry for every requirement, and there is none for {named}"


def _paths(report: Report) -> Iterator[str]:
    yield from report.claims.files
    yield from (link.path for link in report.links)
    yield from (finding.path for finding in report.findings if finding.path)
    if report.contract:
        yield from report.contract.paths
    for question in report.questions:
        yield from question.paths
        yield from (quote.path for quote in question.quotes)
        yield from (option.image for option in question.options if option.image)
        yield from (exhibit.picture for exhibit in question.exhibits if exhibit.picture)
