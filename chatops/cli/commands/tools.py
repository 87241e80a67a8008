"""Commands for any branch or CI job. They use relay.toml where there is one, and need none."""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import AsJson
from relay_events.errors import Refused

if TYPE_CHECKING:
    from relay_events.settings import Settings

commands = typer.Typer()


@commands.command(epilog="Example: `relay check --base origin/main`")
def check(
    base: Annotated[str | None, typer.Option(metavar="REV", help="What the branch is to be merged into.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run the checks that need only a diff on `REV...HEAD`. Exits 1 on any finding."""
    from relay_events.runner.testing.branch_check import check_branch

    repo, settings = session.relay().repo, _settings()
    session.check_has_commit()
    start = repo.resolve(base) if base else _base(settings)
    if start is None:
        raise Refused("bad_revision", f"There is no revision {base!r} in this repository. Check it, or fetch it.")
    findings = check_branch(repo, start, settings.checks.irreversible if settings else ())
    if left := repo.uncommitted():
        output.warn(f"Only commits are checked. Your uncommitted changes to {output.count(len(left), 'file')} are not.")
    if as_json:
        output.emit({"findings": [each.model_dump(include={"code", "path", "line", "message"}) for each in findings]})
    else:
        for each in findings:
            where = ":".join(str(part) for part in (each.path, each.line) if part)
            output.say(
                f"{output.paint(each.code, 'bold')} {output.one_line(where, 1000)}", output.wrapped(each.message, 2)
            )
        output.say(f"{output.count(len(findings), 'finding')}." if findings else "No findings.")
    raise typer.Exit(1 if findings else 0)


@commands.command(epilog="Example: `git diff --name-only --relative -z | relay owners --stdin`")
def owners(
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH...", help="From the current folder.")] = None,
    stdin: Annotated[
        bool, typer.Option("--stdin", help="Read paths from standard input, split at lines or NULs.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say who owns these paths, by the base branch's CODEOWNERS."""
    from chatops.ownership import owners_of
    from owners.codeowners import CodeOwners

    repo, settings = session.relay().repo, _settings()
    names = [*(paths or ()), *(_read_paths() if stdin else ())]
    if not (names or stdin):
        raise Refused("usage", "Name a path, or pipe paths in with --stdin.")
    session.check_has_commit()
    codeowners = CodeOwners.load(partial(repo.read, _base(settings)), settings.owners.dialect if settings else "auto")
    for warning in codeowners.warnings:
        output.warn(f"{codeowners.path}, line {warning.line}: {warning.message}")
    directory = settings.directory if settings else None
    rows = [owners_of(repo.root, session.from_root(name), codeowners, directory) for name in names]
    if as_json:
        output.emit(rows)
        return
    for row in rows:
        people = f" ({', '.join(row['people'])})" if row["people"] else ""
        output.say(output.one_line(f"{row['path']}: {' '.join(row['owners']) or 'nobody'}{people}", 10_000))


def _read_paths() -> list[str]:
    text = os.fsdecode(sys.stdin.buffer.read()).removeprefix("\ufeff")
    return [line.removesuffix("\r") for line in text.split("\0" if "\0" in text else "\n") if line.strip()]


def _settings() -> "Settings | None":
    from relay_events.settings_file import FILE_NAME

    relay = session.relay()
    return relay.settings() if (relay.checkout / FILE_NAME).exists() else None


def _base(settings: "Settings | None") -> str:
    """On a feature branch with no `base` set, the branch that it would be merged into."""
    from relay_events.git.base import Base

    repo, remote = session.relay().repo, settings.land.remote if settings else None
    if settings and (settings.base or remote):
        return Base(repo, settings.base or repo.default_base(remote), remote).tip()
    named = repo.default_base("origin") if repo.resolve("refs/remotes/origin/HEAD") else None
    usual = [
        f"refs/{place}/{name}" for name in (named, "main", "master") if name for place in ("heads", "remotes/origin")
    ]
    return next(filter(None, map(repo.resolve, (*usual, "HEAD"))))
