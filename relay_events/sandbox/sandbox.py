"""Confines a program, so that it sees only what it needs. Unless it is switched off, nothing runs without it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from relay_events.errors import Refused
from relay_events.sandbox import caches, credentials, environment, hints, scratch
from relay_events.sandbox.access import Access, Grants
from relay_events.sandbox.backends import BACKENDS, SandboxBackend
from relay_events.sandbox.container.backend import Container
from relay_events.sandbox.container.lending import is_relative
from relay_events.sandbox.container.plan import Plan
from relay_events.sandbox.layout import Layout
from relay_events.sandbox.network import Network, Proxy
from relay_events.sandbox.view import View
from relay_events.sandbox.wrapped import Wrapped

__all__ = ["Access", "Confined", "Grants", "Sandbox"]

_WAY_ROUND = 'To run agents with all your own rights instead, set sandbox = "off" in relay.toml.'
_PROBE = """
read word < "$1/shown" && echo "$word" > "$TMPDIR/written"
(read word < "$2/hidden" && echo "$word")
(echo changed > "$1/shown")
(echo changed > "$2/hidden")
exit 0
"""
_proven: set[str] = set()


@dataclass(frozen=True)
class Confined:
    """A run that is ready to start, with what it was shown."""

    wrapped: Wrapped
    env: Mapping[str, str]
    view: View | None = None
    proxy: Proxy | None = None

    def kept_from(self, argv: Sequence[str], cwd: Path, output: bytes, *, failed: bool) -> str | None:
        """The hosts that were refused, and the hidden paths that a failed run asked for. As sentences."""
        refused = [*self.proxy.refused] if self.proxy else []
        if not (failed and self.view):
            return hints.sentences(refused, [], [])
        if self.proxy:
            ports = (port for port in hints.local_ports(output) if str(port) != self.env.get("RELAY_PORT"))
            refused += [f"localhost:{port}" for port in ports if self.proxy.could_list(port)]
        paths = hints.hidden_paths(self.view, argv, output, cwd, credentials.home(self.env))
        return hints.sentences(list(dict.fromkeys(refused)), paths, hints.hidden_logins(self.view, output))


@dataclass
class Sandbox:
    """`cache_store` is where lanes' tool caches are kept. `guard` raises if confining a run would not be enough."""

    mode: Literal["auto", "required", "container", "off"]
    hidden: Sequence[Path] = ()
    cache_store: Path | None = None
    checkouts: Sequence[Path] = ()
    grants: Callable[[], Grants] = Grants
    guard: Callable[[], None] = lambda: None
    plan: Callable[[], Plan] | None = None
    """What containers are made from, as of now."""
    neighbours: Callable[[], Sequence[Path]] = tuple
    """The checkouts of the server's other projects, which are hidden as Relay's state is."""

    def __post_init__(self) -> None:
        self.active, self.has_image = self.mode != "off", self.mode == "container"
        self._native = BACKENDS.get(sys.platform, BACKENDS["linux"])()

    @property
    def backend(self) -> SandboxBackend:
        return self.container() or self._native

    def container(self) -> Container | None:
        """The engine and the image that runs get now, if they get any. Refuses if either is lacking."""
        if not self.has_image:
            return None
        assert self.plan
        return Container(self.plan())

    @property
    def why_not(self) -> str | None:
        """Why runs cannot be confined here, and how to mend that."""
        return self._fault_of(self.backend) if self.active else 'The sandbox is switched off by sandbox = "off".'

    def check(self) -> SandboxBackend | None:
        """Refuse, unless runs will be confined, by the backend that is returned, or the person has waived that."""
        if not self.active:
            return None
        if why_not := self._fault_of(backend := self.backend):
            raise Refused("no_sandbox", why_not if self.has_image else f"{why_not} {_WAY_ROUND}")
        self.guard()
        return backend

    def finds(self, program: str, cwd: Path, env: Mapping[str, str]) -> bool:
        """Whether there is such a program on this machine, or in the image that runs get."""
        if shutil.which(cwd / program if "/" in program else program, path=env.get("PATH", os.defpath)):
            return True
        return self.has_image and not (is_relative(program) or self.image_lacks(program))

    def image_lacks(self, program: str) -> bool:
        """Whether runs get an image that has no such program. One that is named from a folder is the project's."""
        container = None if is_relative(program) else self.container()
        return bool(container and not container.find(program))

    def stamp(self) -> list[str]:
        """What a run's result depends on besides the worktree: the image, if there is one."""
        return [container.image] if (container := self.container()) else []

    @contextmanager
    def confine(
        self, backend: SandboxBackend | None, argv: Sequence[str], access: Access, temp: Path, env: Mapping[str, str]
    ) -> Iterator[Confined]:
        """Prepare one run, for the backend that `check` returned."""
        with ExitStack() as cleanup:
            if backend:
                yield self._confine(backend, argv, access, self.grants(), temp, env, self._store(), cleanup)
            else:
                yield Confined(Wrapped(argv, env), env)

    def reserve_caches(self, worktree: Path, user: str, trusted: Callable[[], str]) -> None:
        """For a worktree that lanes take turns in: only what the `trusted` user left in its caches reaches the next."""
        if self.active:
            overlaid = self.backend.placing(store := self._store()) == "overlay"
            caches.reserve(store, worktree.resolve(), user, None if overlaid else trusted())

    def _fault_of(self, backend: SandboxBackend) -> str | None:
        if backend.program is None:
            return f"Agents run only in a sandbox, and {backend.name} is not installed. {backend.if_absent}"
        if backend.program not in _proven and (fault := self._probe(backend)):
            return f"Agents run only in a sandbox, and {backend.name} does not work here ({fault}). {backend.if_broken}"
        _proven.add(backend.program)
        return None

    def _store(self) -> Path:
        store = (self.cache_store or scratch.root() / "caches").resolve()
        store.mkdir(parents=True, exist_ok=True)
        return store

    def _confine(
        self,
        backend: SandboxBackend,
        argv: Sequence[str],
        access: Access,
        grants: Grants,
        temp: Path,
        env: Mapping[str, str],
        store: Path,
        cleanup: ExitStack,
    ) -> Confined:
        hidden = (*self.hidden, *self.neighbours())
        state, checkouts = (tuple(path.resolve() for path in paths) for paths in (hidden, self.checkouts))
        layout = Layout(state, checkouts, store, backend.placing(store), self.has_image and not access.on_machine)
        if isinstance(backend, Container):
            access = backend.needs(argv, access, env)
        # A reviewer's program may load from its home or a cache, so it must not get those that the builder wrote.
        if access.writable and not access.on_machine:
            own_caches = caches.folder_for(store, access.cwd.resolve())
        else:
            own_caches = cleanup.enter_context(scratch.folder(store))
        view = layout.view(access, grants, env, temp, cleanup.enter_context(scratch.folder()), own_caches)
        env, proxy = {**environment.without(grants.log_secret, env), **view.env, **access.env}, None
        if access.network and grants.hosts is not None:
            proxy = Proxy((*grants.hosts, *access.hosts), grants.log_ports, cleanup)
            env |= proxy.variables(env.get("MAVEN_OPTS", ""))
        network = Network(access.network and proxy is None, int(env.get("RELAY_PORT", 1)), proxy, bool(access.serves))
        return Confined(backend.wrap(argv, access, env, view, network, cleanup), env, view, proxy)

    def _probe(self, backend: SandboxBackend) -> str | None:
        """Run a shell as a reviewer would be run. It must do what is allowed, and fail to do what is not."""
        with ExitStack() as cleanup:
            cwd, other, temp, store = (cleanup.enter_context(scratch.folder()) for _ in range(4))
            (cwd / "shown").write_text("shown\n")
            (other / "hidden").write_text("hidden\n")
            argv, env = ("/bin/sh", "-c", _PROBE, "sh", str(cwd), str(other)), {"TMPDIR": str(temp), "PATH": os.defpath}
            try:
                line = self._confine(backend, argv, Access(cwd, False), Grants(), temp, env, store, cleanup).wrapped
                code, stdout, stderr = _to_its_end(line, cwd)
            except (OSError, subprocess.TimeoutExpired) as error:
                return getattr(error, "strerror", None) or "it gave no answer"
            if code or not (temp / "written").exists():
                cause = line.why_not_started(stderr) or stderr.decode(errors="replace").strip()
                return cause[-300:] or "it started nothing"
            if (temp / "written").stat().st_uid != os.getuid():
                return "the files that it writes are not yours"
            if "changed\n" in ((cwd / "shown").read_text(), (other / "hidden").read_text()):
                return "it let a forbidden write through"
            return "it let a hidden file be read" if b"hidden" in stdout else None


def _to_its_end(wrapped: Wrapped, cwd: Path) -> tuple[int, bytes, bytes]:
    """Run a program that prints little, and return its exit code and both streams."""
    with wrapped.start(cwd) as process:
        try:
            process.wait(60)
        finally:
            code = process.poll()
            process.kill()
            wrapped.clear_up(code)
        return wrapped.exit_code(process.wait()), *process.communicate(timeout=60)
