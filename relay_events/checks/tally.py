"""How many tests ran, read from the closing lines of well-known test runners."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Tally(NamedTuple):
    collected: int
    skipped: int


_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_COUNT = re.compile(r"(\d{1,9}) ([a-z]+)")
_RAN = {"passed", "failed", "xfailed", "xpassed", "passing", "failing"}
_SKIPPED = {"skipped", "todo", "ignored", "pending"}

# Lines that list outcomes, as in "3 passed, 1 skipped".
_LISTS = re.compile(
    r"(?:=+ )?(?:no tests ran|(?:\d+ [a-z ]+, )*\d+ (?:x?passed|x?failed|skipped|deselected|warnings?|errors?)"
    r"(?:, \d+ [a-z ]+)*) in [\d.]+ ?s.*"  # pytest
    r"|Tests:? +(?:\d+ [a-z]+.*|no tests)|No tests found, exiting.*|No test files found.*"  # jest, vitest
    r"|\d+ passing \(\w+\)|\d+ (?:pending|failing)|Error: No test files found.*"  # mocha
    r"|test result: .*"  # cargo
    r"|(?:\[\w+\] )?No tests (?:to run\.|executed!)|\[INFO\] Tests are skipped\."  # Maven, PHPUnit
    r"|\?\s+\S+\s+\[no test files\]|ok\s.*\[no tests to run\]"  # go
)
# Lines that give a total, the skipped, or both.
_TOTALS = [
    re.compile(pattern)
    for pattern in (
        r"Ran (?P<all>\d+) tests? in [\d.]+s",  # unittest
        r"(?:OK|FAILED|NO TESTS RAN) \(.*skipped=(?P<skipped>\d+).*\)",
        r"[#ℹ] tests (?P<all>\d+)",  # node --test
        r"[#ℹ] (?:skipped|todo) (?P<skipped>\d+)",
        r"(?:\[\w+\] )?Tests run: (?P<all>\d+), Failures: \d+, Errors: \d+, Skipped: (?P<skipped>\d+)(?:, Flakes.*)?",
        r"(?P<all>\d+) examples?, \d+ failures?(?:, (?P<skipped>\d+) pending)?.*",  # RSpec
        r"(?P<all>\d+) (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, (?P<skipped>\d+) skips",  # minitest
        r"OK \((?P<all>\d+) tests?, \d+ assertions?\)",  # PHPUnit
        r"Tests: (?P<all>\d+), Assertions: \d+(?:.*Skipped: (?P<skipped>\d+))?.*",
    )
]
_GO_TEST = re.compile(r"--- (PASS|FAIL|SKIP): [^/\s]+ \(.*")
_GO_PACKAGE = re.compile(r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run).*")


def tally(output: str) -> Tally | None:
    """The sum over every runner that speaks in the output, or None if the number cannot be told."""
    lines = [line.strip() for line in _COLOUR.sub("", output).splitlines() if len(line) < 300]
    if any(map(_GO_PACKAGE.fullmatch, lines)) and not any(map(_GO_TEST.fullmatch, lines)):
        return None  # without -v, go says that tests ran but not how many
    found = [each for line in lines for each in _read(line)]
    if not found:
        return None
    return Tally(sum(each.collected for each in found), sum(each.skipped for each in found))


def _read(line: str) -> Iterator[Tally]:
    if _LISTS.fullmatch(line):
        counts = [(int(number), word) for number, word in _COUNT.findall(line)]
        skipped = sum(number for number, word in counts if word in _SKIPPED)
        yield Tally(skipped + sum(number for number, word in counts if word in _RAN), skipped)
    elif go := _GO_TEST.fullmatch(line):
        yield Tally(1, int(go[1] == "SKIP"))
    for pattern in _TOTALS:
        if match := pattern.fullmatch(line):
            groups = match.groupdict()
            yield Tally(int(groups.get("all") or 0), int(groups.get("skipped") or 0))
