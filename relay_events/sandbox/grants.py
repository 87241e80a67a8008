"""Turns the settings into what the sandbox lets through, and refuses settings under which that is too much."""

import os
from pathlib import Path

from relay_events.errors import Refused
from relay_events.git import disk
from relay_events.git.repo import Repo
from relay_events.log.nats.address import Address
from relay_events.log.nats.exposure import takes_anyone
from relay_events.sandbox.access import Grants
from relay_events.sandbox.environment import has_login
from relay_events.secrets.masking import FILE_BYTES
from relay_events.secrets.project import copied_files
from relay_events.settings import Settings
from relay_events.settings_file import FILE_NAME
from relay_events.text import decode


def grants_of(settings: Settings, checkout: Path) -> Grants:
    """Read the grants. A path may start with `~` or hold variables; a relative one is in the person's checkout."""

    def paths(names: tuple[str, ...]) -> tuple[Path, ...]:
        return tuple(checkout / os.path.expandvars(os.path.expanduser(name)) for name in names)

    access, lines = settings.access, (value for _, value in settings.checks if isinstance(value, str))
    ports = tuple(int(server.rpartition(":")[2]) for server in log.servers) if (log := _log(settings)) else ()
    return Grants(
        paths(access.read), paths(access.write), access.hosts, tuple(lines), ports, log.secret if log else None
    )


def guard_log(settings: Settings, repo: Repo, checkout: Path) -> None:
    """Refuse to start runs that could reach NATS and get in: they could answer their own questions."""
    if settings.access.hosts is not None or (log := _log(settings)) is None:
        return
    closed = "Or keep runs from reaching it: list the hosts that they need as `hosts` under [access] in relay.toml."
    if takes_anyone(log):
        cause = f"NATS at {log} takes clients with no login, so an agent could write to the log."
        mend = "Start it with `--user relay --pass PASSWORD`, and set RELAY_STORE=nats://relay:PASSWORD@HOST:PORT."
        raise Refused("log_exposed", f"{cause} {mend} {closed}")
    if not (secret := log.secret):
        return
    if has_login(decode(repo.git.attempt("cat-file", "blob", f"HEAD:{FILE_NAME}").stdout, "replace"), secret):
        cause = f"The NATS login is committed in {FILE_NAME}, where an agent could read it and write to the log."
        raise Refused("log_exposed", f"{cause} Change it, and put the address in RELAY_STORE. {closed}")
    for path in copied_files(checkout, settings):
        if has_login(decode(disk.start_of(path.resolve(), FILE_BYTES), "replace"), secret):
            cause = f"The NATS login is in {path.relative_to(checkout)}, which checks.copy gives to agents."
            raise Refused("log_exposed", f"{cause} Move it to a file that is not copied. {closed}")


def _log(settings: Settings) -> Address | None:
    return None if settings.store == "local" else Address.parse(settings.store, str(settings.project))
