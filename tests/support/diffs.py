"""Runs the claim checks on trees written as {path: text}."""

from relay_events.aggregates.terms import Claims, Contract
from relay_events.checks.claims.check import check_claims
from relay_events.diff import FileChange

BEHAVIOUR = Contract()


def findings(before, after, contract=BEHAVIOUR, **claims):
    """`after` lists only what changes; None deletes a file."""
    old, new = _encoded(before), _encoded(before | after)
    changes = [FileChange(path, old.get(path), new.get(path)) for path in after]

    def search(word):
        return [(path, content) for path, content in new.items() if word.encode() in content]

    return check_claims(changes, Claims(**claims), contract, search)


def codes(before, after, contract=BEHAVIOUR, **claims):
    return [finding.code for finding in findings(before, after, contract, **claims)]


def _encoded(tree):
    return {path: text.encode() if isinstance(text, str) else text for path, text in tree.items() if text is not None}
