"""Per-test results from JUnit XML. Code under test writes these files, so they are streamed and never trusted."""

import re
from pathlib import Path
from xml.parsers import expat

from relay_events.checks.suite.results import Outcome, Result, merged, place_in
from relay_events.errors import RelayError

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 100
LONGEST_TRACE = 20_000
_RETRIED = {"flakyfailure", "flakyerror", "rerun", "flaky"}
# Some runners name a test after its file's absolute path, which differs from one worktree to the next.
_FOLDERS = re.compile(r"(?<![\w./])/(?:[^/\[\]]{1,255}/){1,40}(?=[^/\s]{1,255}\.\w)")


class BadReport(RelayError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__("bad_report", f"The test report {name} {cause}. Make the test command write plain JUnit XML.")


def read_reports(folder: Path, root: Path | None = None) -> tuple[Result, ...] | None:
    """Each test's result in the order reported, or None if there is no report. `root` is where the tests ran."""
    reader = _Reader(root)
    room = MAX_BYTES
    for path in _xml_files(folder):
        name = str(path.relative_to(folder))
        try:
            room -= path.stat().st_size
            if room < 0:
                raise BadReport(name, f"takes the reports past {MAX_BYTES // 2**20} MB")
            reader.read(path)
        except OSError as error:
            raise BadReport(name, f"cannot be read ({error.strerror})") from error
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise BadReport(name, f"is not usable XML ({error})") from error
    return tuple(reader.results) if reader.saw_report else None


def _xml_files(folder: Path) -> list[Path]:
    if folder.is_symlink():
        raise BadReport(folder.name, "is a symbolic link")
    files = []
    for path in sorted(folder.rglob("*")):
        name, is_xml = str(path.relative_to(folder)), path.suffix.lower() == ".xml"
        if path.is_symlink() and (is_xml or path.is_dir()):
            raise BadReport(name, "is a symbolic link")
        if is_xml and not path.is_dir():
            if not path.is_file():
                raise BadReport(name, "is not a regular file")
            files.append(path)
    return files


class _Reader:
    def __init__(self, root: Path | None) -> None:
        self.results: list[Result] = []
        self.saw_report = False
        self._root = root
        self._trace = ""
        self._suite_starts: list[int] = []
        self._open: list[tuple[str, dict[str, str]]] = []
        self._marks: set[str] = set()

    def read(self, path: Path) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.EntityDeclHandler = _refuse_entity
        with path.open("rb") as file:
            # Large chunks: expat scans an unfinished token again with each one.
            chunk = file.read(2**23).lstrip()
            while chunk:
                parser.Parse(chunk, False)
                chunk = file.read(2**23)
        parser.Parse(b"", True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) >= MAX_DEPTH:
            raise ValueError("nested too deeply")
        tag = _plain(tag)
        parent = self._open[-1][0] if self._open else None
        self.saw_report |= tag in ("testsuites", "testsuite", "testcase")
        if tag == "testcase":
            self._marks = {_plain(attributes.get("status", "")), "flaky" if attributes.get("flaky") == "true" else ""}
            self._trace = ""
        elif tag == "testsuite":
            self._suite_starts.append(len(self.results))
        elif parent == "testcase":
            self._marks.add("todo" if (tag, attributes.get("type")) == ("skipped", "todo") else tag)
        elif parent == "testsuite" and tag in ("error", "failure"):
            self.results.append(Result(_name(self._suites()), "failed"))
        self._open.append((tag, attributes))

    def _text(self, text: str) -> None:
        if self._open and self._open[-1][0] in ("failure", "error") and len(self._trace) < LONGEST_TRACE:
            self._trace += text[:LONGEST_TRACE]

    def _end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        if tag == "testcase":
            group = [attributes.get("classname", "")]
            if group[0] in ("", "test"):  # node --test gives every test the class "test"
                group = [attributes.get("file", ""), *(name for name in self._suites() if name != "pytest")]
            name, place = _name([*group, attributes.get("name", "")]), place_in(self._trace, self._root)
            self.results.append(Result(name, _outcome(self._marks), place, bool(self._marks & _RETRIED)))
        elif tag == "testsuite":
            start = self._suite_starts.pop()
            if attributes.get("name") == "pytest":  # It reports a test again for a failed teardown or a rerun.
                self.results[start:] = merged(self.results[start:])

    def _suites(self) -> list[str]:
        return [attributes.get("name", "") for tag, attributes in self._open if tag == "testsuite"]


def _name(parts: list[str]) -> str:
    return "::".join(_FOLDERS.sub("", part) for part in parts if part) or "(unnamed)"


def _plain(name: str) -> str:
    """A failure must count however a runner spells it: `Failure`, `ns:failure`, `status="FAILED"`."""
    return name.rpartition(":")[2].strip().lower()


def _outcome(marks: set[str]) -> Outcome:
    if marks & {"failure", "error", "failed"} and "todo" not in marks:
        return "failed"
    return "skipped" if marks & {"skipped", "todo", "disabled", "notrun"} else "passed"


def _refuse_entity(*_: object) -> None:
    raise ValueError("it declares entities")
