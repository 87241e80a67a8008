"""Which functions of some sort a change added, as against kept, moved or renamed."""

from collections import Counter
from collections.abc import Callable, Iterator

from relay_events.checks.claims.functions import Function, functions
from relay_events.checks.claims.parsed_diff import ParsedDiff
from relay_events.checks.claims.source import Source


def newly(work: ParsedDiff, is_so: Callable[[Function], bool]) -> Iterator[tuple[Source, Function]]:
    """Functions of the project's own code that are so now, and were not before."""
    after = [
        (edit.after, function) for edit in work.edits if edit.after.is_own_code for function in functions(edit.after)
    ]
    suspects = [(source, function) for source, function in after if is_so(function)]
    if not suspects:
        return
    before = [function for edit in work.edits for function in functions(edit.before) if is_so(function)]
    kept = Counter((function.owner, function.name) for function in before)
    present = {(function.owner, function.name) for _, function in after}
    vanished = Counter(each.statements for each in before if (each.owner, each.name) not in present)
    for source, function in suspects:
        if kept[function.owner, function.name]:
            kept[function.owner, function.name] -= 1
        elif vanished[function.statements]:
            vanished[function.statements] -= 1
        else:
            yield source, function
