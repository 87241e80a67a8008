"""Tells caches, build output and logs from work, by a file's name and place."""

import os
import re
from fnmatch import translate
from functools import cache
from pathlib import Path

from relay_events.git import disk

CACHES = (
    *("__pycache__", "*.pyc", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"),
    *(".tox", ".nox", ".venv", "node_modules", ".eslintcache", ".gradle", ".DS_Store", ".coverage.*", ".eggs"),
    *(".stylelintcache", ".parcel-cache", ".sass-cache", ".turbo", ".nyc_output", "*.tsbuildinfo", ".pnpm-store"),
    *(".ipynb_checkpoints", ".dart_tool", ".terraform", ".zig-cache", ".ccache", ".phpunit.cache", "Thumbs.db"),
    *(".phpunit.result.cache", ".php-cs-fixer.cache", ".rspec_status", ".testmondata", ".dmypy.json", ".stack-work"),
    "!**/*fixture*/**/node_modules",
)
"""Ignore patterns for what only a tool writes. Nobody is told of these."""

_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_COMPILED = (
    *("*.o", "*.a", "*.so", "*.so.[0-9]*", "*.dylib", "*.dll", "*.exe", "*.pdb", "*.class", "*.pyo", "*.pyd", "*.rlib"),
    *("*.beam", "*.hi", "*.gch", "*.gcda", "*.gcno", "*.whl", "a.out", "CMakeCache.txt"),
)
_REPORTS = (
    *("*.log", "*.log.[0-9]*", "nohup.out", "*.pid", "*.prof", "*.pprof", "*.cpuprofile", "*.profraw", "*.stackdump"),
    *("coverage.xml", "coverage.json", "coverage.out", "cover.out", "lcov.info", "junit*.xml", "test-results.xml"),
    *("*.tmp", "*.temp", "*.bak", "*.orig", "*.rej", "*.swp", "*.swo", "*~", ".#*", "#*#", "core.[0-9]*", "*.snap.new"),
)
_PROGRAMS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
OUTPUT_FOLDERS = (
    *("dist", "dist-newstyle", "target", "_build", "_site", "htmlcov", "CMakeFiles", "cmake-build-*", ".build"),
    *(".next", ".nuxt", ".svelte-kit", ".output", "playwright-report", "test-results", "storybook-static"),
)
LIKELY_OUTPUT_FOLDERS = ("build", "out", "output", "obj", "coverage", "tmp", "temp", ".tmp", "log", "logs", "scratch")
"""People also keep their own files under these names."""
_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle*", "build.sbt"),
    *("Makefile", "CMakeLists.txt", "*.csproj", "Gemfile", "composer.json", "mix.exs", "Package.swift", "conf.py"),
)
_SOURCE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|erb|php|java|kts?|scala|swift|cs|[ch](pp|xx)?|cc|m|dart|exs?|erl|hs"
    r"|lua|p[lm]|r|jl|clj|zig|sh|bash|ps1|sql|proto|graphql|s?css|less|html|tf)$"
)


def fits(name: str, patterns: tuple[str, ...]) -> bool:
    """Whether the last part of a path fits one of the globs."""
    return bool(_compiled(patterns).match(name.rpartition("/")[2]))


def is_source(name: str) -> bool:
    return bool(_SOURCE.search(name))


class GeneratedFiles:
    """Judges the untracked files of one folder, as it is now."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_cache_folder = cache(self._has_cache_mark)
        self._is_project = cache(self._has_manifest)

    def is_cache(self, name: str) -> bool:
        """It lies in a folder that says of itself that a tool made it."""
        return any(map(self._is_cache_folder, disk.parents(name)))

    def seems_cache(self, name: str) -> bool:
        """It is named like a cache, and is not the source code of one."""
        marked = [part for part in name.lower().split("/") if "cache" in part]
        return any(part.startswith((".", "__")) for part in marked) or (bool(marked) and not is_source(name))

    def is_compiled(self, name: str) -> bool:
        return fits(name, _COMPILED) or disk.start_of(self._root / name, 4) in _PROGRAMS

    def is_report(self, name: str) -> bool:
        """A log, a tool's report, or an editor's backup."""
        return fits(name, _REPORTS)

    def output_folder(self, name: str) -> str | None:
        """The folder above it that builds write to. `src/build/` is none: it lies beside no project's manifest."""
        named = (folder for folder in disk.parents(name) if fits(folder, (*OUTPUT_FOLDERS, *LIKELY_OUTPUT_FOLDERS)))
        return next((folder for folder in named if self._is_project(folder.rpartition("/")[0])), None)

    def is_disposable(self, ignored: str) -> bool:
        """Whether a file that git ignores can be made again."""
        if folder := self.output_folder(ignored):
            return fits(folder, OUTPUT_FOLDERS) or not is_source(ignored)
        return self.seems_cache(ignored) or self.is_report(ignored) or self.is_compiled(ignored)

    def _has_cache_mark(self, folder: str) -> bool:
        return any(os.path.lexists(self._root / folder / mark) for mark in _CACHE_MARKS)

    def _has_manifest(self, folder: str) -> bool:
        return not folder or any(fits(path.name, _MANIFESTS) for path in (self._root / folder).iterdir())


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
