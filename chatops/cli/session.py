"""What every command starts from: the project in this folder, and the person at this terminal."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Concatenate, ParamSpec, TypeVar
from weakref import WeakSet

import typer

from chatops import qualified
from chatops.cli import output
from relay_events.errors import Refused, RelayError
from relay_events.names import unknown_project
from relay_events.text import decode

if TYPE_CHECKING:
    from relay_events.aggregates.base import Actor
    from relay_events.application.unit_of_work import Unit
    from relay_events.bootstrap import Relay
    from relay_events.log.journal import Journal
    from relay_events.overview import Overview
    from relay_events.projections.shapes import Card
    from relay_events.projections.views import Views

P = ParamSpec("P")
T = TypeVar("T")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

WAITING = 3
"""The exit code for: waiting for a person."""

acting_as: str | None = None
"""From `--as NAME`, before the command's name or after it."""
reads_history = False
"""Whether the command only looks back."""
named_project: str | None = None
"""From a qualified name among the arguments, as it was typed."""
_reached: "WeakSet[Relay]" = WeakSet()


def _note_acting(name: str | None) -> str | None:
    global acting_as
    acting_as = name or acting_as
    return name


_AS = "Act as someone else. The log records both."
As = Annotated[str | None, typer.Option("--as", metavar="NAME", help=_AS, callback=_note_acting)]
"""A command need only declare it, since it sets `acting_as`."""


def relay() -> "Relay":
    """The project that the command is about."""
    return _sibling(named_project) if named_project else own()


@cache
def own() -> "Relay":
    """The project in this folder."""
    from relay_events.bootstrap import Relay

    opened = Relay(Path.cwd())
    opened.reads_history = reads_history
    return opened


def close() -> None:
    if own.cache_info().currsize:
        own().close()
    for each in (own, _email, _sibling):
        each.cache_clear()
    turn_to(None)


def turn_to(project: str | None) -> None:
    """Make the command about the project that a qualified name begins with. It is opened on first use."""
    global named_project
    named_project = output.project = project


@cache
def _sibling(name: str) -> "Relay":
    output.project = None  # What is wrong with this folder's project must not be said of the named one.
    _catch_up(own())
    output.project = name
    if (found := own().siblings.find(name)) is not own():
        _catch_up(found)
        if not names_in(found):
            raise unknown_project(name)
    output.project = None if found is own() else own().siblings.short_name(found.project)
    return found


def overview(*, everywhere: bool = True) -> "Overview":
    """What this person can see from here. The projects that cannot be read are for the caller to name."""
    from relay_events import overview

    _catch_up(own())
    return overview.around(own().siblings, names_in) if everywhere else overview.alone(own(), names_in)


def names_in(project: "Relay") -> list[str]:
    """Name this person in a project. Another than this folder's must list them, and whoever acts as them."""
    if project is own():
        return [_identity(project)[0]]
    directory = project.settings().directory
    with suppress(Refused):
        name, typed_by = _identity(project)
        if not directory.people or all(map(directory.get, filter(None, (name, typed_by)))):
            return [name]
    return []


def shown(card: "Card") -> "Card":
    """Complete a card of the command's project for printing."""
    return qualified.card(output.project, relay().views.with_precedents(card))


def report_card(name: str, as_json: bool, sentence: str) -> None:
    output.report(as_json, shown(relay().views.card(name)) if as_json else None, sentence)


def views() -> "Views":
    """Up to date, or with the server away as far as this machine's mirror goes."""
    _catch_up(relay())
    return relay().views


def _catch_up(project: "Relay") -> None:
    if fault := _reach(project):
        output.warn(f"{fault.message} This is from the local mirror, and may be out of date.")


def _reach(project: "Relay") -> RelayError | None:
    """Ask a project's server until it has answered once. From then on a command reads what this machine has."""
    if not (fault := project.follower.catch_up_or_mirror(sync=project not in _reached)):
        _reached.add(project)
    return fault


def whoami(clone: "Relay | None" = None) -> tuple[str, str | None]:
    """The person's name, and the terminal's own user if that is someone else. `clone` stands for this folder."""
    project = clone or relay()
    if project.settings().store != "local":
        with suppress(RelayError):  # The log says who is who. If it is away, the command itself says so.
            project.follower.catch_up()
    return _identity(project, clone)


