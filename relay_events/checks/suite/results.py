"""The result of one test, from a report or from a runner's output."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

Outcome = Literal["skipped", "passed", "failed"]
_WORST_LAST: tuple[Outcome, ...] = ("skipped", "passed", "failed")


class Result(NamedTuple):
    """How one test ended. Names can repeat within a run."""

    name: str
    outcome: Outcome
    place: str = ""
    """`file:line` of a failure, where its text gives one. It tells apart tests that share a name."""
    retried: bool = False
    """The runner itself tried it more than once."""


def merged(results: Iterable[Result]) -> list[Result]:
    """One result for each name, the worst. For runners whose names are unique, but who may report a test twice."""
    by_name: dict[str, Result] = {}
    for result in results:
        earlier = by_name.get(result.name, result)
        worst = max(earlier, result, key=lambda each: _WORST_LAST.index(each.outcome))
        by_name[result.name] = worst._replace(retried=earlier.retried or result.retried)
    return list(by_name.values())


def place_in(text: str, root: Path | None) -> str:
    """The outermost line of the project's own that a stack trace names, from the folder where the tests ran."""
    frames = re.findall(rf"{re.escape(str(root))}/(?!(?:\S*/)?node_modules/)([^\s:)]+:\d+)", text) if root else []
    return str(frames[-1]) if frames else ""
