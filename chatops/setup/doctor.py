"""Tries every part of the set-up, and goes on past failures. It appends nothing to the log."""

import asyncio
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import get_args

from chatops.setup import live
from chatops.setup.dry_run import rehearse
from chatops.setup.findings import Diagnosis
from owners.codeowners import CodeOwners
from owners.patterns import matches
from relay_events.agents.agent import probe
from relay_events.agents.programs import adapter_for
from relay_events.agents.servers import WORKTREE
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.git.base import Base
from relay_events.git.program import Git, complaint, hide_credentials, operand
from relay_events.git.remotes import NETWORK_SECONDS
from relay_events.log.nats.address import Address
from relay_events.log.nats.exposure import takes_anyone
from relay_events.log.nats.presence import check_may_write
from relay_events.runner.stages.agent_run import spec_for
from relay_events.settings import Role
from relay_events.settings_file import FILE_NAME
from relay_events.speech import transcribe

Part = Callable[[Relay], Iterable[Diagnosis]]

OLDEST_GIT = (2, 38)
_SCRIPT = re.compile(r"\./.+|(?!-|\.\./).*\.(py|sh|js|mjs|ts|rb)")
_BEFORE_A_SCRIPT = ("run", "-u", "-I", "-B", "-S", "-E")


def examine(
    cwd: Path, starting: Callable[[str], None], paying: Callable[[str], None] | None = None
) -> Iterator[tuple[str, Diagnosis]]:
    """Each finding with its part, as soon as it is known. A part that meets an earlier failure is skipped.

    `starting` hears of each of the project's commands, as they can take minutes. With `paying`, which hears
    first what that costs, it ends with a real lane.
    """
    causes: dict[str, str] = {}
    results: list[tuple[str, str]] = []
    relay = cache(lambda: Relay(cwd))
    parts: dict[str, Part] = {**_PARTS, "checks": lambda relay: rehearse(relay, _base_of(relay).tip(), starting)}
    if paying:
        parts["live"] = partial(_live, starting, paying, results)
    try:
        for part in ("git", *parts):
            try:
                for finding in _git(cwd) if part == "git" else parts[part](relay()):
                    results.append((part, finding.result))
                    yield part, finding
            except (RelayError, OSError) as error:
                message = error.message if isinstance(error, RelayError) else f"{error}. Check its permissions."
                results.append((part, "failed"))
                first = causes.setdefault(message, part)
                skipped = Diagnosis("skipped", f"Mend {first} first.")
                yield part, Diagnosis("failed", message) if first == part else skipped
    finally:
        if relay.cache_info().currsize:
            relay().close()


