"""Limits a run to a list of hosts: it has no network of its own, and reaches them through a proxy in Relay."""

import base64
import os
import re
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

from relay_events.sandbox import scratch
from relay_events.sandbox.inlet import open_inlet
from relay_events.sandbox.launcher import join
from relay_events.sandbox.view import View

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy")
_CONNECT_SECONDS = 30
_LONGEST_HEAD = 64 * 1024
_MOST_CONNECTIONS = 256
_HOP_BY_HOP = re.compile(rb"(proxy-[\w-]+|connection|keep-alive):", re.I)

Handler = Callable[[socket.socket], None]


def _split(entry: str) -> tuple[str, int | None]:
    """The name and port of `host` or `host:port`, where the name may be a pattern."""
    name, colon, port = entry.rpartition(":")
    if not colon or entry.endswith("]"):
        name, port = entry, ""
    return name.strip("[]").lower().rstrip("."), int(port) if port else None


def _matches(host: str, pattern: str) -> bool:
    """Match a host. A leading `*.` stands for any subdomain; any other wildcard stays within one label."""
    if pattern.startswith("*."):
        return host.endswith(pattern[1:])
    return host.count(".") == pattern.count(".") and fnmatchcase(host, pattern)


class Proxy:
    """An HTTP proxy for one run. A listed port on loopback is also joined directly, for any protocol."""

    def __init__(self, hosts: Sequence[str], log_ports: Sequence[int], cleanup: ExitStack) -> None:
        self._allowed = [entry for entry in map(_split, hosts) if entry[1] not in log_ports]
        self._log_ports, self._cleanup = log_ports, cleanup
        self._local = {port: name for name, port in self._allowed if name in _LOOPBACK and port and port >= 1024}
        self._slots = threading.Semaphore(_MOST_CONNECTIONS)
        self.folder, self.port = cleanup.enter_context(scratch.folder()), cleanup.enter_context(scratch.port())
        self.refused: list[str] = []

    def variables(self, java_options: str) -> dict[str, str]:
        """Name the proxy. Loopback stays direct, for tests' servers, unless the list needs the proxy to get there."""
        through = {name for name, port in self._allowed if port not in self._local}
        direct = [name for name in _LOOPBACK if name not in through]
        lower = dict.fromkeys(_VARIABLES, f"http://127.0.0.1:{self.port}") | {"no_proxy": ",".join(direct)}
        java = (f"-D{each}.proxyHost=127.0.0.1 -D{each}.proxyPort={self.port}" for each in ("http", "https"))
        others = {"NODE_USE_ENV_PROXY": "1", "MAVEN_OPTS": " ".join((java_options, *java))}
        return lower | {name.upper(): value for name, value in lower.items()} | others

    def listen_in_folder(self) -> dict[int, Path]:
        """Each port that the run should find on its loopback, with the Unix socket behind it."""
        handlers: dict[int, Handler] = {port: partial(_pass_on, name, port) for port, name in self._local.items()}
        handlers[self.port] = self._answer
        for port, handler in handlers.items():
            self._serve(socket.create_server(str(self.folder / str(port)), family=socket.AF_UNIX), handler)
        return {port: self.folder / str(port) for port in handlers}

    def listen_on_loopback(self) -> list[int]:
        """The ports that the run must be let through to."""
        self._serve(socket.create_server(("127.0.0.1", self.port)), self._answer)
        return [self.port, *self._local]

    def allows(self, host: str, port: int) -> bool:
        listed = any(only in (None, port) and _matches(host, name) for name, only in self._allowed)
        return listed and port not in self._log_ports

    def could_list(self, port: int) -> bool:
        """Whether an entry for this port on loopback would join it, where none does now."""
        return port not in (*self._local, *self._log_ports, self.port)

    def _serve(self, listener: socket.socket, handler: Handler) -> None:
        def handle(client: socket.socket) -> None:
            with client, suppress(OSError, ValueError):
                handler(client)
            self._slots.release()

        def accept() -> None:
            with suppress(OSError):
                while self._slots.acquire():
                    threading.Thread(target=handle, args=(listener.accept()[0],), daemon=True).start()

        def close() -> None:
            with listener, suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)

        self._cleanup.callback(close)
        threading.Thread(target=accept, daemon=True).start()

    def _answer(self, client: socket.socket) -> None:
        (first, *headers), body = _read_head(client)
        method, target, version = first.decode("ascii").split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        host, port = (url.hostname or "").rstrip("."), url.port or (80 if url.scheme == "http" else 443)
        if not re.fullmatch(r"[\w.:-]{1,253}", host):
            return
        if not self.allows(host, port):
            name = host if port in (80, 443) else f"{host}:{port}"
            if port not in self._log_ports and name not in self.refused and len(self.refused) < _MOST_CONNECTIONS:
                self.refused.append(name)
            client.sendall(_response("403 Forbidden", f"Relay's sandbox refused {name}: it is not in access.hosts."))
            return
        try:
            server = _connect(host, port)
        except OSError as error:
            client.sendall(_response("502 Bad Gateway", f"{host}:{port} could not be reached: {error}"))
            return
        with server:
            if method == "CONNECT":
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            else:
                # One request to a connection: the next one might be for another host.
                line = f"{method} {url.path or '/'}{url.query and '?'}{url.query} {version}".encode()
                kept = (header for header in headers if not _HOP_BY_HOP.match(header))
                server.sendall(b"\r\n".join((line, *kept, b"Connection: close", b"", b"")))
            server.sendall(body)
            join(client, server)


