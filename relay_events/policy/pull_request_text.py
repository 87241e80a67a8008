"""The words of a pull request. A forge acts on what it reads, so everybody's text is made inert first."""

import re
from collections.abc import Iterable

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check

JOINER = "\u2060"
"""Invisible, and enough to stop a forge from seeing a mention, a reference or an order."""
LONGEST_ITEM = 1000
LONGEST_SECTION = 8000
"""So that all of them stay within GitHub's 65,536 characters."""

_SKIPS_CI = r"\[(?=(?:skip|no|ci|actions)\ (?:ci|skip|actions)\]) | \bskip-(?=checks:)"
_ACTIVE = re.compile(
    rf"@(?=\w) | [#!](?=\d) | \bGH-(?=\d) | /(?:issues|pulls?)/(?=\d) | {_SKIPS_CI}",
    re.IGNORECASE | re.VERBOSE,
)
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_JUDGES = {"relay": "Relay", "vet": "the review agent", "second": "a second reviewer", "forge": "the forge"}


def inert(text: str) -> str:
    """Make a title or commit message mention nobody, close no issue and switch no CI off."""
    return _ACTIVE.sub(rf"\g<0>{JOINER}", text)


def keeping_ci(text: str) -> str:
    """Keep an agent's commit message from switching CI off."""
    return re.sub(_SKIPS_CI, rf"\g<0>{JOINER}", text, flags=re.IGNORECASE | re.VERBOSE)


def title(lane: Lane, subject: str) -> str:
    """Write the title. The lane comes first, also because Gitea takes a leading "WIP:" for a draft."""
    return f"Lane {lane.number}: {inert(_UNSEEN.sub(' ', subject))}"


def body(lane: Lane, commit: str) -> str:
    contract, part = lane.contract, lane.proof.assessment.irreversible if lane.proof.assessment else None
    assert contract is not None
    sections: dict[str, Iterable[str | None]] = {
        "Asked for": [lane.prompt, contract.story, contract.approach and f"Approach: {contract.approach}"],
        "Requirements": [text for text in contract.requirements if text != lane.prompt],
        "Out of scope": contract.out_of_scope,
        "Cannot be undone": [loss.message for loss in part.losses] if part else [],
        "Decisions": [f"{a.decision} {a.question} {a.text} ({a.by}) {a.note or ''}" for a in lane.inputs.answers],
        "Checks": [_checked(check) for check in lane.proof.checks if check.step == len(lane.build.steps)],
        "Approvals": _approvals(lane),
        "Worth knowing": lane.build.notes,
    }
    parts = [f"### {heading}\n\n{items}" for heading, texts in sections.items() if (items := _listed(texts))]
    footer = (
        f"Relay opened this for {_plain(lane.author)}, and gated the commit {commit}. "
        "Request changes to send it back to its builder; close it to cancel the lane."
    )
    return "\n\n".join([*parts, footer])


def _checked(check: Check) -> str:
    return (
        f"{check.stage.title()}, by {_JUDGES.get(check.by, f'the {check.by} agent')}: {check.result}. {check.summary}"
    )


def _approvals(lane: Lane) -> list[str]:
    confirmed = [
        f"{a.by} confirmed what cannot be undone ({a.decision})"
        for a in lane.inputs.answers
        if a.decision in lane.proof.confirmed
    ]
    earlier = dict.fromkeys(f"{approval.by} approved an earlier head" for approval in lane.proof.approvals)
    return [*confirmed, *earlier] or ["None so far. Reviews of this pull request count as the owners' review."]


def _listed(texts: Iterable[str | None]) -> str:
    lines, room = list[str](), LONGEST_SECTION
    for line in (f"- {_plain(text)}" for text in texts if text and text.strip()):
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines, "- The rest does not fit here."])
        lines.append(line)
    return "\n".join(lines)


def _plain(text: str) -> str:
    """One line of Markdown that shows as the text itself, with no link, picture or markup."""
    line = " ".join(_UNSEEN.sub(" ", text).split())
    line = line if len(line) <= LONGEST_ITEM else f"{line[: LONGEST_ITEM - 1]}…"
    line = re.sub(r"(?i):(?=//)|\bwww(?=\.)|^(?=[-+]|\d+[.)])", rf"\g<0>{JOINER}", inert(line))
    return re.sub(r"[\\`*_\[\]<>&~|#$]", r"\\\g<0>", line)
