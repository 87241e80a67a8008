"""Writes the configuration of a team's nats-server from the files of deploy/nats, and a file for each login."""

import json
import re
import secrets
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from chatops.setup.team import certificates
from chatops.setup.team.folder import LOOPBACK, ServerSettings, TeamFolder
from relay_events.log.disk import make_folder, replace_file, write_once
from relay_events.log.nats.logins import Login, save

CONFIGURATION, PID, OUTPUT = "nats.conf", "nats-server.pid", "nats-server.log"
_HEADING = "# `relay team init` writes this file anew each time.\n"


def template(name: str) -> str:
    """Read a file of deploy/. In a checkout these are links to it, and a wheel holds their content."""
    return (files("chatops.setup") / "templates" / name).read_text("utf-8")


def listens_on(server: ServerSettings) -> str:
    return "0.0.0.0" if server.has_tls and server.host.lower() != "localhost" else LOOPBACK


def write(team: TeamFolder, server: ServerSettings, projects: Iterable[str]) -> None:
    """Keep the passwords and the authority, and write all else anew. This machine gets the login `relay`."""
    make_folder(team.nats)
    accounts = _for_each(template("permissions.conf"), sorted(projects))
    passwords = {
        user: _password(team.nats, user) for user in map(str.lower, re.findall(r"\$NATS_(\w+)_PASSWORD", accounts))
    }
    authority = certificates.issue(team.nats, server.host) if server.has_tls else None

    def path(name: str) -> str:
        return json.dumps(str(team.nats / name), ensure_ascii=False)

    own = [
        f'host: "{listens_on(server)}"',
        f"port: {server.port}",
        f"pid_file: {path(PID)}",
        f"log_file: {path(OUTPUT)}",
        "logfile_size_limit: 10MB",
        *([f"tls {{ cert_file: {path('server.pem')}, key_file: {path('server.pem')} }}"] if authority else []),
        f"NATS_DATA: {path('data')}",
        *(f'NATS_{user.upper()}_PASSWORD: "{password}"' for user, password in passwords.items()),
    ]
    # An included file would not see the variables.
    single = re.sub(r"^(#|port:|include ).*\n", "", template("single.conf"), flags=re.MULTILINE)
    replace_file(team.nats / CONFIGURATION, "\n".join((_HEADING, *own, "", single.strip(), "", accounts)).encode())
    for user, password in passwords.items():
        login = Login(store=server.store, user=user, password=password, authority=authority)
        replace_file(team.logins / f"{user}.json", login.as_file())
        if user == "relay":
            save(login)


def _password(folder: Path, user: str) -> str:
    write_once(folder / f"{user}.password", secrets.token_hex(24).encode())
    return (folder / f"{user}.password").read_text().strip()


def _for_each(text: str, projects: list[str]) -> str:
    """Give each line that names the project once for each."""
    lines = text.splitlines(keepends=True)
    return "".join(
        line.replace("PROJECT", name) for line in lines for name in (projects if "PROJECT" in line else [""])
    )
