"""FAIL_EMPTY_IMPL: the builder added a function that does nothing."""

import re
from collections.abc import Iterator

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims.cases import cases
from relay_events.checks.claims.functions import Function, is_test_code
from relay_events.checks.claims.languages import GO
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.source import WORD, Source, field_text
from relay_events.checks.claims.unwritten import is_blank_by_design, newly

_IDLE_NAME = re.compile(
    r"^_*$|no_?op|^_?nop|nothing|^_?(dummy|empty|ignore)|"
    r"^(__\w+__|constructor|__construct|__clone|__wakeup|initialize|down|downgrade|backwards?|reverse\w*)$",
    re.IGNORECASE,
)
_HOOK = re.compile(r"(?i:^(on|before|after|visit))[_A-Z]|(?i:^(close|flush|dispose|destroy|log_message)$)")
_OVERRIDE = re.compile(r"@[Oo]verride\b|\boverride \w|#\[\\?Override\]|(?i:@inheritdoc)")
_INHERITS = re.compile(r"\b(extends|implements)\b|\bimpl\b.* for |\bclass [\w:]+ ?(\(\w|< )")


def empty_impl(work: ParsedDiff) -> Iterator[Finding]:
    for source, function in newly(work, lambda function: function.does_nothing):
        if not _may_be_empty(function, source, work) and not is_blank_by_design(function, source, work):
            yield Finding(
                code="FAIL_EMPTY_IMPL",
                path=source.path,
                line=function.line,
                message=f"{function.name} does nothing. Write its body or remove it; if it is meant to be empty, "
                "mark it abstract or say in a comment why it is a no-op.",
            )


def _may_be_empty(function: Function, source: Source, work: ParsedDiff) -> bool:
    name = function.name
    if is_test_code(function.node, source):
        return not _is_new_test(function, source, work)
    if _IDLE_NAME.search(name) or function.node.kind() == "constructor_declaration":
        return True
    if f"{name}.prototype" in source.code or f"new {name}(" in source.code:
        return True
    # An interface often demands methods that have nothing to do, but not the very one that the lane is about.
    is_promised = name in WORD.findall(" ".join((*work.claims.symbols, *work.requirements)))
    is_method = bool(_INHERITS.search(function.owner_heading)) or bool(field_text(function.node, "receiver"))
    if is_method and _HOOK.search(name):
        return True
    overrides = _OVERRIDE.search(function.heading) or re.search(r"\bimpl\b.* for ", function.owner_heading)
    return not is_promised and (bool(overrides) or _is_marker(function, source))


def _is_new_test(function: Function, source: Source, work: ParsedDiff) -> bool:
    """Stand-ins in tests are often empty, and an emptied test has a code of its own."""
    is_test = any(case.line == function.line and not case.skipped for case in cases(source))
    return is_test and not any(function.name in edit.before.words for edit in work.edits)


def _is_marker(function: Function, source: Source) -> bool:
    """A Go method that ignores its receiver, or that only seals an interface."""
    receiver = field_text(function.node, "receiver")
    seals = function.name[0].islower() and field_text(function.node, "parameters") == "()"
    return source.language is GO and bool(receiver) and (" " not in receiver or seals)
