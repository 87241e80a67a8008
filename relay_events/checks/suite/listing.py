"""Per-test results from what well-known runners print, for commands that write no JUnit report.

Most runners name their failures. Few name their passes unless told to be verbose.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import Path

from relay_events.checks.suite.results import Outcome, Result, merged, place_in
from relay_events.checks.suite.tally import plain_lines

_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("PASSED", "XPASS", "PASS", "ok", "RERUN"), "passed"),
    **dict.fromkeys(("FAILED", "ERROR", "FAIL", "not ok"), "failed"),
}
_PYTEST_WORD = r"(?P<word>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)"
_PYTEST_WORD_FIRST = re.compile(
    rf"(?:\[gw\d+\] \[ *\d+%\] )?{_PYTEST_WORD} (?P<name>\S+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - .*)?"
)
_PYTEST_NAME_FIRST = re.compile(rf"(?P<name>\S+\.\w+::[^\s\[]+(?:\[.*\])?) {_PYTEST_WORD}(?: .*)?")
_UNITTEST = re.compile(r"(?:(?P<summary>FAIL|ERROR): )?(?P<test>\w+) \((?P<owner>[\w.]+)\)(?P<rest>.*)")
_UNITTEST_END = re.compile(r".* \.\.\. (ok|FAIL|ERROR|skipped|expected failure).*")
_GO_TEST = re.compile(r"\s*--- (PASS|FAIL|SKIP): (\S+) \(.*")
_GO_PACKAGE = re.compile(r"(ok|FAIL) *\t(\S+)\s.*")
_CARGO_TARGET = re.compile(r"\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-\w+(?:\.exe)?\)|(Doc-tests \S+))")
_CARGO_TEST = re.compile(r"test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored).*")
_TAP = re.compile(r"\s*(ok|not ok) \d+ (?:- )?(.*?)(?: # (?P<off>(?i:skip|todo)).*| # time=.*)?")
# Runners whose names may repeat, by the line that heads each failure.
_FAILURES = [
    re.compile(pattern)
    for pattern in (
        r" FAIL  (\S.* > .+|\S+(?= \[ ))(?: \[ .*)?",  # vitest
        r"rspec (?:\S+:\d+|'\S+') # (.+)",
        r"\d+\) ([\w\\]+::\w+.*)",  # PHPUnit
        r"(\w[\w:]*#test_[^\[]*?)(?: \[.*\])?:",  # minitest
        r"\[ERROR\]   ([\w$]+\.\w+)[: ].*",  # Maven
    )
]


def listing(output: str, root: Path | None = None) -> tuple[Result, ...]:
    """The tests that the output names. `root` is where they ran."""
    lines = plain_lines(output)
    unique = merged([*_pytest(lines), *_unittest(lines), *_go(lines)])
    headed = [Result(found[1], "failed") for line in lines for each in _FAILURES if (found := each.fullmatch(line))]
    others = [*_cargo(lines), *_tap(lines, root), *_jest(lines), *_mocha(lines), *_node(lines)]
    return tuple(each._replace(name=each.name.replace(f"{root}/", "")) for each in (*unique, *headed, *others))


def _outcome(word: str) -> Outcome:
    return _OUTCOMES.get(word, "skipped")


def _pytest(lines: list[str]) -> Iterator[Result]:
    for line in lines:
        if found := _PYTEST_WORD_FIRST.fullmatch(line) or _PYTEST_NAME_FIRST.fullmatch(line):
            yield Result(found["name"], _outcome(found["word"]), retried=found["word"] == "RERUN")


def _unittest(lines: list[str]) -> Iterator[Result]:
    """A test's line may be broken by its docstring, or by what it prints."""
    running = None
    for line in lines:
        if found := _UNITTEST.fullmatch(line):
            running = f"{found['owner'].removesuffix('.' + found['test'])}::{found['test']}"
        if running and found and found["summary"]:
            yield Result(running + found["rest"], "failed")
            running = None
        elif running and (ended := _UNITTEST_END.fullmatch(line) or re.fullmatch("(ok|FAIL|ERROR)", line)):
            yield Result(running, _outcome(ended[1]))
            running = None


def _go(lines: list[str]) -> Iterator[Result]:
    """Go names the package after its tests. A package that names no test stands for all of them."""
    tests: list[tuple[str, str]] = []
    for line in lines:
        if test := _GO_TEST.fullmatch(line):
            tests.append((test[2], test[1]))
        elif package := _GO_PACKAGE.fullmatch(line):
            yield from (Result(f"{package[2]}::{name}", _outcome(word)) for name, word in tests)
            unexplained = package[1] == "FAIL" and all(word != "FAIL" for _, word in tests)
            if unexplained or not (tests or "no tests to run" in line):
                yield Result(package[2], _outcome(package[1]))
            tests = []


def _cargo(lines: list[str]) -> Iterator[Result]:
    target = ""
    for line in lines:
        if running := _CARGO_TARGET.fullmatch(line):
            target = f"{running[3] or running[2]}::"
        elif test := _CARGO_TEST.fullmatch(line):
            yield Result(target + test[1], _outcome(test[2]))


def _tap(lines: list[str], root: Path | None) -> Iterator[Result]:
    for index, line in enumerate(lines):
        if test := _TAP.fullmatch(line):
            details = " ".join(takewhile(lambda each: each.strip() != "...", lines[index + 1 : index + 6]))
            outcome = "skipped" if test["off"] else _outcome(test[1])
            yield Result(test[2], outcome, place_in(details, root) if outcome == "failed" else "")


def _jest(lines: list[str]) -> Iterator[Result]:
    """A long run repeats its failures in a summary."""
    file = None
    for line in lines:
        if heading := re.fullmatch(r" ?(PASS|FAIL) +(?:\S+ +)??(\S+\.\w+)(?: \(.*\))?", line):
            file = heading[2] if heading[1] == "FAIL" else None
        elif line == "Summary of all failing tests":
            return
        elif file and line.startswith("  ● ") and line != "  ● Console":
            yield Result(f"{file}::{line[4:]}", "failed")


def _mocha(lines: list[str]) -> Iterator[Result]:
    """After "2 failing", each failure's titles stand on lines of their own, and the last ends in a colon."""
    closing, titles = False, None
    for line in lines:
        closing = closing or bool(re.fullmatch(r"  \d+ failing", line))
        if closing and (first := re.fullmatch(r"  \d+\) (.*)", line)):
            titles = [first[1]]
        elif titles and line:
            titles.append(line.strip())
        if titles and titles[-1].endswith(":"):
            yield Result(" ".join(titles)[:-1], "failed")
            titles = None


def _node(lines: list[str]) -> Iterator[Result]:
    """The spec reporter ends with each failure under its place."""
    closing = lines[lines.index("✖ failing tests:") + 1 :] if "✖ failing tests:" in lines else []
    for above, line in pairwise(closing):
        place, test = re.fullmatch(r"test at (.+:\d+):\d+", above), re.fullmatch(r"✖ (.*) \([\d.]+ms\)", line)
        if place and test:
            yield Result(test[1], "failed", place[1])
