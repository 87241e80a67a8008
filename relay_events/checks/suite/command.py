"""What a test command really runs: the scripts, npm scripts and Make recipes behind it."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

Read = Callable[[str], bytes | None]

MOST_PARTS = 20
RUNNER = re.compile(
    r"(?<![\w.-])(?:pytest|py\.test|unittest|nose2|tox|nox|jest|vitest|mocha|ava|tap|karma|playwright test|gotestsum|"
    r"rspec|phpunit|pest|ctest|bats|prove|mvnw?|gradlew?|node\b[^\n;&|]* --test|manage\.py test|"
    r"(?:go|cargo|bun|deno|dotnet|mix|swift|rails|rake) (?:test|nextest))(?![\w/-]|\.(?:ini|toml|config))"
)
_SCRIPT = re.compile(
    r"(?:^|[;&|(]|\b(?:exec|then|do|source|env|run))\s*@?(?:\w+=\S*\s+)*"
    r"(?:(?:\S*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|\.)(?: -[a-zA-Z]+)*\s+[\"']?(?P<given>[\w./-]+)|"
    r"(?P<direct>[\w.-]+/[\w./-]+))",
    re.MULTILINE,
)
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun|composer|run-s|npm-run-all)\b([^\n;&|]*)")
_MAKE = re.compile(r"(?:\b(make|just)\b|\$[({]MAKE[)}])([^\n;&|]*)")
_MAKEFILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}
_INCLUDE = re.compile(r"^(?:[-s]?include|import\??) +([^#\n]+)", re.MULTILINE)


class Part(NamedTuple):
    """One script behind a command.

    `name` is that of a recipe or an npm script in the file, or empty when the whole file is a script.
    """

    path: str
    name: str
    text: str


class CommandLine:
    def __init__(self, line: str, read: Read) -> None:
        self.line = line
        self._read = read

    @cached_property
    def parts(self) -> list[Part]:
        """The line itself, then whatever it leads to in the repository."""
        parts = [Part("", "", self.line)]
        for part in parts:
            found = [*self._scripts(part), *self._package_scripts(part), *self._recipes(part)]
            parts += [each for each in dict.fromkeys(found) if each not in parts][: MOST_PARTS - len(parts)]
        return parts

    def text_of(self, path: str) -> str:
        return "" if path.startswith(("/", "../")) else (self._read(path) or b"").decode(errors="replace")

    def names(self, path: str) -> bool:
        spelt = re.compile(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w.-])")
        return any(spelt.search(part.text) for part in self.parts)

    def makefile_behind(self, path: str) -> str | None:
        """The Makefile in use that this file is, is included by, or would be read in place of."""
        for kin in _MAKEFILES.values():
            used = next((part.path for part in self.parts if part.path in kin), None)
            if used and (
                path in kin[: kin.index(used)] or any(fnmatchcase(path, each) for each in self._included(used))
            ):
                return used
        return None

    def whole_makefile(self, path: str) -> str:
        return "\n".join(map(self.text_of, self._included(path)))

    def _included(self, makefile: str) -> list[str]:
        """The file and those that it includes, whether or not they exist."""
        files = [makefile]
        for file in files:
            named = (word.strip("'\"") for line in _INCLUDE.findall(self.text_of(file)) for word in line.split())
            files += [each for each in map(posixpath.normpath, named) if each not in files][: MOST_PARTS - len(files)]
        return files

    def _scripts(self, part: Part) -> Iterator[Part]:
        for found in _SCRIPT.finditer(part.text):
            path = posixpath.normpath(found["given"] or found["direct"])
            if text := self.text_of(path):
                yield Part(path, "", text)

    def _package_scripts(self, part: Part) -> Iterator[Part]:
        for found in _PACKAGE_SCRIPT.finditer(part.text):
            path = "composer.json" if found[0].startswith("composer") else "package.json"
            words = ["test" if word == "t" else word for word in found[1].split()]
            for name, text in scripts_in(self.text_of(path)).items():
                if name in words or re.sub(r"^(?:pre|post)", "", name) in words:
                    yield Part(path, name, str(text))

    def _recipes(self, part: Part) -> Iterator[Part]:
        for found in _MAKE.finditer(part.text):
            for path in _MAKEFILES[found[1] or "make"]:
                rules, wanted = _rules(self.whole_makefile(path)), found[2].split()
                for name in (wanted := [word for word in wanted if word in rules] or list(rules)[:1]):
                    needs, recipe = rules[name]
                    wanted += [each for each in needs if each in rules and each not in wanted]
                    # Make stops at the first step that fails, as `&&` does.
                    steps = [*(f"{each}-recipe" for each in needs if each in rules), *recipe]
                    yield Part(path, name, " && ".join(steps))


def scripts_in(manifest: str) -> dict[str, object]:
    try:
        return dict(json.loads(manifest.lstrip("\ufeff"))["scripts"])
    except (ValueError, LookupError, TypeError):
        return {}


def _rules(makefile: str) -> dict[str, tuple[list[str], list[str]]]:
    """Each target's prerequisites and recipe, with simple variables filled in."""
    text = re.sub(r"\\\r?\n", " ", makefile)
    values = dict(re.findall(r"^(\w+) *[:?]*= *(.*)", text, re.MULTILINE))
    text = re.sub(r"\$[({](\w+)[)}]", lambda use: values.get(use[1], use[0]), text)
    found = re.findall(r"^(\w[\w./-]*)[^:=\n]*:(?!=)(.*)\n?((?:[ \t].*\n?|\r?\n)*)", text, re.MULTILINE)
    return {
        name: (needs.split(), [step.strip().lstrip("@") for step in recipe.splitlines() if step.strip()])
        for name, needs, recipe in found
    }
