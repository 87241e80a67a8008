"""Defines the steps of a run, which are what any agent program's output comes down to."""

import re
from typing import Literal, NamedTuple

StepKind = Literal["said", "did", "output", "error", "told", "relay"]
VERBS = {
    "read": "Reading",
    "edit": "Editing",
    "delete": "Deleting",
    "search": "Searching for",
    "execute": "Running",
    "fetch": "Fetching",
    "skill": "Using the skill",
    "subagent": "Asking a subagent:",
    "tool": "Using",
}
# A whole path may have spaces in it, and one among a command's words may not.
_IN_WORKTREE = re.compile(r"""(?:^/(?:(?! /).)*?|(?<![^\s'"=])/[^\s'"]*)/worktrees/(?:lane|fork|talk)-[^/\s]+/""")


class Step(NamedTuple):
    """Something that an agent `said` or `did`, a tool's `output` or `error`, what it was `told`, or Relay's remark."""

    kind: StepKind
    text: str


def did(action: str, subject: object) -> Step:
    """Word a tool call, such as "Editing pay/retry.py". `action` is a key of VERBS."""
    return Step("did", f"{VERBS[action]} {_IN_WORKTREE.sub('', str(subject or ''))}".strip())


def text_of(content: object) -> str:
    """Read content that is either text or a list of blocks."""
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict))
        return "\n".join(str(block.get("text", f"[{block.get('type')}]")) for block in blocks)
    return content if isinstance(content, str) else ""
