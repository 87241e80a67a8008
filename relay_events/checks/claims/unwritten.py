"""Finds the functions that a change left unwritten, as against moved, or blank by design."""

import re
from collections.abc import Callable
from itertools import islice

from relay_events.checks.claims.functions import Function, functions
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.source import WORD, Source
from relay_events.diff import beyond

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


def newly(work: ParsedDiff, is_so: Callable[[Function], bool]) -> list[tuple[Source, Function]]:
    """Functions of the project's own code that are so now, and were not before under this name or another."""
    sources = (edit.after for edit in work.edits if edit.after.is_own_code)
    after = [(source, function) for source in sources for function in functions(source)]
    if not (suspects := [(source, function) for source, function in after if is_so(function)]):
        return []
    before = [(edit.before, function) for edit in work.edits for function in functions(edit.before) if is_so(function)]
    present = {(function.owner, function.name) for _, function in after}
    vanished = [(source, function) for source, function in before if (function.owner, function.name) not in present]
    new = beyond(suspects, before, lambda each: (each[1].owner, each[1].name))
    return beyond(new, vanished, lambda each: each[1].statements)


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
