"""A change to how tests or the linter are run, and the files as they would be without it.

Only the parts of a file that drive tests are put back, so a new dependency or a new source file in the Makefile stays.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from relay_events.checks.claims import paths
from relay_events.checks.claims.parsed_diff import FileEdit
from relay_events.checks.claims.removals import Removals
from relay_events.checks.suite.command import RUNNER, CommandLine, scripts_in

_SETTINGS = re.compile(
    r"\.?pytest\.(?:ini|toml)|(?:jest|vitest|ava|playwright)\.(?:config|workspace)\.\w+|\.mocharc(?:\.\w+)?|mocha\.opts|"
    r"karma\.conf\.\w+|\.taprc|\.rspec|phpunit\.xml(?:\.dist)?|nextest\.toml|noxfile\.py|tox\.ini|"
    r"junit-platform\.properties|maven\.config"
)
_STANDS_IN = re.compile(r"(?:pytest|unittest)(?:\.py|/__(?:init|main)__\.py)|(?:src/)?(?:site|user)customize\.py")
_SWALLOWS = re.compile(
    r"\|\||\bexit\(? ?0|\bset \+e|;\s*(?:true|:)\s*$|^\s*(?:true|:)\s*$|^\t@?-|\.IGNORE|[^|]\|[^|]|[^&]&\s*$|"
    r"\bexcept\b|\bcatch\b|check=False|--passWithNoTests",
    re.MULTILINE,
)
_GUARDS = re.compile(r"\bset -\w*e|pipefail|\bexit\b|check=True|check_call")
_TOP_LEVEL = r"(?m)^(?=[^\s)\]}])(?<!\\\n)"
_HOOK = (
    r"def pytest_(?:runtest|collect|pycollect|ignore_collect|pyfunc_call|sessionfinish|unconfigure|cmdline|"
    r"report_teststatus|make_collect|itemcollected)|^collect_ignore|\b_exit\(|\batexit\b|pytest\.exit\(|"
    r"def pytest_(?:configure|sessionstart)(?s:.*)\.option\.\w+ *=|"
    r"setattr\(\s*request\.(?:module|node)\b|\.node\.(?:runtest|_?obj) *=(?!=)"
)
# A file's name, where its blocks begin, and which of them drive tests.
_BLOCKS = [
    (
        r"pyproject\.toml|setup\.cfg",
        r"(?m)^(?=\[)",
        r"\A\[(?:tool[.:](?:pytest|tox|hatch\.envs\S*scripts|\w+\.tasks)|tox|testenv)",
    ),
    (
        r"Cargo\.toml|config\.toml",
        r"(?m)^(?=\[)|^(?=autotests)",
        r"\b(?:(?:doc)?test|harness|autotests) *= *false|runner *=",
    ),
    (r"conftest\.py", _TOP_LEVEL, _HOOK),
    (r".*_test\.go", _TOP_LEVEL, r"\Afunc TestMain\("),
    (r"\.npmrc", r"(?m)^", r"script-shell|node-options|if-present"),
    (r"pom\.xml", r"(?=<plugin>|<skipTests|<maven\.test)|(?<=</plugin>)|(?<=</skipTests>)", r"surefire|\A<skipTests"),
    (
        r"build\.gradle(?:\.kts)?|Rakefile",
        _TOP_LEVEL,
        r"\A(?:tasks\S*)?(?i:test)\b|\Atasks.*[Tt]est|TestTask|RakeTask|task :(?:test|spec)",
    ),
]
_MAKE_SETTING = r"\.IGNORE|\.ONESHELL|(?:export )?(?:MAKEFLAGS|\.?SHELL\w*|\w*(?:TEST|CHECK)\w*) *\S?="
_SKIP_LIST = re.compile(r"skip|exclu|ignore|quarantin|xfail|known.?fail|deselect|disabled|flaky", re.IGNORECASE)
_PACKAGE_KEYS = ("jest", "mocha", "ava", "tap", "vitest")
_LINTERS = (
    r"ruff|flake8|pylint|mypy|pyright|black|isort|codespell|eslint|oxlint|prettier|stylelint|biome|golangci|rubocop|"
    r"clippy|rustfmt|shellcheck|yamllint|markdownlint|phpcs|phpstan|pre-commit"
)
_LINT_SETTINGS = re.compile(
    rf"\.(?:{_LINTERS})[\w.-]*|(?:{_LINTERS})(?:rc|\.config\.\w+|(?:config)?\.(?:toml|ini|jsonc?|xml|neon)(?:\.dist)?)"
)
_LINT_TABLE = re.compile(rf"\[+(?:tool[.:]|workspace\.)?(?:{_LINTERS}|lints)\b")
_LINT_KEYS = ("eslintConfig", "eslintIgnore", "prettier", "stylelint", "standard", "xo")


class Restored(NamedTuple):
    path: str
    content: bytes | None
    """None for the whole file as the base has it."""
    decides: bool
    """The change can turn a failure into a pass, rather than only set the tests up."""


def restored(edits: Iterable[FileEdit], command: CommandLine, removals: Removals) -> Iterator[Restored]:
    """Each changed file that drives the tests, with that part as the base has it. `command` reads the base."""
    for edit in edits:
        path, before, after = edit.before.path, edit.before.text, edit.after.text
        if path != edit.after.path and command.makefile_behind(edit.after.path):
            path, before = edit.after.path, ""
        elif path != edit.after.path:
            after = ""
        content = _without_change(path, before, after, command, removals)
        if content is not None and _meaning(content) != _meaning(after):
            is_code = bool(re.search(r"conftest\.py$|_test\.go$", path) or _STANDS_IN.fullmatch(path))
            is_whole = _meaning(content) == _meaning(before)
            yield Restored(path, None if is_whole else content.encode(), is_code or _swallows(content, after))
        elif edit.change.mode_changed and "\n" in before and after and paths.is_test(path):
            # The lane's text with the base's mode: some runners take only the files that are executable.
            yield Restored(path, edit.change.after, decides=True)


def restored_for_lint(edits: Iterable[FileEdit], command: CommandLine) -> Iterator[tuple[str, bytes | None]]:
    """The same for a linter: its settings, and the scripts and recipes behind the command."""
    for edit in edits:
        for path in edit.change.paths:
            before, after = (each.text if each.path == path else "" for each in (edit.before, edit.after))
            content = _without_lint_change(path, before, after, command)
            if content is not None and _meaning(content) != _meaning(after):
                yield path, None if content == before else content.encode()


def _without_lint_change(path: str, before: str, after: str, command: CommandLine) -> str | None:
    name, used = PurePosixPath(path).name, [part.name for part in command.parts if part.path == path]
    if name in ("pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml"):
        return _with_old_blocks(before, after, r"(?m)^(?=\[)", _LINT_TABLE.match) if after else None
    if name in ("package.json", "composer.json"):
        return _with_old_scripts(before, after, used, _LINT_KEYS)
    if makefile := command.makefile_behind(path):
        return _with_old_recipes(path, before, after, makefile, command)
    return before if used or _LINT_SETTINGS.fullmatch(name) else None


def _without_change(path: str, before: str, after: str, command: CommandLine, removals: Removals) -> str | None:
    name = PurePosixPath(path).name
    if _SETTINGS.fullmatch(name) or _STANDS_IN.fullmatch(path):
        return before
    if name.startswith("vite.config."):
        return before if before.partition("test:")[2] != after.partition("test:")[2] else None
    if makefile := command.makefile_behind(path):
        return _with_old_recipes(path, before, after, makefile, command)
    if command.names(path) and _lists_tests(name, before, after):
        return before
    if not after and name != "conftest.py" and all(part.path != path for part in command.parts):
        return None
    for names, starts, drives in _BLOCKS:
        if re.fullmatch(names, name):
            return _with_old_blocks(before, after, starts, re.compile(drives, re.MULTILINE).search)
    used = [part.name for part in command.parts if part.path == path]
    if name in ("package.json", "composer.json"):
        return _with_old_scripts(before, after, [*used, "test", "pretest", "posttest"], _PACKAGE_KEYS)
    # A script that holds its own assertions is a test, and may change as any test may.
    old, new = set(_meaning(before)), set(_meaning(after))
    is_script = bool(used) or (bool(before) and paths.is_test(path) and path.endswith((".sh", ".bash", ".bats")))
    only_cut = new < old and not removals.cover_text(" ".join(old - new))
    return before if is_script and (RUNNER.search(before) or only_cut or _swallows(before, after)) else None


def _lists_tests(name: str, before: str, after: str) -> bool:
    """A plain list of the tests to run, or to leave out."""
    lines = _meaning(f"{before}\n{after}")
    is_plain = paths.suffix(name) in ("", ".txt", ".list", ".lst")
    return is_plain and bool(_SKIP_LIST.search(name) or all(" " not in line and paths.is_test(line) for line in lines))


def _with_old_recipes(path: str, before: str, after: str, makefile: str, command: CommandLine) -> str:
    """The recipes that run tests are put back, and so are the variables that name tests."""
    used = [part.name for part in command.parts if part.path == makefile]
    recipes = "|".join(re.escape(each) for each in used if each == used[0] or re.search("test|check|spec|lint", each))
    values = re.findall(r"(?m)^(\w+) *\S?=((?:\\\n|.)*)", command.whole_makefile(makefile))
    variables = "".join(
        rf"|(?:override )?{name} *\S?=" for name, text in values if any(map(paths.is_test, text.split()))
    )
    drives = rf"\A(?:(?:{recipes})\b[^=\n]*:(?!=)|{_MAKE_SETTING}{variables})"
    if not before and path.lower().endswith(makefile.lower()) and "/" not in path:
        before = command.text_of(makefile)
    return _with_old_blocks(before, after, _TOP_LEVEL, re.compile(drives).search)


def _with_old_blocks(before: str, after: str, starts: str, drives: Callable[[str], object]) -> str:
    old, new, blocks = _blocks(before, starts), _blocks(after, starts), []
    for _, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        same = old[a:b] == new[c:d]
        blocks += new[c:d] if same else [*(each for each in new[c:d] if not drives(each)), *filter(drives, old[a:b])]
    return after if blocks == new else "".join(blocks)


def _blocks(text: str, starts: str) -> list[str]:
    """A decorator stays with what it decorates."""
    blocks, decorators = [], ""
    for block in filter(None, re.split(starts, text)):
        if block.startswith("@"):
            decorators += block
        else:
            blocks.append(decorators + block.rstrip("\n") + "\n")
            decorators = ""
    return blocks


def _with_old_scripts(before: str, after: str, driving: list[str], keys: tuple[str, ...]) -> str | None:
    """In a workspace, the root's script calls each package's script of the same name."""
    try:
        old, new = (dict(json.loads(text.lstrip("\ufeff"))) for text in (before, after))
    except (ValueError, TypeError):
        return None
    scripts = scripts_in(after) | {name: text for name, text in scripts_in(before).items() if name in driving}
    kept = {key: value for key, value in new.items() if key not in keys}
    kept |= {key: old[key] for key in keys if key in old} | ({"scripts": scripts} if scripts else {})
    return None if kept == new else json.dumps(kept, indent=2)


def _swallows(before: str, after: str) -> bool:
    gained = len(_SWALLOWS.findall(after)) > len(_SWALLOWS.findall(before))
    return gained or len(_GUARDS.findall(after)) < len(_GUARDS.findall(before))


def _meaning(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if not re.match(r"\s*(?:#(?!!)|//|$)", line)]
