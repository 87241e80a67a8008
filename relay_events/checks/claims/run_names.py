"""Ties the name that a runner gives a test to the test in the source."""

import re
from pathlib import PurePosixPath

from relay_events.checks.claims.cases import Case
from relay_events.checks.claims.source import WORD

_PARAMETERS = re.compile(
    r"(?:(?<=\w)\[.*\]|(?<=\w)\([^()]*\)(?:\[.*)?| with data set .*|::case_\d+\w*| [(\[]\w+=.*)$|(?<=::)(Test\w*)/.*"
)
_SCRIPT_FILE = re.compile(r"[\w./@-]+\.[cm]?[jt]sx?(?=::| > )")


def family(name: str) -> str:
    """The name without its parameters: `test_total` for `test_total[3]`, `TestTotal` for `TestTotal/empty`."""
    return _PARAMETERS.sub(lambda found: found[1] or "", name, count=1)


def leaf(name: str) -> str:
    return re.split(r"::| [>›] ", family(name))[-1]


def is_run_of(name: str, case: Case) -> bool:
    """Whether the name ends in the test's own, and nothing in it points to another file or class."""
    plain = next((each for each in (name, family(name)) if each.endswith(case.name)), None)
    if plain is None or re.search(r"\w$", owner := plain.removesuffix(case.name)):
        return False
    path, words = PurePosixPath(case.path), set(WORD.findall(owner))
    if not words:
        return True
    if path.suffix == ".py":
        in_class = not case.group or case.group in words or bool(re.search(r"Mixin|Base", case.group))
        return in_class and set(WORD.findall(path.stem)) <= words
    if path.suffix in (".java", ".php"):
        return case.group in words
    if file := _SCRIPT_FILE.match(owner):
        return case.path.endswith(file[0]) or file[0].endswith(case.path)
    return True


def is_file_of(name: str, path: str) -> bool:
    """Whether the name is that of a whole file or package, as runners give it when one does not load."""
    module = PurePosixPath(path).with_suffix("")
    whole = name.replace("unittest.loader._FailedTest::", "").removesuffix("::Test suite failed to run")
    owner, _, last = whole.rpartition("::")
    if path.endswith(".py") and last == module.name and last in WORD.findall(owner):
        return False  # A test that is named like its file.
    forms = (path, PurePosixPath(path).name, str(module).replace("/", "."), module.name)
    is_package = path.endswith(".go") and "::" not in name and name.endswith(module.parent.name)
    return is_package or any(whole == form or whole.endswith((f"/{form}", f".{form}", f"::{form}")) for form in forms)
