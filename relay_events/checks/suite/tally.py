"""How many tests ran, read from the closing lines of well-known test runners."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    filtered: int = 0
    """Left out by the runner's options, and so not collected."""
    retried: int = 0

    @property
    def collected(self) -> int:
        return self.passed + self.failed + self.skipped


_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_COUNT = re.compile(r"(\d{1,9}) ([a-z]+)")
_MEANS = {
    **dict.fromkeys(("passed", "xpassed", "passing"), "passed"),
    **dict.fromkeys(("failed", "failing", "error", "errors"), "failed"),
    **dict.fromkeys(("skipped", "xfailed", "todo", "ignored", "pending"), "skipped"),
    **dict.fromkeys(("deselected", "filtered"), "filtered"),
    **dict.fromkeys(("rerun", "flaky"), "retried"),
}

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
# Lines that give a total, or the part of one that did not pass.
_TOTALS = [
    re.compile(pattern)
    for pattern in (
        r"Ran (?P<all>\d+) tests? in [\d.]+s",  # unittest
        r"(?:OK|FAILED|NO TESTS RAN) \((?:failures=(?P<failed>\d+),? ?)?(?:errors=(?P<errors>\d+),? ?)?"
        r"(?:skipped=(?P<skipped>\d+),? ?)?(?:expected failures=(?P<expected>\d+))?[^()]*\)",
        r"[#ℹ] tests (?P<all>\d+)",  # node --test
        r"[#ℹ] (?:fail|cancelled) +(?P<failed>\d+)",
        r"[#ℹ] (?:skipped|todo) (?P<skipped>\d+)",
        r"(?:\[\w+\] )?Tests run: (?P<all>\d+), Failures: (?P<failed>\d+), Errors: (?P<errors>\d+), "  # Maven
        r"Skipped: (?P<skipped>\d+)(?:, Flakes: (?P<retried>\d+))?",
        r"(?P<all>\d+) examples?, (?P<failed>\d+) failures?(?:, (?P<skipped>\d+) pending)?.*",  # RSpec
        r"(?P<all>\d+) (?:runs|tests), \d+ assertions, (?P<failed>\d+) failures, (?P<errors>\d+) errors, "  # minitest
        r"(?P<skipped>\d+) skips",
        r"OK \((?P<all>\d+) tests?, \d+ assertions?\)",  # PHPUnit
        r"Tests: (?P<all>\d+), Assertions: \d+(?:, Errors: (?P<errors>\d+))?(?:, Failures: (?P<failed>\d+))?"
        r"(?:.*Skipped: (?P<skipped>\d+))?.*",
    )
]
_GO_TEST = re.compile(r"--- (PASS|FAIL|SKIP): [^/\s]+ \(.*")
_GO_PACKAGE = re.compile(r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run).*")


def plain_lines(output: str) -> list[str]:
    """The lines without their colours. Very long ones are no runner's, and would slow the patterns down."""
    return [line.rstrip() for line in _COLOUR.sub("", output).splitlines() if len(line) < 1000]


def tally(output: str) -> Tally | None:
    """The sum over every runner that speaks in the output, or None if the number cannot be told."""
    lines = [line.strip() for line in plain_lines(output) if len(line) < 300]
    if any(map(_GO_PACKAGE.fullmatch, lines)) and not any(line.startswith("=== RUN") for line in lines):
        return None  # without -v, go says that tests ran but not how many
    found = [each for line in lines for each in _read(line)]
    if not found:
        return None
    return Tally(*(max(0, sum(each[field] for each in found)) for field in Tally._fields))


def _read(line: str) -> Iterator[Counter[str]]:
    if _LISTS.fullmatch(line):
        counts = Counter[str]()
        for number, word in _COUNT.findall(line):
            counts[_MEANS.get(word, "")] += int(number)
        yield counts
    elif go := _GO_TEST.fullmatch(line):
        yield Counter([{"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}[go[1]]])
    for pattern in _TOTALS:
        if match := pattern.fullmatch(line):
            said = Counter({name: int(number) for name, number in match.groupdict("0").items()})
            failed, skipped = said["failed"] + said["errors"], said["skipped"] + said["expected"]
            yield Counter(
                passed=said["all"] - failed - skipped, failed=failed, skipped=skipped, retried=said["retried"]
            )
