"""Turns the settings into what the sandbox lets through, and refuses settings under which that is too much."""

import json
import os
from pathlib import Path
from urllib.parse import unquote

from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.log.address import Address
from relay_events.log.exposure import takes_anyone
from relay_events.process.access import Grants
from relay_events.settings import Settings
from relay_events.settings_file import FILE_NAME


def grants_of(settings: Settings, checkout: Path) -> Grants:
    """A path may start with `~` or hold variables. A relative one is in the person's checkout."""

    def paths(names: tuple[str, ...]) -> tuple[Path, ...]:
        return tuple(checkout / os.path.expandvars(os.path.expanduser(name)) for name in names)

    access, lines = settings.access, (value for _, value in settings.checks if isinstance(value, str))
    ports = tuple(int(server.rpartition(":")[2]) for server in log.servers) if (log := _log(settings)) else ()
    return Grants(paths(access.read), paths(access.write), access.hosts, tuple(lines), ports)


def guard_log(settings: Settings, repo: Repo) -> None:
    """Refuse to start runs that could reach NATS and get in: they could answer their own questions."""
    if settings.access.hosts is not None or (log := _log(settings)) is None:
        return
    closed = "Or keep runs from reaching it: list the hosts that they need as `hosts` under [access] in relay.toml."
    if takes_anyone(log):
        cause = f"NATS at {log} takes clients with no login, so an agent could write to the log."
        mend = "Start it with `--user relay --pass PASSWORD`, and set RELAY_STORE=nats://relay:PASSWORD@HOST:PORT."
        raise Refused("log_exposed", f"{cause} {mend} {closed}")
    secret = log.login.get("password") or log.login.get("token")
    committed = repo.git.attempt("cat-file", "blob", f"HEAD:{FILE_NAME}").stdout if secret else b""
    if secret and f"{secret}@" in unquote(committed.decode(json.detect_encoding(committed), "replace")):
        cause = f"The NATS login is committed in {FILE_NAME}, where an agent could read it and write to the log."
        raise Refused("log_exposed", f"{cause} Change it, and put the address in RELAY_STORE. {closed}")


def _log(settings: Settings) -> Address | None:
    return None if settings.store == "local" else Address.parse(settings.store, str(settings.project))
