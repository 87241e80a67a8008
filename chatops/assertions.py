"""The few lines of a test run's output that show why it failed."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, takewhile

BEFORE, AFTER, LONGEST_LINE = 3, 9, 240
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ASSERTION = re.compile(
    r"^E {2,}\S|^\s*[\w.]*(Error|Exception|Failure)\b( \[\w+\])?(:|$)|^\s*error(\[\w+\])?: |panicked at |^\s*expect\(|"
    r"^\s*\w+_test\.go:\d+: |^\s*Failed asserting |\b[Ee]xpected\b.{0,200}\b(got|but|received|actual)\b"
)
_END = re.compile(r"^(_{3,} .* _{3,}|={3,}.*|-{10,}.*|⎯{3,}.*|stack backtrace:|failures:|\s+stack: \|-)$")


@lru_cache(maxsize=16)
def failing_lines(output: str, failed: tuple[str, ...] = (), old: tuple[str, ...] = ()) -> list[str]:
    """The first assertion of a test that `failed`, passing over the `old` failures of the base; else the end."""
    lines = _lines(output)
    naming_new, naming_old = _lines_naming(failed, lines), _lines_naming(old, lines)
    heading, unnamed = None, None
    for number, line in enumerate(lines):
        heading = number if number in naming_new else None if number in naming_old else heading
        if _ASSERTION.search(line):
            if heading is not None:
                return _around(lines, number, heading, naming_old)
            unnamed = number if unnamed is None else unnamed
    return last_lines(output) if old or unnamed is None else _around(lines, unnamed, 0, naming_old)


def last_lines(output: str) -> list[str]:
    return _lines(output)[-(BEFORE + 1 + AFTER) :]


def _lines(output: str) -> list[str]:
    lines = (line.rstrip() for line in _COLOURS.sub("", output).splitlines())
    return [line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in lines if line]


def _lines_naming(tests: Sequence[str], lines: list[str]) -> set[int]:
    """Runners print a test's name without the file that a report puts before it, and some break it over lines."""
    names = {r"[\s›>]+".join(map(re.escape, re.split(r"::| [›>] ", test)[-1].split())) for test in tests} - {""}
    ends = list(accumulate(len(line) + 1 for line in lines))
    found = re.finditer(rf"(?<!\w)({'|'.join(names)})(?![\w\[])", "\n".join(lines)) if names else ()
    return {bisect_left(ends, each.end() + 1) for each in found}


def _around(lines: list[str], number: int, heading: int, others: set[int]) -> list[str]:
    def same_failure(n: int) -> bool:
        return n not in others and not _END.match(lines[n])

    before = takewhile(same_failure, range(number - 1, max(number - BEFORE, heading) - 1, -1))
    after = takewhile(same_failure, range(number + 1, min(number + 1 + AFTER, len(lines))))
    return [lines[n] for n in sorted((*before, number, *after))]
