"""Rewrites a shell line and its environment, so that what named the person's checkout names the worktree."""

import hashlib
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from relay_events.git.program import Git
from relay_events.git.repo import Repo
from relay_events.runner.services import Machine
from relay_events.runner.worktrees.redirect import environments
from relay_events.runner.worktrees.redirect.paths import PathMap, located, spelt
from relay_events.sandbox.environment import inherited
from relay_events.sandbox.layout import in_system
from relay_events.sandbox.toolchains import leads_to_tools
from relay_events.settings import Settings

STARTUP = Path(__file__).resolve().with_name("startup")
"""First on PYTHONPATH, for the interpreters that Relay cannot find beforehand."""
_SEARCH_PATH = re.compile(r"\w*PATH|PERL5?LIB|RUBYLIB")
_SETS_PYTHONPATH = re.compile(r"(?<![\w$])(?<!\$\{)PYTHONPATH=(?=[^\s;])")
_LEFT_ALONE = ("HOME", "PWD", "OLDPWD", "TMPDIR", "SHELL", "_")


def path_map(repo: Repo, machine: Machine, worktree: Path) -> PathMap:
    return PathMap((machine.checkout, repo.main_root), worktree)


def stand_ins_of(machine: Machine, worktree: Path) -> Path:
    """The folder of a worktree's stand-in environments. It lies outside, where no linter or test runner looks."""
    return machine.folder.resolve() / "setups" / f"{worktree.name}.environments"


class Redirect:
    """Moves tracked paths to the worktree, borrows installed packages, and leaves other ignored files alone."""

    def __init__(self, repo: Repo, machine: Machine, settings: Settings, worktree: Path) -> None:
        self._checks, self.paths = settings.checks, path_map(repo, machine, worktree)
        self.stand_ins = stand_ins_of(machine, worktree)
        self._borrowed: dict[Path, Path] = {}
        self._readable, self._has_image = {STARTUP}, machine.sandbox.has_image
        checks = self._checks
        named = (checks.setup, checks.build, checks.lint, checks.test, checks.quick, checks.heavy, checks.preview)
        self._lines = [line for line in (*named, checks.facts) if line]

    @property
    def readable(self) -> tuple[Path, ...]:
        """What the lines and variables that were redirected so far need to see of the person's files."""
        own = (path for path in self._readable if not (self._has_image and in_system(path)))
        return tuple(sorted(filter(os.path.exists, own)))

    def environment(self) -> dict[str, str]:
        """The variables that must differ from Relay's own. Also borrows the environments that the settings name."""
        own, changed = inherited(model_keys=False), dict[str, str]()
        for line in self._lines:
            self.line(line)
        for name, value in own.items():
            if self._has_image and leads_to_tools(name, value):
                continue
            if _SEARCH_PATH.fullmatch(name):
                changed[name] = os.pathsep.join(map(self._search_entry, value.split(os.pathsep)))
            elif "/" in value and name not in _LEFT_ALONE:
                changed[name] = self.paths.replace(value, self.path)
        if not self._has_image:
            changed["PYTHONPATH"] = os.pathsep.join(filter(None, (str(STARTUP), changed.get("PYTHONPATH"))))
        changed["RELAY_REDIRECT"] = "\n".join(map(str, (self.paths.worktree, *self.paths.checkouts)))
        return {name: value for name, value in changed.items() if value != own.get(name)}

    def line(self, line: str) -> str:
        """Rewrite a line. Only one from the settings, which a person wrote, gets to see the files that it names."""
        trusted = line in self._lines

        def change(path: Path) -> Path:
            new = self.path(path, borrow=trusted)
            if trusted and new == path and self.paths.checkout_of(path):
                self._readable.add(path)
            return new

        line = self.paths.replace(line, change, shell=True)
        return _SETS_PYTHONPATH.sub(lambda found: f"{found[0]}{spelt(str(STARTUP), line, found.start())}:", line)

    def path(self, path: Path, *, borrow: bool = True) -> Path:
        if environment := self.paths.environment_of(path):
            if borrow and environment not in self._borrowed:
                self._borrowed[environment] = self._borrow(environment)
            return self._borrowed.get(environment, environment) / path.relative_to(environment)
        root = self.paths.checkout_of(path)
        return self.paths.moved(path) if root and (root == path or _is_tracked(root, path)) else path

    def _search_entry(self, entry: str) -> str:
        """Move a search path's entry, even an ignored folder: it holds what was built from the checkout's code."""
        if not os.path.isabs(entry):
            return entry
        path = located(entry)
        if self.paths.environment_of(path):
            new = self.path(path)
        elif self.paths.is_code(path):
            new = self.paths.moved(path) if os.path.isdir(path) else self.path(path)
        else:
            new = self._relinked(path)
        return entry if new == path else str(new)

    def _borrow(self, environment: Path) -> Path:
        own = self.paths.moved(environment)
        if own.is_relative_to(self.paths.worktree) and own.is_dir():
            if own.is_symlink():
                self._readable.add(environment)
            return own
        if environment.is_relative_to(self.stand_ins):
            return environment
        self._readable.add(environment)
        if not (environment / "pyvenv.cfg").is_file():
            return self._relinked(environment)
        self._readable.update(environments.interpreter_of(environment), environments.egg_infos(environment))
        # A set-up may install into it, which must reach neither the person nor another worktree.
        if not (self._checks.setup or environments.leads_to_code(environment, self.paths)):
            return environment
        environments.stand_in_venv(environment, target := self._stand_in(environment), self.paths)
        return target

    def _relinked(self, folder: Path) -> Path:
        if not (links := environments.links_to_code(folder, self.paths)):
            return folder
        environments.stand_in_folder(folder, target := self._stand_in(folder), links)
        self._readable.add(folder)
        return target

    def _stand_in(self, folder: Path) -> Path:
        return self.stand_ins / hashlib.sha256(os.fsencode(folder)).hexdigest()[:8] / folder.name


def builders_view(redirect: Redirect, command: Sequence[str]) -> tuple[dict[str, str], tuple[Path, ...]]:
    """Return the variables, and the files to show, with which a builder's own runs use its own code.

    An agent that is itself a program in the checkout gets none, since they would lead it to the lane's copy of itself.
    """
    words = (shutil.which(word) or word for word in command)
    if any(os.path.isabs(word) and redirect.paths.is_code(located(word)) for word in words):
        return {}, ()
    return redirect.environment(), (*redirect.readable, redirect.stand_ins)


def _is_tracked(checkout: Path, path: Path) -> bool:
    return Git(checkout).attempt("cat-file", "-e", f"HEAD:{path.relative_to(checkout)}").returncode == 0
