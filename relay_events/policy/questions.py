"""The questions that Relay itself puts: disputes, clashes, splits and Confirm."""

from collections.abc import Sequence

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Irreversible, Waiver
from relay_events.aggregates.terms import Claim, Dispute, Finding, OfferedCheck, Option, Part, Question

FINDING_STANDS, BUILDER_IS_RIGHT = 1, 2
SPLIT, KEEP_WHOLE = 1, 2
CONFIRM_WARNING = "This cannot be undone."
"""Every Confirm's title begins with it."""

WHY = {
    "decide": "This is an open product question. Passing tests cannot answer it.",
    "correct": "The code and a written spec disagree. Someone must say which is right.",
    "pick": "Several fixes work. Which one ships is a matter of judgement.",
    "investigate": "The claims disagree, and the evidence should settle it.",
    "confirm": CONFIRM_WARNING,
}


def dispute(lane: Lane, findings: Sequence[Finding], disputes: Sequence[Dispute], test: str) -> Question:
    """Ask whether a disputed finding stands. Failing tests can be changed on a person's word, never ignored."""
    tests = any(finding.code == "FAIL_TESTS" for finding in findings)
    overrule = (
        Option(
            key="tests-wrong",
            label="The tests are wrong",
            detail="The builder may change or remove these, and no others.",
        )
        if tests
        else Option(key="waive", label="The builder is right", detail="The lane goes on without this finding.")
    )
    claims = [Claim(by="relay" if finding.code else "reviewer", text=finding.message) for finding in findings]
    return Question(
        kind="investigate",
        title=f"Lane {lane.number}'s builder disputes {findings[0].code or 'a finding'}. Who is right?",
        why="An agent never waives a check, so a person rules on it.",
        paths=tuple(dict.fromkeys(finding.path for finding in findings if finding.path)),
        options=(Option(key="stands", label="The finding stands", detail="The builder must mend it."), overrule),
        claims=(*claims, *(Claim(by="build", text=each.reason) for each in disputes)),
        check=OfferedCheck(command=test, runs=3) if tests else None,
    )


def waivers(decision: str, findings: Sequence[Finding]) -> tuple[Waiver, ...]:
    return tuple(
        Waiver(decision=decision, code="FAIL_TESTS_WEAKENED", tests=each.tests)
        if each.code == "FAIL_TESTS"
        else Waiver(decision=decision, code=each.code, path=each.path, message=each.message, tests=each.tests)
        for each in findings
        if each.code
    )


def clash(lane: Lane, other: Lane, failure: str, test: str) -> Question:
    """Ask which of two lanes gives way.

    Two lanes pass alone and fail together. Each option's key names what happens, and to which lane.
    """

    def adapts(one: Lane, to: Lane) -> Option:
        detail = f"Lane {to.number} {'stays' if to.ending else 'lands'} as it is. Lane {one.number} goes back to Build."
        return Option(key=f"adapt-{one.number}", label=f"Lane {one.number} adapts to lane {to.number}", detail=detail)

    cancel = Option(key=f"cancel-{lane.number}", label=f"Cancel lane {lane.number}", detail="Its branch is kept.")
    first, second = sorted((lane.number, other.number))
    return Question(
        kind="investigate",
        title=f"Lanes {first} and {second} pass alone and fail together. Which one gives way?",
        why="Each change is sound by itself, so no agent can say which should give way.",
        options=(adapts(lane, other), cancel if other.ending else adapts(other, lane)),
        claims=(
            *(Claim(by=f"lane {each.number}", text=f"Passes alone: {each.prompt[:300]}") for each in (other, lane)),
            Claim(by="relay", text=f"Together: {failure}"),
        ),
        check=OfferedCheck(command=test, runs=3),
    )


def split(lane: Lane, parts: Sequence[Part], why: str) -> Question:
    return Question(
        kind="decide",
        title=f"Shall lane {lane.number} be split into {len(parts)} lanes?",
        why=why,
        options=(
            Option(key="split", label="Split it", detail="Each part gets the answers so far, and lands by itself."),
            Option(key="keep-whole", label="Keep it as one lane", detail="It is planned again, as a whole."),
        ),
        recommended=SPLIT,
    )


def confirm(lane: Lane, part: Irreversible) -> Question:
    more = f" (and {len(part.losses) - 1} more)" if len(part.losses) > 1 else ""
    return Question(
        kind="confirm",
        title=f"{CONFIRM_WARNING} {part.losses[0].message[:300].rstrip('.')}{more}. Go ahead?",
        why=f"Lane {lane.number} holds both keys, but no rule, switch or agent may confirm a loss.",
        paths=tuple(dict.fromkeys(loss.path for loss in part.losses if loss.path)),
        options=(
            Option(key="go-ahead", label="Go ahead", detail=f"Takes the word {part.word}."),
            Option(
                key="reversible",
                label="Take the reversible route",
                detail="The builder keeps the data, for example by renaming it or only ceasing to use it.",
            ),
            Option(key="cancel", label="Cancel the lane", detail="Nothing lands. Its branch is kept."),
        ),
    )
