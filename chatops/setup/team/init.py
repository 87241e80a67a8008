"""Writes all that a team's server needs. Run again, it keeps what is there and adds what is not."""

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import yaml
from filelock import FileLock, Timeout
from pydantic import ValidationError

from chatops.setup import toml_file
from chatops.setup.team import nats_files, nats_process
from chatops.setup.team.folder import ServerSettings, TeamFolder
from chatops.setup.team.project import TeamProject
from chatops.setup.team.start import check_no_other_store
from relay_events.audit.verification import Progress
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.git.program import Git
from relay_events.log.disk import make_folder, replace_file, write_once
from relay_events.settings_file import FILE_NAME, PEOPLE_FILE

_PEOPLE = "# The people of all our projects in Relay. `relay people sync` proposes more.\n"


@dataclass
class Joined:
    """One project. `moved` counts the events that went to NATS, and `fault` is one that the log had before."""

    project: str
    path: str
    changed: list[str] = field(default_factory=list)
    moved: int = 0
    old_log: str | None = None
    fault: str | None = None
    remote: str | None = None


@dataclass
class TeamReport:
    folder: str
    store: str
    slack_link: str
    needs_slack_app: bool
    projects: list[Joined]
    steps: list[str]


def initialise(
    team: TeamFolder,
    folders: Sequence[Path],
    host: str | None,
    port: int | None,
    channel: str | None,
    progress: Progress,
) -> TeamReport:
    """Check every project before anything is written."""
    check_no_other_store()
    before = team.settings()
    server = _with_options(before, host, port)
    with ExitStack() as stack:
        present = [path for path in team.projects().values() if (path / FILE_NAME).exists()]
        projects = _opened((*present, *folders), (server.store, *_earlier_stores(team)), stack)
        _check(team, projects, moves_away=server.store != before.store)
        _take_turn(team, stack)
        write_once(team.settings_file, team.settings_text())
        if server != before:
            toml_file.edit(team.settings_file, {("host",): server.host, ("port",): server.port}, lambda _: None)
        with (team.root / "stores").open("a") as earlier:
            earlier.write("" if server.store in _earlier_stores(team) else f"{server.store}\n")
        replace_file(team.manifest, nats_files.template("slack-manifest.yaml").encode())
        nats_files.write(team, server, {*team.projects(), *(project.name for project in projects)})
        if process := nats_process.find(team):
            nats_process.reload(team, process)
        elif any(project.events for project in projects):
            stack.enter_context(nats_process.running(team, server))
        people = _shared_list(projects)
        joined = [_join(team, project, server.store, people, channel, progress) for project in projects]
        steps = list(_steps(team, server, projects, joined, channel, is_running=process is not None))
    return TeamReport(str(team.root), server.store, slack_link(), not _has_slack_app(server), joined, steps)


def slack_link() -> str:
    """An address at which Slack offers to create the app from the manifest."""
    manifest = json.dumps(yaml.safe_load(nats_files.template("slack-manifest.yaml")), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(manifest, safe='')}"


def _has_slack_app(server: ServerSettings) -> bool:
    return all(server.env.get(name) or os.environ.get(name) for name in ("SLACK_APP_TOKEN", "SLACK_BOT_TOKEN"))


def _opened(folders: Iterable[Path], stores: tuple[str, ...], stack: ExitStack) -> list[TeamProject]:
    projects: dict[Path, TeamProject] = {}
    for folder in folders:
        relay = stack.enter_context(closing(Relay(folder)))
        try:
            projects[relay.checkout] = projects.get(relay.checkout) or TeamProject(relay, stores)
        except Refused as error:
            raise Refused(error.code, f"In {relay.checkout}: {error.message}") from None
    return list(projects.values())


def _with_options(server: ServerSettings, host: str | None, port: int | None) -> ServerSettings:
    try:
        return ServerSettings(host=server.host if host is None else host, port=port or server.port, env=server.env)
    except ValidationError:
        example = "such as relay.example.com, with no scheme or port"
        raise Refused("usage", f"--host takes this machine's name or IPv4 address, {example}.") from None


