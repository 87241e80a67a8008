"""A lane's story, its diff and why it is blocked, as every face tells them. The words are not yet escaped."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from chatops.assertions import failing_lines, last_lines
from chatops.narration import narrate
from relay_events.aggregates.decision.events import AnswerOverturned, DecisionAnswered
from relay_events.aggregates.lane.events import LaneBlocked, LanePaused, WorkChecked, WorkSentBack
from relay_events.aggregates.run import RunFinished
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.projections.shapes import Json, LaneRow

if TYPE_CHECKING:
    from relay_events.aggregates.lane import Lane

MOST_FINDINGS = 5
_ADVICE = re.compile(r"(.*[.?!]) ([^.?!]*`relay (?:retry|start) \d+`.*)", re.DOTALL)
_BLOCKING = (LaneBlocked, WorkChecked, WorkSentBack, RunFinished)


class Told(NamedTuple):
    """An event's sentence, and the `details` that stand beneath it."""

    event: Json
    sentence: str
    details: list[str]


class Output(NamedTuple):
    """What was printed when a lane failed: the `lines` that tell most, and the hash of all of it."""

    title: str
    evidence: str
    lines: list[str]


class Blockage(NamedTuple):
    """`next_step` names commands, which a face with buttons rewords."""

    row: LaneRow
    headline: str
    cause: str
    findings: list[str]
    output: Output | None
    next_step: str


def tell(events: Iterable[Json]) -> Iterator[Told]:
    """What was once the next step is left out, since a story is read when that has passed."""
    for event in events:
        if (sentence := narrate(event)) is None:
            continue
        data, details = event["data"], list[str]()
        match event["type"]:
            case LaneBlocked.type | LanePaused.type:
                sentence = _without_advice(sentence)[0]
            case WorkChecked.type:
                check = data["check"]
                details = [_finding(each) for each in check["findings"]]
                if details:
                    sentence = sentence.partition(f": {check['findings'][0]['message']}")[0]
                details += [_walked(score) for score in check["scorecard"] if score.get("steps")]
                lists = {"Flaky": check["flaky"], "Failing on the base too": check["failing_on_base"]}
                listed = (f"{title}: {', '.join(names)}" for title, names in lists.items() if names)
                details += [each for each in listed if each not in sentence]
            case DecisionAnswered.type | AnswerOverturned.type:
                answer = data["answer"]
                details = [f"Note: {answer['note']}"] if answer["note"] else []
                details += [f"On {each['where']}: {each['text']}" for each in answer["comments"]]
        yield Told(event, sentence, details)


def change_of(relay: Relay, lane: "Lane") -> tuple[str | None, str | None]:
    """The diff, and the commit whose lines it numbers: what landed, else the last step."""
    if lane.outcome.commit and relay.repo.resolve(f"{lane.outcome.commit}^"):
        return relay.masker.mask(relay.repo.patch(f"{lane.outcome.commit}^", lane.outcome.commit)), lane.outcome.commit
    if not lane.build.steps or (work := lane.build.steps[-1].work).diff is None:
        return None, None
    data = relay.journal.evidence.get(work.diff)
    return None if data is None else data.decode(errors="replace"), work.commit


def blockage(relay: Relay, row: LaneRow) -> Blockage | None:
    """None unless the lane is blocked. Only what was recorded together with the block is taken for its cause."""
    if row["state"] != "blocked":
        return None
    events = list(relay.views.events(lane=row["lane"], types=_BLOCKING))
    blocked = next(event for event in reversed(events) if event["type"] == LaneBlocked.type)
    then = {event["type"]: event["data"] for event in events if event["at"] == blocked["at"]}
    cause, advice = _without_advice(blocked["data"]["reason"])
    findings = then[WorkSentBack.type]["findings"] if WorkSentBack.type in then else []
    more = f" If the builder needs guidance, first use `relay tell {row['lane']}`." if findings else ""
    unsaid = [_finding(each) for each in findings if each["path"] or each["message"].rstrip(".") not in cause]
    return Blockage(
        row,
        f"Lane {row['lane']} is blocked at {row['stage'].title()}",
        cause,
        unsaid[:MOST_FINDINGS],
        _output(relay, then),
        advice + more,
    )


def _walked(score: Json) -> str:
    shots = f" ({', '.join(score['screenshots'])})" if score["screenshots"] else ""
    return f"Requirement {score['requirement']}, in the running product: {' → '.join(score['steps'])}{shots}"


def _output(relay: Relay, then: dict[str, Json]) -> Output | None:
    check, run = then.get(WorkChecked.type, {}).get("check"), then.get(RunFinished.type)
    if check and check["result"] != "passed":
        cited = [each["evidence"] for each in check["findings"] if each["evidence"]]
        failed = [each["output"] for each in check["commands"][::-1] if each["exit_code"] != 0]
        tests = tuple(name for each in check["findings"] for name in each["tests"])
        for evidence in (*cited, *failed)[:1]:
            lines = failing_lines(_text(relay, evidence), tests, tuple(check["failing_on_base"]))
            return Output("From the output", evidence, lines) if lines else None
    from relay_events.agents.transcripts import steps_in  # It loads the adapters, which only a failed run needs.

    transcript = run["transcript"] if run and run["outcome"] != "done" else None
    steps = steps_in(_text(relay, transcript).encode(), run["agent"]) if run and transcript else ()
    if transcript and (lines := last_lines("\n".join(step.text for step in steps if step.kind != "told"))):
        return Output("The end of the agent's transcript", transcript, lines)
    return None


def _text(relay: Relay, evidence: str) -> str:
    """Empty if it is erased or out of reach, since the cause is worth telling without it."""
    try:
        return (relay.journal.evidence.get(evidence) or b"").decode(errors="replace")
    except RelayError:
        return ""


def _without_advice(reason: str) -> tuple[str, str]:
    """The cause, and the closing sentence that says how to go on."""
    return (found[1], found[2]) if (found := _ADVICE.fullmatch(reason)) else (reason, "")


def _finding(finding: Json) -> str:
    place = f"{finding['path']}:{finding['line']}" if finding["line"] else finding["path"]
    return f"{place}: {finding['message']}" if finding["path"] else str(finding["message"])
