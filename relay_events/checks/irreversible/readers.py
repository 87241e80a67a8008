"""Hands a migration, or code that it runs, to the reader of its language.

Readers are imported only when needed, so that a diff without a migration loads no parser.
"""

import re

from relay_events.checks.irreversible import helpers, migrations
from relay_events.checks.irreversible.effects import Effect, Forward, Kind, Use
from relay_events.checks.irreversible.tree import DiffSide

_STARTS_A_JOB = re.compile(r"perform\w*|dispatch\w*|delay|apply_async|enqueue|call|run|execute|new|handle")
_JOB_METHODS = ("perform", "handle", "call", "run", "execute", "__invoke")


def read(path: str, content: bytes | None) -> Forward | None:
    """The file's forward part, or None if it is not a migration."""
    if not (found := migrations.recognise(path, content)):
        return None
    written_in, text = found
    forward = _parse(text, written_in)
    if "\0" in text or text.startswith("version https://git-lfs"):
        return Forward([*forward.effects, Effect(Kind.UNREADABLE, 1, text)], [text])
    return forward


def read_as_one(path: str, text: str) -> Forward:
    """The forward part of a file that is known to run, wherever it lies."""
    return _parse(text, migrations.language(path) or ("sql" if migrations.is_sql(path) else "changelog"))


def read_helper(use: Use, path: str, files: DiffSide) -> tuple[str, Forward] | None:
    """The file that holds the function, and what the function does. None if it is not in the repository."""
    if use.files == ("*.rake",):
        return _rake_task(use.name, path, files)
    if not (source := helpers.locate(use, path, files)):
        return None
    entries = {use.name, *(_JOB_METHODS if _STARTS_A_JOB.fullmatch(use.name) else ())}
    found = _parse(files.text(source), migrations.language(source) or "", entries if use.name else None)
    return (source, found) if found.steps else None


def _rake_task(name: str, migration: str, files: DiffSide) -> tuple[str, Forward] | None:
    rakefiles = (path for path in files.around(migration, "lib/tasks") if path.endswith(".rake"))
    for path, text in files.texts(rakefiles).items():
        if task := re.search(rf"^( *)task\W+{name}\b.*?^\1end\b", text, re.M | re.S):
            return path, _parse(task[0], "ruby")
    return None


def _parse(text: str, written_in: str, entries: set[str] | None = None) -> Forward:
    if written_in == "sql":
        from relay_events.checks.irreversible.frameworks import plain_sql

        return plain_sql.read(text)
    if written_in == "changelog":
        from relay_events.checks.irreversible.frameworks import changelog

        return changelog.read(text)
    from relay_events.checks.irreversible import code

    return code.read(text, written_in, entries)
