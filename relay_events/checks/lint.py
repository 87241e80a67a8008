"""Tells a linter's new findings from those that the base has too, whatever the linter."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from relay_events.checks.suite.run import SuiteRun
from relay_events.checks.suite.tally import plain_lines

_PATH = re.compile(r"[^\s:(),'\"\[\]]+")
_UNDER_A_FILE = re.compile(r"\s*(?:(?:line |L)?\d+:\d+|\^-.*SC\d+)|[+-](?![+-]{2})")
_FAILED_HOOK = re.compile(r".*\.{3}Failed")
_PROGRESS = re.compile(r"\s*(?:[>$+] |make\b|Checking |Compiling |Linting |\[INFO\]|\d*\s*[|│])")


class LintFinding(NamedTuple):
    """What was said of a file, without numbers: lines move."""

    path: str
    words: str


def new_complaints(run: SuiteRun, before: SuiteRun, files: Collection[str], renames: Mapping[str, str]) -> list[str]:
    """The lines of the run's findings that the base lacks. `files` are those of both trees."""
    old = Counter(each._replace(path=renames.get(each.path, each.path)) for each, _ in complaints(before, files))
    now = complaints(run, files)
    more = Counter(complaint for complaint, _ in now) - old
    return [line for complaint, line in now if complaint in more]


def complaints(run: SuiteRun, files: Collection[str]) -> list[tuple[LintFinding, str]]:
    """Each line that names a file, stands under one's name with a position, or says that a hook failed."""
    by_name = {file.rpartition("/")[2] for file in files}
    found, heading, message = [], "", ""
    for line in plain_lines(run.output.replace(f"{run.root}/", "")):
        spelt = next((word for word in _PATH.findall(line) if _is_file(word, files, by_name)), None)
        if _PROGRESS.match(line) and not (heading and line.startswith("+")):
            continue
        if spelt:
            heading = re.sub(r"^(?:\./|[ab]/(?=.*\.))", "", spelt) if spelt not in files else spelt
            said = f"{message} {line.strip()}" if re.match(r"\s*(?:-->|╭|┌)", line) else line.strip()
            found.append((LintFinding(heading, _without_numbers(said.replace(spelt, ""))), said))
        elif _FAILED_HOOK.fullmatch(line):
            found.append((LintFinding("", line.partition("...")[0]), line))
        elif heading and _UNDER_A_FILE.match(line):
            found.append((LintFinding(heading, _without_numbers(line)), f"{heading}: {line.strip()}"))
        message = line.strip() or message
    return found


def _is_file(word: str, files: Collection[str], names: set[str]) -> bool:
    """A linter that runs in a subfolder gives paths from there."""
    return word in files or ("." in word and word.rpartition("/")[2] in names)


def _without_numbers(text: str) -> str:
    return " ".join(re.sub(r"(?<![A-Za-z\d])\d+", "", text).split())
