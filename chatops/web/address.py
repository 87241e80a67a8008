"""Where the track listens, and the address by which people reach each project on it."""

import errno
import socket
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.server import Projects

DEFAULT_PORTS = range(7400, 7900)
PREFIX = "/p/"
"""A project's pages are under this and its name. A server of one project has them at its root too."""
_served_here: dict[Path, str] = {}


def listen(projects: Projects, port: int | None) -> socket.socket:
    """Each project has a default port of its own, so that an open page finds the server again after a restart."""
    host = _host(projects)
    usual = DEFAULT_PORTS[0] if projects.several else _default_port(next(iter(projects)))
    wanted = usual if port is None else port
    try:
        return socket.create_server((host, wanted), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            cause = f"The track cannot listen on {host}, port {wanted}: {error.strerror}."
            raise Refused("cannot_listen", f"{cause} Check --port, and --host or [web] host in relay.toml.") from None
        if port is not None:
            cause = f"Port {port} is taken, perhaps by another `relay serve`."
            raise Refused("port_taken", f"{cause} Choose another with --port, or --port 0 for any free one.") from None
    return listen(projects, 0)


@contextmanager
def announced(projects: Projects, listener: socket.socket) -> Iterator[str]:
    """Give the server's address. Each project's is known to `public` in this process and, through a file, in others."""
    host, port = listener.getsockname()[:2]
    address, lock = _address(host, port), threading.Lock()
    files: dict[Path, Path] = {}

    def announce(relays: list[Relay]) -> None:
        with lock:
            for folder in files.keys() - {relay.folder for relay in relays}:
                _served_here.pop(folder, None)
                files.pop(folder).unlink(missing_ok=True)
            for relay in relays:
                where = (projects.url or address).rstrip("/") + path_of(relay)
                if relay.folder not in files or _served_here.get(relay.folder) != where:
                    _served_here[relay.folder] = where
                    files[relay.folder] = relay.folder / f"track-{port}.address"
                    files[relay.folder].write_text(where)

    try:
        with projects.watched(lambda: announce(list(projects))):
            announce(list(projects))
            yield address
    finally:
        announce([])


def path_of(relay: Relay) -> str:
    """What comes between the address of this process's track and a project's pages."""
    return PREFIX + relay.project if relay.projects.several else ""


def configured(relay: Relay) -> str | None:
    """The project's address for people on other machines, if the settings or the server give one."""
    url = url_of(relay)
    return url.rstrip("/") + path_of(relay) if url else None


def url_of(relay: Relay) -> str | None:
    """The server's public address, as this project knows it."""
    return relay.settings_in_files().web.url or relay.projects.url


def public(relay: Relay) -> str:
    """The project under `[web] url`, else on this process's track, else on the one started last on this machine."""
    served, url = _served_here.get(relay.folder) or _announced(relay), url_of(relay)
    if url:
        path = PREFIX + relay.project
        # Of a server on another machine, only the log can tell that it has other projects.
        is_one_of_several = served.endswith(path) if served else relay.views.of_project("served")
        return url.rstrip("/") + (path if is_one_of_several else "")
    if served:
        return served
    remedy = "Start it with `relay serve`, or reach a team's server with `/relay web` in Slack."
    raise Refused("no_track", f"The track is not being served on this machine. {remedy}")


def likely(relay: Relay) -> str:
    """The track's address, or while none is served, the one that `relay serve` will take."""
    with suppress(Refused):
        return public(relay)
    return _address(relay.settings().web.host, _default_port(relay))


def _announced(relay: Relay) -> str | None:
    with suppress(ValueError, FileNotFoundError):
        return max(relay.folder.glob("track-*.address"), key=lambda file: file.stat().st_mtime).read_text()
    return None


def _host(projects: Projects) -> str:
    """One project's setting must not open the others' pages to a network, so it counts only if all agree."""
    hosts = {relay.settings_in_files().web.host for relay in projects}
    return projects.host or (hosts.pop() if len(hosts) == 1 else "127.0.0.1")


def _default_port(relay: Relay) -> int:
    return DEFAULT_PORTS[zlib.crc32(relay.project.encode()) % len(DEFAULT_PORTS)]


def _address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
