"""Takes out of output and diffs what costs tokens and tells an agent nothing."""

import re
from itertools import groupby

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78])")
_PASSES = [
    re.compile(pattern)
    for pattern in (
        r"\S+::(?P<name>\w+)(?:\[.*\])? PASSED\b.*",  # pytest
        r"(?:\[gw\d+\] \[ *\d+%\] )?PASSED \S+::(?P<name>\w+).*",
        r"(?P<name>(?:\S+\.py )?\.+) +\[ *\d+%\]",
        r"(?P<name>\w+) \([\w.]+\) \.\.\. ok",  # unittest
        r"(?:--- PASS:|=== (?:RUN|PAUSE|CONT)) +(?P<name>\w+).*",  # go
        r"ok +\t(?P<name>\S+)\s.*",
        r"test (?:\S+::)?(?P<name>.+) \.\.\. ok",  # cargo
        r"[✓✔√] (?:.* > )?(?P<name>.+?)(?: \(?[\d.]+ ?m?s\)?)?",  # Jest, Vitest, Mocha, node --test
        r"PASS +(?P<name>\S.*)",
        r"ok \d+ (?:- )?(?P<name>[^#]+)(?:# time=.*)?",  # TAP
    )
]
_TAP_DETAILS = re.compile(r"^ *# Subtest: .*\n( *ok \d+ .*\n) *---\n(?: *(?:duration_ms|type): .*\n)+ *\.\.\.\n", re.M)
_LONGEST_LINE = 1000

_LOCK_FILE = re.compile(
    r"diff --git .*/(?:[^/\n]+\.lock(?:file|\.json|\.hcl)?|[^/\n]+-lock\.(?:json|ya?ml)|npm-shrinkwrap\.json|go\.sum"
    r'|go\.work\.sum|Package\.resolved|pylock\.[^/\n]*toml)"?\n'
)
_SHORT_LOCK_DIFF = 1000
_MOST_HOSTS = 20


def without_colours(output: str) -> str:
    """Give output as a terminal would leave it: no escape codes, and of a line that was redrawn only the last state."""
    lines = _ESCAPE.sub("", output).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def without_passes(output: str, diff: str) -> str:
    """Count the lines of passing tests in place of listing them. Those of tests that the diff adds stay."""
    added = "\n".join(re.findall(r"^\+(?!\+\+ ).*", diff, re.MULTILINE))

    def is_dull(line: str) -> bool:
        text = line.strip() if len(line) < _LONGEST_LINE else ""
        found = next(filter(None, (pattern.fullmatch(text) for pattern in _PASSES)), None)
        return found is not None and not ((name := found["name"].strip(". ")) and name in added)

    kept: list[str] = []
    for dull, group in groupby(_TAP_DETAILS.sub(r"\1", output).split("\n"), is_dull):
        lines = list(group)
        kept += [f"[{len(lines)} lines of passing tests]"] if dull and len(lines) > 2 else lines
    return "\n".join(kept)


def without_lock_files(diff: str) -> str:
    """Sum up each long change to a lock file. The hosts stay, since a new source of packages needs a look."""
    return "".join(map(_summed_up, re.split(r"^(?=diff --git )", diff, flags=re.MULTILINE)))


def _summed_up(section: str) -> str:
    if len(section) <= _SHORT_LOCK_DIFF or not (header := _LOCK_FILE.match(section)):
        return section
    added, removed = (re.findall(rf"^{sign}(?!{sign}{sign} ).*", section, re.MULTILINE) for sign in (r"\+", "-"))
    hosts = sorted(set(re.findall(r"://(?:[^/@\s]{1,200}@)?([\w.-]{1,100})", "\n".join(added))))
    more = f" and {len(hosts) - _MOST_HOSTS} more" if len(hosts) > _MOST_HOSTS else ""
    named = f" The added lines name {', '.join(hosts[:_MOST_HOSTS])}{more}." if hosts else ""
    return (
        f"{header[0]}[Relay left out a lock file's changes: {len(added)} lines added, {len(removed)} removed.{named}]\n"
    )
