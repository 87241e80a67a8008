"""Per-test results from JUnit XML. Code under test writes these files, so they are streamed and never trusted."""

import re
from collections import Counter
from pathlib import Path
from xml.parsers import expat

from relay_events.errors import RelayError

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 100
FURTHER_FAILURE = " (failure "
_WORST_LAST = ("skipped", "passed", "failed")
# Some runners name a test after its file's absolute path, which differs from one worktree to the next.
_FOLDERS = re.compile(r"(?<![\w./])/(?:[^/\[\]]{1,255}/){1,40}(?=[^/\s]{1,255}\.\w)")


class BadReport(RelayError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__("bad_report", f"The test report {name} {cause}. Make the test command write plain JUnit XML.")


def read_reports(folder: Path) -> dict[str, str] | None:
    """Each test's result (passed, failed or skipped) in the order reported, or None if there is no report."""
    reader = _Reader()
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
    return reader.tests if reader.saw_report else None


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
    def __init__(self) -> None:
        self.tests: dict[str, str] = {}
        self.saw_report = False
        self._failures = Counter[str]()
        self._open: list[tuple[str, dict[str, str]]] = []
        self._marks: set[str] = set()

    def read(self, path: Path) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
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
            self._marks = {_plain(attributes.get("status", ""))}
        elif parent == "testcase":
            self._marks.add("todo" if (tag, attributes.get("type")) == ("skipped", "todo") else tag)
        elif parent == "testsuite" and tag in ("error", "failure"):
            self._record(self._suites(), "failed")
        self._open.append((tag, attributes))

    def _end(self, _: str) -> None:
        tag, attributes = self._open.pop()
        if tag != "testcase":
            return
        group = [attributes.get("classname", "")]
        if group[0] in ("", "test"):  # node --test gives every test the class "test"
            group = [attributes.get("file", ""), *(name for name in self._suites() if name != "pytest")]
        self._record([*group, attributes.get("name", "")], _result(self._marks))

    def _suites(self) -> list[str]:
        return [attributes.get("name", "") for tag, attributes in self._open if tag == "testsuite"]

    def _record(self, parts: list[str], result: str) -> None:
        test = "::".join(_FOLDERS.sub("", part) for part in parts if part) or "(unnamed)"
        self._failures[test] += result == "failed"
        if result == "failed" and self._failures[test] > 1:
            # Node names no file, so tests can share a name, and one's old failure must not excuse the other's new one.
            test += f"{FURTHER_FAILURE}{self._failures[test]})"
        self.tests[test] = max(result, self.tests.get(test, result), key=_WORST_LAST.index)


def _plain(name: str) -> str:
    """A failure must count however a runner spells it: `Failure`, `ns:failure`, `status="FAILED"`."""
    return name.rpartition(":")[2].strip().lower()


def _result(marks: set[str]) -> str:
    if marks & {"failure", "error", "failed"} and "todo" not in marks:
        return "failed"
    return "skipped" if marks & {"skipped", "todo", "disabled", "notrun"} else "passed"


def _refuse_entity(*_: object) -> None:
    raise ValueError("it declares entities")
