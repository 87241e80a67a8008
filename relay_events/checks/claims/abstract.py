"""Tells a function that is blank by design from one that was left unwritten."""

import re
from itertools import islice

from relay_events.checks.claims.functions import Function, functions
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.source import WORD, Source

_DECORATOR = re.compile(r"@[\w.]*(abstract\w*|overload|singledispatch\w*|hookspec|group|callback|Pointcut)\b")
_ABSTRACT_OWNER = re.compile(r"\b(Protocol|ABC|ABCMeta|Interface)\b[^\n]*[):]|\b(abstract class|interface) |\btrait \w")
_ABSTRACT_NAME = re.compile(r"^_?(Base|Abstract|Null|Noop|NoOp|Nop|Dummy|Fake|Mock)|(Base|Mixin|Interface)$")
_EXPLAINED = re.compile(
    r"sub-?class|overridden|override (this|it|in|me|to)\b|\babstract\b|derived class|\bno-?op\b|\bdo(es)? nothing|"
    r"nothing to |intentional|deliberate|on purpose|not (needed|supported|applicable|used)(?! yet)|\bunsupported\b",
    re.IGNORECASE,
)
_PLATFORM = re.compile(r"^//go:build |^// \+build ", re.MULTILINE)
_PLATFORM_FILE = re.compile(r"_(windows|darwin|linux|freebsd|unix|js|wasm|plan9|other|unsupported)\.go$")


def is_blank_by_design(function: Function, source: Source, work: ParsedDiff) -> bool:
    if source.path.endswith((".pyi", ".d.ts")) or _DECORATOR.search(function.heading):
        return True
    if _PLATFORM.search(source.text[:2000]) or _PLATFORM_FILE.search(source.path) or "#[cfg(" in function.heading:
        return True
    declaration = function.owner_heading.rpartition("*/")[2]
    if _ABSTRACT_OWNER.search(declaration) or _ABSTRACT_NAME.search(function.owner):
        return True
    remarks = function.heading + function.node.text()
    return bool(_EXPLAINED.search(remarks)) or _is_overridden(function, work)


def _is_overridden(function: Function, work: ParsedDiff) -> bool:
    """A mixin overrides a method without naming the class that has it."""
    if not function.owner:
        return False
    heirs = (source for source in islice(work.holding(function.owner), 50) if function.name in source.text)
    return any(
        other.name == function.name
        and other.owner != function.owner
        and (
            function.owner in WORD.findall(other.owner_heading)
            or (other.owner.endswith("Mixin") and not other.does_nothing)
        )
        for source in heirs
        for other in functions(source)
    )
