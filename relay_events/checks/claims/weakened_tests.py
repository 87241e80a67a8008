"""FAIL_TESTS_WEAKENED: tests of code that remains were deleted, skipped or emptied without leave."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from relay_events.aggregates.terms import Finding
from relay_events.checks.claims.cases import Case, cases
from relay_events.checks.claims.file_unchanged import names_path
from relay_events.checks.claims.removals import Removals
from relay_events.checks.claims.source import WORD
from relay_events.checks.claims.successors import called, successors
from relay_events.checks.claims.work import Work

_ASSERTS = re.compile(r"(?i:assert|expect|verify|should|refute|must_)|\b(raises|require\.|t\.\w+\(|panic|fail|throw)")
_VACUOUS = re.compile(
    r"(pass|\.\.\.|return( None| nil| null)?|nil|[\w$.:>-]*assert\w*(\.\w+)?!?[ (]\(?(t, )?([Tt]rue|1|(\w+)(,| ==) \7)"
    r"(, [\"'].*)?\)*|expect\((true|1)\)\.to[\w. ]*[( ](true|1)?\)?);?"
)
_REMOVE = re.compile(r"\b(remov|delet|drop|skip|disabl|retir|quarantin|xfail|ignor)\w*", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;]\s|\b(?:but|so|because|while|until|and (?:make|keep|add|fix|update))\b")
_NEGATION = re.compile(r"\b(not|never|no|without|nor)\b|n['’]t\b", re.IGNORECASE)
_FILLER = {"the", "a", "an", "all", "any", "of", "for", "in", "that", "and", "test", "tests", "spec", "specs"}


def weakened_tests(work: Work) -> Iterator[Finding]:
    old = [case for edit in work.edits for case in cases(edit.before)]
    if not old:
        return
    new = [case for edit in work.edits for case in cases(edit.after)]
    removals = Removals(work)
    for case, heir in successors(old, new, {edit.before.path: edit.after.path for edit in work.edits}):
        harm = _harm(case, heir)
        if harm and not _is_allowed(case, work) and not removals.cover(case):
            yield Finding(
                code="FAIL_TESTS_WEAKENED",
                path=(heir or case).path,
                line=(heir or case).line,
                message=f"The test {case.name[:120]!r} was {harm}, though its code remains and the contract does not "
                "allow that. Restore it and make it pass, or dispute this with the reason why it must go.",
            )


def _harm(case: Case, heir: Case | None) -> str | None:
    if case.skipped or not _working(case):
        return None
    if heir is None:
        return "deleted"
    if heir.skipped:
        return "skipped"
    if not _working(heir):
        return "emptied"
    # A call that is new may be a helper that now holds the assertions.
    delegates = set(called(heir)) - set(called(case))
    if _ASSERTS.search(_working(case)) and not _ASSERTS.search(_working(heir)) and not _helpers(delegates):
        return "stripped of its assertions"
    return None


def _helpers(names: set[str]) -> set[str]:
    return {name for name in names if not re.match(r"(?i:assert|expect|print|log|toBe)", name)}


def _working(case: Case) -> str:
    return " ".join(statement for statement in case.statements if not _VACUOUS.fullmatch(statement))


def _is_allowed(case: Case, work: Work) -> bool:
    listed = work.contract.changes_tests if work.contract else ()
    clauses = (clause for text in work.requirements for clause in _CLAUSE_END.split(text))
    return any(_names(entry, case) for entry in listed) or any(_orders_removal(clause, case) for clause in clauses)


def _names(entry: str, case: Case) -> bool:
    file, _, test = entry.strip("` ").rpartition("::")
    file = file.partition("::")[0]
    if not file and (names_path(test, case.path) or test == PurePosixPath(case.path).name):
        return True
    spellings = {case.name, case.group, *(f"{case.group}{joint}{case.name}" for joint in (".", "#", " ", " > "))}
    in_file = "." not in file or names_path(file, case.path)
    return in_file and bool({test, re.sub(r"\[.*\]$|\(\)$", "", test)} & spellings - {""})


def _orders_removal(clause: str, case: Case) -> bool:
    """As in "Remove test_legacy", "tests/old_test.go is deleted" or "Skip the flaky checkout tests"."""
    verb = _REMOVE.search(clause)
    if verb is None or _NEGATION.search(clause[: verb.start()]):
        return False
    mentions = [mention.strip("`\"',.()") for mention in clause.split()]
    if any(re.search(r"[_/.]|[a-z][A-Z]", mention) and _names(mention, case) for mention in mentions):
        return True
    target = re.match(
        r"((?:\W+\w+){0,5}?\W+(?:tests?|specs?)\b(?: (?:for|of|that|in|about|which) .*)?)", clause[verb.end() :]
    )
    if target is None or re.search(r"\b(and|with|from|then|when|so)\b.*\b(tests?|specs?)$", target[1]):
        return " " in case.name and case.name in clause
    about = _plain_words(target[1]) - _FILLER
    return case.name in clause or bool(about & _plain_words(f"{case.path} {case.group} {case.name}"))


def _plain_words(text: str) -> set[str]:
    return set(WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text).lower()))
