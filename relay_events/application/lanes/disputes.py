"""A builder's disputes. Each finding goes to a person once; after that their ruling stands."""

import re
from collections.abc import Sequence

from owners.codeowners import CodeOwners
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision.events import Exhibit
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Finding
from relay_events.application.decisions import asking
from relay_events.application.unit_of_work import Unit
from relay_events.policy import questions


def of_checks(lane: Lane, findings: Sequence[Finding]) -> list[Finding]:
    """Those of Relay's own findings that the builder disputes."""
    codes = {dispute.code.upper() for dispute in lane.build.disputes}
    return [finding for finding in findings if finding.code in codes]


def of_reviewers(lane: Lane) -> list[Finding]:
    """The reviewers' findings that the builder disputes. What a person asked for is not open to dispute."""
    if all(dispute.code.upper().startswith("FAIL_") for dispute in lane.build.disputes):
        return []
    found = [finding for check in lane.proof.checks for finding in check.findings if finding.code is None]
    return [finding for finding in lane.inputs.feedback if finding in found]


def put(unit: Unit, lane: Lane, findings: Sequence[Finding], codeowners: CodeOwners) -> bool:
    """False if there is nothing that a person has not ruled on already."""
    asked = (unit.get(Decision, answer.decision).raised for answer in lane.inputs.answers)
    ruled = {_gist(unit, finding) for each in asked if each.cause == "dispute" for finding in each.findings}
    if new := tuple(finding for finding in findings if _gist(unit, finding) not in ruled):
        question = questions.dispute(lane, new, lane.build.disputes, unit.settings.checks.test)
        work = _work_in_dispute(unit, lane, new)
        asking.ask(unit, question, "dispute", [lane], codeowners, findings=new, commit=lane.build.head, exhibits=work)
    return bool(new)


def _work_in_dispute(unit: Unit, lane: Lane, findings: Sequence[Finding]) -> tuple[Exhibit, ...]:
    """The lane's diff, without which a person has only the two sides' words."""
    diff = lane.build.steps[-1].work.diff if lane.build.steps else None
    if diff and (patch := unit.evidence.get(diff)):
        diff = unit.evidence.put(_named_first(patch, findings))
    return (Exhibit(kind="diff", title=f"Lane {lane.number}'s change", evidence=diff),) if diff else ()


def _named_first(patch: bytes, findings: Sequence[Finding]) -> bytes:
    """Put first the files that the findings name, or whose tests they name. Chat shows only a diff's start."""
    named = {name.partition("::")[0] for each in findings for name in (each.path, *each.tests) if name}

    def is_other(part: bytes) -> bool:
        header = part.partition(b"\n")[0].decode(errors="replace")
        return not any(header.startswith(f"diff --git a/{path} b/") or header.endswith(f" b/{path}") for path in named)

    return b"".join(sorted(re.split(rb"(?m)^(?=diff --git )", patch), key=is_other))


def _gist(unit: Unit, finding: Finding) -> tuple[str | None, ...]:
    """The same wherever its line has moved, and masked as the log has it."""
    return finding.code, finding.path, unit.mask(finding.message)
