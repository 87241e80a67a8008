"""Runs the claim checks on trees written as {path: text}."""

from relay_events.aggregates.terms import Claims, Contract
from relay_events.checks.claims.check import check_claims
from relay_events.diff import FileChange

BEHAVIOUR = Contract()


def findings(before, after, contract=BEHAVIOUR, **claims):
    """`after` lists only what changes; None deletes a file."""
    changes, search = changes_and_search(before, after)
    return check_claims(changes, Claims(**claims), contract, search)


def codes(before, after, contract=BEHAVIOUR, **claims):
    return [finding.code for finding in findings(before, after, contract, **claims)]


def changes_and_search(before, after):
    """What git gives the checks: the changed files, and a way to find those of the new tree that hold a word."""
    old, new = encoded(before), encoded(before | after)

    def search(word):
        return [(path, content) for path, content in new.items() if word.encode() in content]

    return [FileChange(path, old.get(path), new.get(path)) for path in after], search


def encoded(tree):
    return {path: text.encode() if isinstance(text, str) else text for path, text in tree.items() if text is not None}
