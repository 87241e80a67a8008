"""Tells a change that only people will read from one that a program, a test or an agent may act on."""

import re

from relay_events.checks.claims import paths
from relay_events.diff import FileChange

_MARKUP = r"\.(?:md|markdown|rst|adoc|rdoc)"
_DOCS = re.compile(
    rf"[^/]+{_MARKUP}|(?:.*/)?(?:docs?|documentation|manual)/.*{_MARKUP}|docs?/.*\.txt"
    rf"|(?:.*/)?(?:README|CHANGELOG|CHANGES|HISTORY|NEWS|CONTRIBUTING|AUTHORS)(?:{_MARKUP}|\.txt)?",
    re.IGNORECASE,
)
_ACTED_ON = re.compile(
    r"(?:^|/)(?:\.|(?:prompts?|templates?|skills?)[/.]|(?:requirements|constraints|CMakeLists))", re.I
)


def is_documentation(change: FileChange) -> bool:
    """Whether it is prose where projects keep their docs. Markdown among the source may be a prompt or a template."""
    return not change.mode_changed and all(
        _DOCS.fullmatch(path) and not (_ACTED_ON.search(path) or paths.is_test(path) or paths.is_borrowed(path))
        for path in change.paths
    )