@dataclass(frozen=True)
class Network:
    """All of it, the hosts behind a proxy, or none. `own_port` is the run's `PORT`, on which it may `serve` others."""

    is_open: bool
    own_port: int
    proxy: Proxy | None = None
    serve: bool = False

    def joined(self, view: View, cleanup: ExitStack) -> list[str]:
        """Open the sockets that lead out of a run's own loopback and into it. Returns the launcher's words for them."""
        sockets = {str(port): path for port, path in self.proxy.listen_in_folder().items()} if self.proxy else {}
        if self.serve and not self.is_open:
            sockets[f"+{self.own_port}"] = open_inlet(self.own_port, cleanup)
        for path in sockets.values():
            view.show(path.parent)
        return [f"{port}={path}" for port, path in sockets.items()]


def _pass_on(host: str, port: int, client: socket.socket) -> None:
    with _connect(host, port) as server:
        join(client, server)


def _connect(host: str, port: int) -> socket.socket:
    """Connect through the person's own proxy, where they have one."""
    theirs = getproxies_environment().get("http" if port == 80 else "https")
    if not theirs or host in _LOOPBACK or proxy_bypass(host):
        server = socket.create_connection((host, port), _CONNECT_SECONDS)
    else:
        url = urlsplit(theirs if "://" in theirs else f"http://{theirs}")
        lines = [f"CONNECT {host}:{port} HTTP/1.1", f"Host: {host}:{port}"]
        if url.username:
            login = os.fsencode(f"{unquote(url.username)}:{unquote(url.password or '')}")
            lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
        server = socket.create_connection((url.hostname, url.port or 80), _CONNECT_SECONDS)
        server.sendall("\r\n".join((*lines, "", "")).encode())
        if b" 200" not in (status := _read_head(server)[0][0]):
            server.close()
            raise OSError(f"your own proxy said {status[:80].decode(errors='replace')}")
    server.settimeout(None)
    return server


def _read_head(peer: socket.socket) -> tuple[list[bytes], bytes]:
    """The lines of an HTTP message's head, and whatever came after it."""
    data = b""
    while b"\r\n\r\n" not in data:
        if len(data) > _LONGEST_HEAD or not (chunk := peer.recv(65536)):
            raise OSError("no whole HTTP head")
        data += chunk
    head, _, rest = data.partition(b"\r\n\r\n")
    return head.split(b"\r\n"), rest


def _response(status: str, text: str) -> bytes:
    body = f"{text}\n".encode()
    return f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