def _git(cwd: Path) -> Iterator[Diagnosis]:
    version = Git(cwd)("--version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) >= OLDEST_GIT:
        yield Diagnosis("passed", version)
    else:
        yield Diagnosis("failed", f"{version} is too old. Install git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later.")


def _repository(relay: Relay) -> Iterator[Diagnosis]:
    yield Diagnosis("passed", str(relay.repo.root))
    if relay.repo.user_email() is None:
        yield Diagnosis("warning", "Relay knows you by your address. Set it with `git config user.email ADDRESS`.")


def _settings(relay: Relay) -> Iterator[Diagnosis]:
    settings = relay.settings()
    yield Diagnosis("passed", f"{FILE_NAME} loads. The project is {relay.project}.")
    if relay.settings_problem:
        yield Diagnosis("warning", relay.settings_problem)
    if len(names := settings.directory.holders([relay.repo.user_email() or ""])) > 1:
        cause = f"{' and '.join(names)} have your address, so Relay cannot tell which you are."
        yield Diagnosis("warning", f"{cause} If both are you, give the entries one name.")
    if settings.strict and len(settings.people) < 2:
        yield Diagnosis("warning", "With strict = true, nobody can approve their own lane. Add others under [people].")


def _base(relay: Relay) -> Iterator[Diagnosis]:
    base = _base_of(relay)
    tip = base.tip(fetch=True)
    where = f"{base.branch} on {hide_credentials(base.remote)}" if base.remote else f"the local branch {base.branch}"
    yield Diagnosis("passed", f"Lanes land on {where}, now at {tip[:10]}.")
    if base.remote and relay.settings().land.via == "push":
        words = ("push", "--dry-run", operand(base.remote), f"{tip}:refs/heads/{base.branch}")
        if (pushed := relay.repo.git.attempt(*words, timeout=NETWORK_SECONDS)).returncode:
            yield Diagnosis("failed", f"git cannot push there ({complaint(pushed)}). Give git a login that may push.")
    files = relay.repo.files(tip) if relay.settings().specs else []
    for pattern in relay.settings().specs:
        if not any(matches([pattern], path) for path in files):
            yield Diagnosis("warning", f"No file on the base matches {pattern}. Commit the specs, or mend `specs`.")


def _base_of(relay: Relay) -> Base:
    settings = relay.settings()
    return Base(relay.repo, settings.base or relay.repo.default_base(settings.land.remote), settings.land.remote)


def _state(relay: Relay) -> Iterator[Diagnosis]:
    try:
        tempfile.TemporaryFile(dir=relay.folder).close()
    except OSError as error:
        yield Diagnosis(
            "failed", f"{relay.folder} cannot be written: {error.strerror}. Set RELAY_HOME to another place."
        )
    else:
        yield Diagnosis("passed", str(relay.folder))
    if relay.home.is_relative_to(relay.repo.main_root):
        yield Diagnosis("warning", "Relay's state lies inside the checkout. Set RELAY_HOME to a folder outside it.")


def _log(relay: Relay) -> Iterator[Diagnosis]:
    address = Address.parse(relay.settings().store, relay.project) if relay.journal.remote else None
    events = relay.follower.catch_up().position
    yield Diagnosis("passed", f"{events:,} events, {f'on NATS at {address}' if address else 'in a local file'}.")
    if address:
        try:
            check_may_write(relay.journal.connection)
        except Refused:
            advice = "That suits a viewer. Anyone else needs the login `relay`, which `relay team join` saves."
            yield Diagnosis("warning", f"This NATS login may only read. {advice}")
    if address and takes_anyone(address):
        danger = "NATS asks for no login, so any program that reaches it can answer Relay's questions."
        yield Diagnosis("warning", f"{danger} Give the server credentials, and set NATS_CREDS.")
    elif address and "@" in relay.settings().store and not os.environ.get("RELAY_STORE"):
        yield Diagnosis("warning", f"Whoever can read {FILE_NAME} has the NATS login. Move the address to RELAY_STORE.")


def _sandbox(relay: Relay) -> Iterator[Diagnosis]:
    if relay.sandbox.active:
        relay.sandbox.check()
        confines = f"{relay.sandbox.backend.name} confines agents and the project's commands"
        container = relay.sandbox.container()
        yield Diagnosis("passed", f"{confines} {container.description()}." if container else f"{confines}.")
        yield from (Diagnosis("warning", warning) for warning in (container.warnings() if container else ()))
    else:
        danger = "Without it, agents and tests can read and write all that you can, Relay's log included."
        yield Diagnosis("warning", f"{relay.sandbox.why_not} {danger}")


def _agents(relay: Relay) -> Iterator[Diagnosis]:
    settings = relay.settings()
    specs = {role: spec_for(settings, role) for role in get_args(Role) if role != "second" or settings.agents.second}
    for role, spec in specs.items():
        roles = [other for other in specs if specs[other] == spec]
        if role != roles[0]:
            continue
        about = f"For {', '.join(roles)}:"
        if problem := probe(spec, relay.sandbox, relay.checkout) or _absent_script(relay, spec.command or (), "agents"):
            yield Diagnosis("failed", f"{about} {relay.masker.mask(problem)}")
        elif adapter_for(spec).login_check is None:
            yield Diagnosis("passed", f"{about} {adapter_for(spec).program[0]} is there. It was not started.")
        else:
            yield Diagnosis("passed", f"{about} {spec.use} starts and has a login. No model was called.")
        # Any brief may send its agent to git, as for the rest of a long diff.
        if lacking := " and ".join(filter(relay.sandbox.image_lacks, ("git", *adapter_for(spec).relies_on))):
            yield Diagnosis("warning", f"{about} the image lacks {lacking}, which the agent needs. Add that to it.")
    for name, server in settings.mcp.items():
        command = [word.replace(f"{WORKTREE}/", "./") for word in server.command]
        if "/" not in command[0] and not relay.sandbox.finds(command[0], Path(), {**os.environ, **server.env}):
            yield Diagnosis("failed", f"{command[0]} is not on PATH. Install it, or mend `command` under [mcp.{name}].")
        elif problem := _absent_script(relay, command, f"mcp.{name}"):
            yield Diagnosis("failed", f"For the MCP server {name}: {relay.masker.mask(problem)}")
        else:
            yield Diagnosis("passed", f"The MCP server {name} is there. It was not started.")


def _absent_script(relay: Relay, command: Sequence[str], table: str) -> str | None:
    """An agent or an MCP server starts in a folder that has only what is on the base."""
    words = [program for program in command[:1] if "/" in program]
    script = next((word for word in command[1:] if word not in _BEFORE_A_SCRIPT), "")
    for word in (*words, *filter(_SCRIPT.fullmatch, [script])):
        if word.startswith("/"):
            if not (Path(word).exists() or relay.sandbox.finds(word, Path(), {})):
                return f"There is no {word}. Mend `command` under [{table}]."
        elif _SCRIPT.fullmatch(word):
            files, path = relay.repo.files(_base_of(relay).tip()), os.path.normpath(word)
            if path != "." and not any(f"{file}/".startswith(f"{path}/") for file in files):
                return f"{word} is not on the base, so no lane has it. Commit it, or give its whole path in `command`."
    return None


def _owners(relay: Relay) -> Iterator[Diagnosis]:
    directory = relay.settings().directory
    owners = CodeOwners.load(partial(relay.repo.read, _base_of(relay).tip()), relay.settings().owners.dialect)
    if owners.path is None:
        yield Diagnosis("passed", "The base has no CODEOWNERS, so questions go to the product role or a lane's author.")
        return
    yield from (Diagnosis("warning", f"{owners.path}: {warning}") for warning in owners.warnings)
    you = relay.repo.user_email() or ""
    if unknown := [handle for handle in directory.unmapped(owners.handles) if not directory.holds(you, [handle])]:
        until = "an admin must stand in" if directory.with_role("admin") else "lanes on their files cannot land"
        mend = f"Add their handles under [people], as `relay people sync` proposes. Until then {until}."
        yield Diagnosis("warning", f"These owners cannot be reached: {', '.join(unknown)}. {mend}")
    else:
        yield Diagnosis("passed", f"Every owner in {owners.path} is under [people].")


def _slack(relay: Relay) -> Iterator[Diagnosis]:
    if not (relay.settings().slack.channel or os.environ.get("SLACK_BOT_TOKEN") or os.environ.get("SLACK_APP_TOKEN")):
        yield Diagnosis("skipped", "Not set up. Questions wait in the terminal and on the track.")
        return
    from chatops.slack import doctor

    yield from _judged(doctor.examine(relay))


def _forge(relay: Relay) -> Iterator[Diagnosis]:
    from relay_events.forges import doctor

    unused = Diagnosis("skipped", "Not needed: lanes do not land by pull request.")
    yield from _judged(doctor.examine(relay.repo, relay.settings())) or [unused]


def _speech(relay: Relay) -> Iterator[Diagnosis]:
    if relay.settings().speech.model_fields_set:
        transcribe.check_installed()
        source = transcribe.source_of(relay)
        asyncio.run(transcribe.in_child("check", source, relay.settings().speech.language))
        yield Diagnosis("passed", f"{source.name} loads, from {source.converted}.")


def _live(
    starting: Callable[[str], None], paying: Callable[[str], None], results: list[tuple[str, str]], relay: Relay
) -> Iterator[Diagnosis]:
    failed = (part for part, result in results if result == "failed")
    if first := next((part for part in failed if part not in ("owners", "slack", "forge", "speech", "checks")), None):
        yield Diagnosis("skipped", f"Mend {first} first. No model was called.")
        return
    paying(live.COST)
    yield from live.try_a_lane(relay, _base_of(relay).tip(), starting)


def _judged(results: list[tuple[bool, str]]) -> list[Diagnosis]:
    return [Diagnosis("passed" if ok else "failed", text) for ok, text in results]


_PARTS: dict[str, Part] = {
    "repository": _repository,
    "settings": _settings,
    "base": _base,
    "state": _state,
    "log": _log,
    "sandbox": _sandbox,
    "agents": _agents,
    "owners": _owners,
    "slack": _slack,
    "forge": _forge,
    "speech": _speech,
}