def _earlier_stores(team: TeamFolder) -> list[str]:
    """Every address that this NATS has had, so that a change of address which was interrupted can be finished."""
    return (team.root / "stores").read_text().split() if (team.root / "stores").exists() else []


def _take_turn(team: TeamFolder, stack: ExitStack) -> None:
    make_folder(team.links)
    team.root.chmod(0o700)
    try:
        stack.enter_context(FileLock(team.root / "init.lock", mode=0o600).acquire(blocking=False))
    except Timeout:
        raise Refused("running", "Another `relay team init` is at work. Wait for it.") from None


def _check(team: TeamFolder, projects: list[TeamProject], *, moves_away: bool) -> None:
    nearest = next(folder for folder in (team.root, *team.root.parents) if folder.is_dir())
    if (
        Git(nearest).attempt("check-ignore", "--quiet", str(team.root), env={"GIT_LITERAL_PATHSPECS": "0"}).returncode
        == 1
    ):
        cause = f"{team.root} would hold passwords inside a git checkout."
        raise Refused("home_in_repository", f"{cause} Set RELAY_HOME to a folder outside it.")
    if moves_away and nats_process.find(team):
        raise Refused("running", "NATS cannot change its address while it runs. Stop `relay team start` first.")
    named: dict[str, Path] = {}
    for project in projects:
        if project.relay.in_lane:
            raise Refused("in_lane", "Only a person can do that, and not from inside a lane. Use your own checkout.")
        if (other := named.setdefault(project.name.casefold(), project.root)) != project.root:
            cause = f"{other} and {project.root} are both the project {project.name}."
            raise Refused("same_project", f"{cause} Give one of them, or change `project` in its {FILE_NAME}.")
        project.check()
    if any(project.events for project in projects) and not nats_process.find(team) and (why := nats_process.lacking()):
        raise RelayError("nats_server_missing", f"Moving the log needs NATS. {why}")


def _shared_list(projects: list[TeamProject]) -> tuple[str, str] | None:
    """The repository and branch that list the people: as a project says already, else the first with a remote."""
    for project in projects:
        if shared := project.shared_people:
            return shared.address, shared.branch
    for project in projects:
        if project.address:
            if not (project.root / PEOPLE_FILE).exists():
                (project.root / PEOPLE_FILE).write_text(_PEOPLE)
            return project.address, project.branch
    return None


def _join(
    team: TeamFolder,
    project: TeamProject,
    store: str,
    people: tuple[str, str] | None,
    channel: str | None,
    progress: Progress,
) -> Joined:
    """The link comes last, since a running server takes a project up as soon as it is there."""
    moved = project.join(store, people, channel, progress)
    if (link := team.links / project.name).resolve() != project.root:
        link.unlink(missing_ok=True)
        link.symlink_to(project.root)
    joined = Joined(project.name, str(project.root), project.uncommitted(), remote=project.remote)
    if moved:
        joined.moved, joined.old_log = moved.head.position, str(project.relay.journal.folder)
        joined.fault = moved.problems[0].message if moved.problems else None
    return joined


def _steps(
    team: TeamFolder,
    server: ServerSettings,
    projects: list[TeamProject],
    joined: list[Joined],
    channel: str | None,
    *,
    is_running: bool,
) -> Iterator[str]:
    if not is_running and (lacking := nats_process.lacking()):
        yield lacking
    if not _has_slack_app(server):
        yield (
            "Open the link above to create the Slack app. Install it, generate an app-level token with "
            f"connections:write, and put both tokens, and one for the forge, in {team.settings_file}."
        )
    if not (channel or all(project.channel for project in projects)):
        yield "Invite @Relay to a channel, and name it: `relay team init --channel '#relay'`."
    yield "Run `relay people sync --write`."
    if changed := [shlex.quote(f"{each.path}/{name}") for each in joined for name in each.changed]:
        yield f"Commit and push {', '.join(changed)}. No password is in {'it' if len(changed) == 1 else 'them'}."
    if not is_running:
        yield "Run `relay team start`."
    if server.has_tls:
        yield f"On each other machine, run `relay team join` on a copy of {team.logins / 'relay.json'}."
