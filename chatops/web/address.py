"""Where the track listens, and the address by which people reach it."""

import errno
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay_events.bootstrap import Relay
from relay_events.errors import Refused

DEFAULT_PORTS = range(7400, 7900)
_served_here: dict[Path, str] = {}


def listen(relay: Relay, port: int | None) -> socket.socket:
    """Each project has a default port of its own, so that an open page finds the server again after a restart."""
    host = relay.settings().web.host
    wanted = _default_port(relay) if port is None else port
    try:
        return socket.create_server((host, wanted), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            cause = f"The track cannot listen on {host}, port {wanted}: {error.strerror}."
            raise Refused("cannot_listen", f"{cause} Check --port, and [web] host in relay.toml.") from None
        if port is not None:
            cause = f"Port {port} is taken, perhaps by another `relay serve`."
            raise Refused("port_taken", f"{cause} Choose another with --port, or --port 0 for any free one.") from None
    return listen(relay, 0)


@contextmanager
def announced(relay: Relay, listener: socket.socket) -> Iterator[str]:
    """The listener's address, known to `public` in this process and, through a file, in others."""
    host, port = listener.getsockname()[:2]
    address = _address(host, port)
    file = relay.folder / f"track-{port}.address"
    _served_here[relay.folder] = address
    file.write_text(address)
    try:
        yield address
    finally:
        _served_here.pop(relay.folder, None)
        file.unlink(missing_ok=True)


def public(relay: Relay) -> str:
    """`[web] url`, else the track of this process, else the one that was started last on this machine."""
    if address := relay.settings().web.url or _served_here.get(relay.folder):
        return address.rstrip("/")
    with suppress(ValueError, FileNotFoundError):
        return max(relay.folder.glob("track-*.address"), key=lambda file: file.stat().st_mtime).read_text()
    raise Refused("no_track", "The track is not being served. Start it with `relay serve`.")


def likely(relay: Relay) -> str:
    """The track's address, or while none is served, the one that `relay serve` will take."""
    with suppress(Refused):
        return public(relay)
    return _address(relay.settings().web.host, _default_port(relay))


def _default_port(relay: Relay) -> int:
    return DEFAULT_PORTS[zlib.crc32(relay.project.encode()) % len(DEFAULT_PORTS)]


def _address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
