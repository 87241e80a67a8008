"""The words of a pull request. A forge acts on what it reads, so everybody's text is made inert first."""

import re
from collections.abc import Iterable

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.text import shortened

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
_NOT_SAID = re.compile(
    r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^ {0,3}>[^\n]*|`[^`\n]+`|<!--.*?-->", re.DOTALL | re.MULTILINE
)
_WARNING = re.compile(r"\A> \*\*Not ready to merge\.\*\*[^\n]*\s*")
_JUDGES = {"relay": "Relay", "vet": "the review agent", "second": "a second reviewer", "forge": "the forge"}


def inert(text: str) -> str:
    """Make a title or commit message mention nobody, close no issue and switch no CI off."""
    return _ACTIVE.sub(rf"\g<0>{JOINER}", text)


def keeping_ci(text: str) -> str:
    """Keep an agent's commit message from switching CI off."""
    return re.sub(_SKIPS_CI, rf"\g<0>{JOINER}", text, flags=re.IGNORECASE | re.VERBOSE)


def title(lane: Lane, subject: str, template: str = "{subject}") -> str:
    """Write the title. Gitea would take a leading "WIP:" for a draft."""
    written = template.replace("{lane}", str(lane.number)).replace("{subject}", inert(_UNSEEN.sub(" ", subject)))
    return re.sub(r"(?i)^(?=WIP:|\[WIP\])", JOINER, written.strip())


def words_for_relay(comment: str, login: str | None) -> str | None:
    """Return a comment's words if it begins a line with `/relay`, or mentions this login outside a quote or code."""
    mention = rf"|(?<![\w/@-])@{re.escape(login)}(?:\[bot\])?(?![\w/-]|\.\w)" if login else ""
    address, text = rf"(?:^[ \t]*/relay(?![\w/.-]){mention})", comment.replace("\r\n", "\n")
    if not re.search(address, _NOT_SAID.sub(" ", text), re.IGNORECASE | re.MULTILINE):
        return None
    return re.sub(rf"(?im)^[ \t]*{address}[ \t,:]*|[ \t]*{address}[ \t]*$", "", text).strip() or "status"


def body(lane: Lane, commit: str, reverted: Lane | None = None) -> str:
    """Write the description. That of a revert refers to the other lane's pull request, which then shows it."""
    contract, part = lane.contract, lane.proof.assessment.irreversible if lane.proof.assessment else None
    assert contract is not None
    sections: dict[str, Iterable[str | None]] = {
        "Asked for": [lane.prompt, contract.story, contract.approach and f"Approach: {contract.approach}"],
        "Requirements": [text for text in contract.requirements if text != lane.prompt],
        "The builder's replies": [f"To {each.by}: {each.replies[-1]}" for each in lane.requests if each.replies],
        "Out of scope": contract.out_of_scope,
        "Cannot be undone": [loss.message for loss in part.losses] if part else [],
        "Decisions": [f"{a.decision} {a.question} {a.text} ({a.by}) {a.note or ''}" for a in lane.inputs.answers],
        "Checks": [_checked(check) for check in lane.proof.checks if check.step == len(lane.build.steps)],
        "Approvals": _approvals(lane),
        "Worth knowing": lane.build.notes,
    }
    parts = [f"### {heading}\n\n{items}" for heading, texts in sections.items() if (items := _listed(texts))]
    if reverted and reverted.pull_request and reverted.pull_request.number:
        parts.insert(0, f"This reverts #{reverted.pull_request.number}.")
    footer = (
        f"Relay opened this for {plain(lane.author)}{f' and the ticket #{lane.ticket.number}' if lane.ticket else ''}, "
        f"and gated the commit {commit}. Request changes to send it back to its builder; close it to cancel the lane. "
        "To ask a question or for a change, begin a comment with `/relay`."
    )
    return "\n\n".join([*parts, footer])


def with_warning(description: str, lane: Lane) -> str:
    """Head a description with a warning while the lane has left the gate, since the forge would still merge it."""
    rest = _WARNING.sub("", description)
    if lane.pull_request is None or lane.pull_request.standing:
        return rest
    doing = f"Relay is working on lane {lane.number} again."
    if lane.waits.blocked:
        doing = f"Lane {lane.number} is blocked, and `relay lane {lane.number}` says why."
    elif lane.waits.taken:
        doing = f"Lane {lane.number} is being finished by {plain(lane.waits.taken.by)}."
    return f"> **Not ready to merge.** {doing} Merging this commit counts as outside the gate.\n\n{rest}".strip()


def squash_message(message: str, author: str) -> str:
    """Credit a commit's author in its message, since a squash makes Relay's account the author."""
    credit = f"Co-authored-by: {author}"
    return message if credit in message.splitlines() else f"{message.rstrip()}\n{credit}\n"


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
    edits = lane.pull_request.offer.edits if lane.pull_request else None
    latest = {approval.by: approval.edits == edits for approval in lane.proof.approvals}
    earlier = (f"{by} approved {'these same edits on ' if same else ''}an earlier head" for by, same in latest.items())
    return [*confirmed, *earlier] or ["None so far. Reviews of this pull request count as the owners' review."]


def _listed(texts: Iterable[str | None]) -> str:
    lines, room = list[str](), LONGEST_SECTION
    for line in (f"- {plain(text)}" for text in texts if text and text.strip()):
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines, "- The rest does not fit here."])
        lines.append(line)
    return "\n".join(lines)


def quoted(text: str) -> str:
    """Quote text of several lines in Markdown, so that it shows as it is."""
    cut = text if len(text) <= LONGEST_SECTION else f"{text[:LONGEST_SECTION]}…"
    return "\n".join(f"> {plain(line, LONGEST_SECTION + 1)}  " for line in cut.strip().splitlines()).rstrip()


def plain(text: str, most: int = LONGEST_ITEM) -> str:
    """One line of Markdown that shows as the text itself, with no link, picture or markup."""
    line = shortened(" ".join(_UNSEEN.sub(" ", text).split()), most)
    line = re.sub(r"(?i):(?=//)|\bwww(?=\.)|^(?=[-+]|\d+[.)])", rf"\g<0>{JOINER}", inert(line))
    return re.sub(r"[\\`*_\[\]<>&~|#$]", r"\\\g<0>", line)