def _identity(project: "Relay", clone: "Relay | None" = None) -> tuple[str, str | None]:
    directory, email, claimed = project.settings().directory, _email(clone or own()), acting_as
    user = directory.identify(email)
    if claimed is None:
        return user, None
    if (person := directory.find(claimed)) is None and "@" not in claimed[1:] and claimed != user:
        known = ", ".join(each.name for each in directory.people) or "nobody"
        raise Refused("unknown_person", f"{claimed} is not under [people], which names {known}.")
    name = person.name if person else claimed
    return name, user if user != name else None


@lru_cache(maxsize=1)
def _email(clone: "Relay") -> str:
    if (email := clone.repo.user_email()) is None:
        import getpass

        return getpass.getuser()
    return email


def check_may_steer(project: "Relay | None" = None, clone: "Relay | None" = None) -> None:
    """Refuse a viewer, for what changes things by no command of the application. Their address counts too."""
    from relay_events.aggregates.base import Actor
    from relay_events.policy import viewers

    project = project or relay()
    with suppress(RelayError):  # If the log is away, the command itself says so.
        _reach(project)
    name, email = _identity(project, clone)[0], _email(clone or own())
    actor = Actor(kind="person", name=name, typed_by=email)
    viewers.check_may_steer(actor, project.settings().directory, project.views.logged_directory())


def may_steer() -> bool:
    try:
        check_may_steer()
    except Refused:
        return False
    return True


def person(project: "Relay | None" = None) -> "Actor":
    """An agent must not answer its own question, so nobody is a person inside a lane."""
    check_outside_lane()
    check_may_steer(project)
    (project := project or relay()).introduce(_email(own()))
    return _actor(project)


def person_in(project: "Relay") -> "Actor | None":
    """This person in another project, if they may see it."""
    return _actor(project) if names_in(project) else None


def _actor(project: "Relay") -> "Actor":
    from relay_events.aggregates.base import Actor

    name, typed_by = _identity(project)
    return Actor(kind="person", name=name, via="cli", typed_by=typed_by)


def at_terminal() -> bool:
    """Whether a person can see a screen and press keys. A job in the background can do neither."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        # It is not the controlling terminal, so it has no foreground to wait for.
        return True


def check_outside_lane(clone: "Relay | None" = None) -> None:
    if (clone or own()).in_lane:
        raise Refused("in_lane", "Only a person can do that, and not from inside a lane. Use your own checkout.")


def check_has_commit(clone: "Relay | None" = None) -> None:
    if (clone or relay()).repo.resolve("HEAD") is None:
        raise Refused("no_commit", "This branch has no commit yet. Make a first commit, then try again.")


def from_root(name: str) -> str:
    """A path as the person gave it, from the current folder, as git names it."""
    root, path = relay().repo.root, Path(os.path.normpath(Path.cwd() / name))
    if not path.is_relative_to(root):
        path = path.parent.resolve() / path.name
    if not path.is_relative_to(root):
        raise Refused("bad_path", f"{name} is outside this repository. Give a path inside {root}.")
    return path.relative_to(root).as_posix()


def evidence_text(name: str, journal: "Journal | None" = None) -> str | None:
    """None when it has been erased or cannot be fetched now."""
    try:
        data = (journal or relay().journal).evidence.get(name)
    except RelayError as error:
        output.warn(error.message)
        return None
    return None if data is None else data.decode(errors="replace")


def do(command: Callable[Concatenate["Unit", P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    actor = person()
    return relay().app.do(actor, command, *args, **kwargs)


def text_or_stdin(text: str) -> str:
    """`-` reads standard input, up to a little more than any limit allows."""
    if text != "-":
        return text
    try:
        if len(raw := sys.stdin.buffer.read(1_000_001)) > 1_000_000:
            raise Refused("too_long", "Standard input is over 1 MB. Put it in a file in the repository, and name that.")
        return decode(raw).replace("\r\n", "\n")
    except UnicodeError:
        raise Refused("bad_text", "Standard input is not UTF-8 or UTF-16 text. Send the words alone.") from None
