"""Follows a migration into the code that it runs from other files: helpers, jobs, commands and tasks."""

import posixpath
import re
from collections.abc import Iterator

from relay_events.checks.irreversible import migrations, syntax
from relay_events.checks.irreversible.effects import Use
from relay_events.checks.irreversible.syntax import Call
from relay_events.checks.irreversible.tree import DiffSide
from relay_events.checks.irreversible.vocabulary import words

_LIBRARIES = re.compile(
    r"(django|sqlalchemy\w*|alembic|os|sys|re|json|uuid|datetime|logging|typing|functools|collections|pathlib)\b"
    r"|(ActiveRecord|Rails|Schema|DB|Str|Carbon|Time|Date|File|JSON|Log|Repo|Enum|String|Sequel)\b"
)
_SCRIPT_SUFFIXES = ("", ".ts", ".js", ".mjs", ".cjs", "/index.ts", "/index.js")
_BY_CLASS = {"ruby": ".rb", "php": ".php", "java": ".java", "csharp": ".cs", "elixir": ".ex", "kotlin": ".kt"}


class Imports:
    """Where the names that a file uses are written."""

    def __init__(self, text: str, language: str) -> None:
        self._language = language
        self._bound = dict(_python_imports(text) if language == "python" else _script_imports(text))

    def uses(self, call: Call) -> Iterator[Use]:
        line = syntax.line(call.node)
        task = re.search(r"(?:^call_command\(|Rake::Task\[)['\"](?:\w+:)*(\w+)", call.node.text())
        if task:
            files = (f"management/commands/{task[1]}.py",) if self._language == "python" else ("*.rake",)
            yield Use("function", line, "handle" if self._language == "python" else task[1], files)
        elif self._language in _BY_CLASS:
            yield from self._by_class(call, line)
        else:
            names = [f"{call.receiver.removeprefix('new ').partition('(')[0]}.{call.name}".lstrip(".")]
            if call.name in ("RunPython", "partial", "RunSQL", "execute", "raw", "query", "text", "enqueue"):
                first = call.argument(at=0) or call.argument("code", "sql")
                names += [first.text()] if first else []
            for name in names:
                yield from self._imported(re.sub(r"\.(delay|apply_async)$", "", name), line)

    def mentioned_in(self, lines: str) -> Iterator[Use]:
        """What some lines of the file may call, as far as that can be told without a parser."""
        for dotted in sorted(set(re.findall(r"(?<![\w.$])([\w$:.]+)\(|\b([A-Z][\w:]*\.\w+)", lines))):
            owner, _, name = "".join(dotted).replace("::", ".").rpartition(".")
            if self._language in _BY_CLASS:
                yield from self._of_class(owner, name, 0) if owner[:1].isupper() else ()
            else:
                yield from self._imported("".join(dotted), 0)

    def every_use(self) -> Iterator[Use]:
        """Each imported name, taken as a member of its module and as a module."""
        for name in self._bound:
            yield from self._imported(f"{name}.any", 0)

    def _imported(self, dotted: str, line: int) -> Iterator[Use]:
        first, *rest = dotted.split(".")
        if first not in self._bound or not re.fullmatch(r"[\w.$]+", dotted):
            return
        module, member = self._bound[first]
        *inside, name = [*filter(None, [member]), *rest] or [""]
        if self._language != "python":
            stem = re.sub(r"^[@~#]\w*/|\.js$", "", module)
            yield Use("function", line, name, tuple(stem + suffix for suffix in _SCRIPT_SUFFIXES))
        elif not _LIBRARIES.match(module):
            dots = len(module) - len(module.lstrip("."))
            start = "./" + "../" * (dots - 1) if dots else ""
            parts = [*filter(None, module.split(".")), *inside]
            stems = (start + "/".join(parts[:length]) for length in range(len(parts), len(parts) - len(inside) - 1, -1))
            yield Use("function", line, name, tuple(stem + end for stem in stems for end in (".py", "/__init__.py")))

    def _by_class(self, call: Call, line: int) -> Iterator[Use]:
        built = call.name in ("dispatch", "dispatch_sync") and re.search(r"new\s+([\w\\]+)", call.node.text())
        owner = built or re.match(
            r"(?:\(?new |app\(|::|\\)*([A-Z][\w:\\.]*?)(?:::class|\.[a-z]|\(|\)|$)", call.receiver
        )
        if owner and call.name != "new":
            yield from self._of_class(owner[1], call.name, line)

    def _of_class(self, owner: str, name: str, line: int) -> Iterator[Use]:
        if not _LIBRARIES.match(owner):
            parts = re.split(r"::|\\|\.", owner)
            if self._language in ("ruby", "elixir"):
                parts = ["_".join(words(part)) for part in parts]
            files = ("/".join(parts[start:]) + _BY_CLASS[self._language] for start in range(len(parts)))
            yield Use("function", line, name, tuple(files))


def locate(use: Use, path: str, files: DiffSide, *, anywhere: bool = True) -> str | None:
    """The file that holds the function. Without `anywhere` only the usual places are tried."""
    for candidate in use.files:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), candidate))
        source = beside if candidate.startswith(".") else files.nearest(candidate, path, anywhere=anywhere)
        if source and migrations.language(source) and files.text(source):
            return source
    return None


def imported_by(path: str, files: DiffSide) -> list[str]:
    """The repository's files that a Python file imports from."""
    uses = Imports(files.text(path), "python").every_use()
    return [source for use in uses if (source := locate(use, path, files, anywhere=False))]


def _python_imports(text: str) -> Iterator[tuple[str, tuple[str, str]]]:
    for module, listed in re.findall(r"^\s*from\s+([\w.]+)\s+import\s+(\([^)]*\)|.*)", text, re.M):
        for member, alias in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", listed):
            yield alias or member, (module, member)
    for module, alias in re.findall(r"^\s*import\s+([\w.]+)(?:\s+as\s+(\w+))?", text, re.M):
        yield (alias, (module, "")) if alias else (module.partition(".")[0], (module.partition(".")[0], ""))


def _script_imports(text: str) -> Iterator[tuple[str, tuple[str, str]]]:
    imported = (
        r"\b(?:import|const|let|var)\s+([\w\s{},*:$]+?)\s*(?:from|=\s*require\()\s*['\"]((?:\.|[@~#]\w*/)[^'\"]*)"
    )
    for listed, module in re.findall(imported, text):
        whole, _, members = listed.partition("{")
        yield from ((name, (module, "")) for name in re.findall(r"[\w$]+", whole)[-1:])
        for member, alias in re.findall(r"([\w$]+)(?:\s*(?:\bas\b|:)\s*([\w$]+))?", members):
            yield alias or member, (module, member)
