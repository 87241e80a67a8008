"""A made-up Python project that knows who wrote each of its words, and the edits that people and lanes make to it."""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

_ATOM = re.compile(r"""'[^']*'|"[^"]*"|\w+""")
_NOUNS = ("order", "invoice", "refund", "ledger", "account", "basket", "coupon", "parcel", "tariff", "receipt")
_VERBS = ("load", "check", "price", "send", "merge", "close", "audit", "split")
BOILERPLATE = ("return None", "return result", "pass", "result = []", "log.debug('done')", "session.commit()")


class Writer(NamedTuple):
    lane: int
    step: int
    decisions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    """A line, and for each name, number and string in it the lane that wrote it (None for a person)."""

    text: str
    writers: tuple[Writer | None, ...]

    @classmethod
    def by(cls, writer: Writer | None, text: str) -> "Row":
        return cls(text, (writer,) * len(_ATOM.findall(text)))

    @property
    def indent(self) -> str:
        return self.text[: -len(self.text.lstrip())] if self.text.strip() else ""


@dataclass
class Codebase:
    random: Random
    files: dict[str, list[Row]] = field(default_factory=dict)
    crlf: set[str] = field(default_factory=set)
    copied: set[str] = field(default_factory=set)
    """Names of functions that have a twin. Deleting one would make a squashed copy the same as a move."""

    def snapshot(self) -> "Codebase":
        return replace(self, files={path: list(rows) for path, rows in self.files.items()}, crlf=set(self.crlf))

    def contents(self) -> dict[str, str]:
        return {
            path: "".join(row.text + ("\r\n" if path in self.crlf else "\n") for row in rows)
            for path, rows in self.files.items()
        }

    def add_file(self, writer: Writer | None) -> None:
        path = self.new_path()
        self.files[path] = [Row.by(writer, "import logging"), Row.by(writer, self.constant())]
        for _ in range(2):
            self.files[path] += self._function(writer, "    ")

    def add_function(self, writer: Writer | None) -> None:
        rows = self.files[self.any_path()]
        at = self._boundary(rows)
        rows[at:at] = self._function(writer, _unit(rows))

    def add_statement(self, writer: Writer | None) -> None:
        if found := self._pick(lambda rows, at: bool(re.match(r"\s+(\w+ = |if |return )", rows[at].text))):
            rows, at = found
            rows.insert(at, Row.by(writer, rows[at].indent + self._statement()))

    def change_number(self, writer: Writer | None) -> None:
        self._rewrite(writer, r"\b\d+\b", str(self.random.randrange(10**6)))

    def space_in_string(self, writer: Writer | None) -> None:
        self._rewrite(writer, r" (?=was )", "  ")

    def dedent(self, writer: Writer | None) -> None:
        """Takes the last statement out of an `if`, which keeps another."""

        def last_in_block(rows: list[Row], at: int) -> bool:
            indent = _unit(rows) * 2
            whole = all(re.fullmatch(rf"{indent}\w+ = .*\)", row.text) for row in rows[max(0, at - 1) : at + 1])
            return whole and (at + 1 == len(rows) or not rows[at + 1].text.startswith(indent))

        if found := self._pick(last_in_block):
            rows, at = found
            rows[at] = Row.by(writer, _unit(rows) + rows[at].text.lstrip())

    def delete_function(self, _: Writer | None) -> None:
        rows = self.files[self.any_path()]
        if (span := self._any_function(rows)) and _name(rows[span]) not in self.copied:
            del rows[span]

    def move_function(self, _: Writer | None) -> None:
        rows, target = self.files[self.any_path()], self.files[self.any_path()]
        if span := self._any_function(rows):
            moved = _indented(rows[span], _unit(rows), _unit(target))
            del rows[span]
            at = self._boundary(target)
            target[at:at] = moved

    def copy_function(self, writer: Writer | None) -> None:
        rows, target = self.files[self.any_path()], self.files[self.any_path()]
        if span := self._any_function(rows):
            old, new = _name(rows[span]), self._function_name()
            self.copied |= {old, new}
            copy = _indented(rows[span], _unit(rows), _unit(target))
            at = self._boundary(target)
            target[at:at] = [Row.by(writer, row.text.replace(old, new)) for row in copy]

    def copy_file(self, writer: Writer | None) -> None:
        rows = self.files[self.any_path()]
        self.copied |= {_name(rows[a:b]) for a, b in pairwise(_boundaries(rows))}
        self.files[self.new_path()] = [Row.by(writer, row.text) for row in rows]

    def rename(self, _: Writer | None) -> None:
        self.files[self.new_path()] = self.files.pop(self.any_path())

    def re_indent(self, _: Writer | None) -> None:
        rows = self.files[self.any_path()]
        rows[:] = _indented(rows, _unit(rows), self.random.choice(("  ", "    ", "\t")))

    def switch_line_ends(self, _: Writer | None) -> None:
        self.crlf ^= {self.any_path()}

    def run_formatter(self, _: Writer | None) -> None:
        """The real `ruff format`. It keeps the order of names, numbers and strings, so each keeps its writer."""
        rows = self.files[self.any_path()]
        options = (
            f"--line-length={self.random.choice((50, 79, 120))}",
            f"--config=format.quote-style='{self.random.choice(('single', 'double'))}'",
            f"--config=format.skip-magic-trailing-comma={self.random.choice(('true', 'false'))}",
        )
        command = [str(Path(sys.executable).with_name("ruff")), "format", "--isolated", *options, "-"]
        source = "".join(f"{row.text}\n" for row in rows)
        formatted = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
        writers = iter([writer for row in rows for writer in row.writers])
        rows[:] = [Row(text, tuple(islice(writers, len(_ATOM.findall(text))))) for text in formatted.splitlines()]

    def any_path(self) -> str:
        return self.random.choice(sorted(self.files))

    def new_path(self) -> str:
        return f"{self.random.choice(('', 'core/', 'a b/'))}{self._function_name()}.py"

    def constant(self) -> str:
        return f"{self._noun().upper()}_LIMIT = {self.random.randrange(10**6)}"

    def _noun(self) -> str:
        return self.random.choice(_NOUNS)

    def _function_name(self) -> str:
        return f"{self.random.choice(_VERBS)}_{self._noun()}_{self.random.randrange(10**4)}"

    def _statement(self) -> str:
        arguments = [self._noun(), str(self.random.randrange(1000))]
        if self.random.random() < 0.5:
            arguments.append(f"'the {self._noun()} was {self.random.choice(('late', 'lost', 'paid'))}'")
        arguments += [f"{name}_id={self._noun()}.id" for name in self.random.sample(_NOUNS, self.random.randrange(3))]
        return f"{self._noun()} = {self.random.choice(_VERBS)}_{self._noun()}({', '.join(arguments)})"

    def _function(self, writer: Writer | None, unit: str) -> list[Row]:
        texts = ["", *(["@cached"] * (self.random.random() < 0.3)), f"def {self._function_name()}({self._noun()}):"]
        for _ in range(self.random.randint(1, 4)):
            texts.append(unit + (self._statement() if self.random.random() < 0.8 else self.random.choice(BOILERPLATE)))
            if self.random.random() < 0.3:
                texts.append(f"{unit}if {self._noun()}.total > {self.random.randrange(1000)} and not {self._noun()}:")
                texts += [unit * 2 + self._statement() for _ in range(2)]
        return [Row.by(writer, text) for text in [*texts, unit + self.random.choice(BOILERPLATE[:2])]]

    def _pick(self, suits: Callable[[list[Row], int], bool]) -> tuple[list[Row], int] | None:
        rows = self.files[self.any_path()]
        places = [at for at in range(len(rows)) if suits(rows, at)]
        return (rows, self.random.choice(places)) if places else None

    def _rewrite(self, writer: Writer | None, pattern: str, new: str) -> None:
        if found := self._pick(lambda rows, at: bool(re.search(pattern, rows[at].text))):
            rows, at = found
            rows[at] = Row.by(writer, re.sub(pattern, new, rows[at].text, count=1))

    def _boundary(self, rows: list[Row]) -> int:
        return self.random.choice(_boundaries(rows))

    def _any_function(self, rows: list[Row]) -> slice | None:
        starts = _boundaries(rows)
        at = self.random.randrange(len(starts))
        return slice(starts[at], starts[at + 1]) if at + 1 < len(starts) else None


def _boundaries(rows: list[Row]) -> list[int]:
    """Where each function starts, with the blank lines above it, and the end of the file."""
    filled = [at for at, row in enumerate(rows) if row.text]
    heads = [above + 1 for above, at in pairwise(filled) if at > above + 1 and rows[at].text.startswith(("def ", "@"))]
    return [*heads, len(rows)]


def _name(rows: list[Row]) -> str:
    return next(row.text[4:].partition("(")[0] for row in rows if row.text.startswith("def "))


def _unit(rows: list[Row]) -> str:
    return next((row.indent for row in rows if row.indent), "    ")


def _indented(rows: list[Row], old: str, new: str) -> list[Row]:
    return [replace(row, text=new * (len(row.indent) // len(old)) + row.text.lstrip()) for row in rows]
