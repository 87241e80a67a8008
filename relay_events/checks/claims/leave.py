"""Leave to drop a test: from the contract, or from a person's ruling."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from relay_events.aggregates.terms import Contract
from relay_events.checks.claims.cases import Case
from relay_events.checks.claims.file_unchanged import names_path
from relay_events.checks.claims.run_names import is_run_of
from relay_events.checks.claims.source import WORD

_REMOVE = re.compile(r"\b(remov|delet|drop|skip|disabl|retir|quarantin|xfail|ignor|deselect)\w*", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;]\s|\b(?:but|so|because|while|until|and (?:make|keep|add|fix|update))\b")
_NEGATION = re.compile(r"\b(not|never|no|without|nor)\b|n['’]t\b", re.IGNORECASE)
_FILLER = {"the", "a", "an", "all", "any", "of", "for", "in", "that", "and", "test", "tests", "spec", "specs"}


def has_leave(case: Case, contract: Contract) -> bool:
    clauses = (clause for text in contract.requirements for clause in _CLAUSE_END.split(text))
    listed = any(_names(entry, case) or is_run_of(entry, case) for entry in contract.changes_tests)
    return listed or any(_orders_removal(clause, case) for clause in clauses)


def lists_run(name: str, contract: Contract) -> bool:
    """Whether `changes_tests` has a test under the name that its runner gives it."""
    return any(name == entry or fnmatchcase(name, entry) for entry in contract.changes_tests)


def lists_file(path: str, contract: Contract) -> bool:
    return any("::" not in entry and names_path(entry, path) for entry in contract.changes_tests)


def gives_any(contract: Contract) -> bool:
    """Whether the contract may give leave for some test."""
    orders = (text for text in contract.requirements if _REMOVE.search(text) and re.search("test|spec", text))
    return bool(contract.changes_tests) or any(orders)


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
