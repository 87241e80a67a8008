"""What `relay init` can see of a repository. It reads files and PATH, and starts no program but git."""

import json
import shutil
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from relay_events.git.repo import Repo
from relay_events.text import decode

LARGEST_FILE = 5_000_000
_ENV_FILES = (".env", ".env.local", ".env.test*", ".env.dev*")
_AUTOMATION = (
    *(".github/workflows/*", ".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml", "Makefile", "justfile"),
    *("tox.ini", "noxfile.py", ".pre-commit-config.yaml", "lefthook.yml", "pre-commit", "pre-push"),
)
_SPEC_FOLDERS = ("docs/specs", "docs/spec", "docs/adr", "docs/decisions", "docs/requirements", "specs", "spec")


@dataclass(frozen=True)
class Recipe:
    """How to test a project in a fresh worktree, where only that folder and the tools' caches can be written."""

    name: str
    test: str
    setup: str | None = None
    advice: str | None = None
    copied: tuple[str, ...] = ()
    names_tests: bool = False
    """Whether it prints each test's result, and so needs no JUnit report."""


class RepoFacts:
    def __init__(self, repo: Repo) -> None:
        self.repo, self.root = repo, repo.root

    @cached_property
    def files(self) -> set[str]:
        """Those that git does not ignore."""
        return set(self.repo.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard"))

    @cached_property
    def ignored(self) -> list[str]:
        """Those that lie beside files which git does not ignore."""
        found = self.repo.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path for path in found if not path.endswith("/")]

    @cached_property
    def automation(self) -> str:
        """The text of the project's CI settings, task runners and hooks."""
        return "\n".join(map(self.text, self.matching(*_AUTOMATION)))

    @property
    def environments(self) -> list[Path]:
        """The checkout's own virtual environments."""
        return [self.root / name for name in (".venv", "venv", "env") if (self.root / name / "bin/python").exists()]

    def has(self, *paths: str) -> bool:
        return not self.files.isdisjoint(paths)

    def matching(self, *patterns: str) -> list[str]:
        return sorted(path for path in self.files if any(map(PurePosixPath(path).match, patterns)))

    def content(self, path: str) -> bytes | None:
        file = self.root / path
        try:
            return file.read_bytes() if file.is_file() and file.stat().st_size <= LARGEST_FILE else None
        except OSError:
            return None

    def text(self, path: str) -> str:
        """Empty for a file that is missing or unreadable."""
        try:
            return decode(self.content(path) or b"")
        except UnicodeError:
            return ""

    def table(self, path: str, *keys: str) -> dict[str, Any]:
        """The table under these keys of a TOML or JSON file. Empty if there is none, or the file does not parse."""
        try:
            found: Any = (tomllib.loads if path.endswith(".toml") else json.loads)(self.text(path))
            for key in keys:
                found = found[key]
        except (ValueError, KeyError, TypeError):
            return {}
        return found if isinstance(found, dict) else {}

    def on_path(self, program: str) -> bool:
        return shutil.which(program) is not None

    def base(self) -> str | None:
        """The local twin of the remote's HEAD, else the current branch, else a usual name."""
        remote = self.repo.git.ask("symbolic-ref", "-q", "refs/remotes/origin/HEAD") or ""
        if self.repo.resolve(f"refs/heads/{(name := remote.removeprefix('refs/remotes/origin/'))}"):
            return name
        if current := self.repo.git.ask("symbolic-ref", "-q", "HEAD"):
            return current.removeprefix("refs/heads/")
        return next((name for name in ("main", "master") if self.repo.resolve(f"refs/heads/{name}")), None)

    def env_files(self) -> list[str]:
        """Ignored ones for development. One for production is never offered to an agent."""
        files = (path for path in self.ignored if "prod" not in path.lower())
        return [path for path in files if any(map(PurePosixPath(path).match, _ENV_FILES))]

    def specs(self) -> list[str]:
        """Only prose: a folder named spec often holds tests."""
        prose = self.matching("*.md", "*.rst", "*.adoc")
        found = ((folder, path) for folder in _SPEC_FOLDERS for path in prose if path.startswith(f"{folder}/"))
        patterns = [f"{folder}/**/*{PurePosixPath(path).suffix}" for folder, path in found]
        return [*dict.fromkeys(patterns), *(path for path in prose if path.lower() in ("spec.md", "docs/spec.md"))]
