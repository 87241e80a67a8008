"""Where one project's secrets come from, and which names and words are its own."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from relay_events.git import disk
from relay_events.git.repo import Repo
from relay_events.secrets import words
from relay_events.secrets.masking import Masker
from relay_events.settings import Settings

SLOW_LOOK_SECONDS = 0.005
REMEMBER_SECONDS = 30


def private_files(copies: Iterable[Path]) -> Iterator[Path]:
    """The copied files that may hold the person's secrets: all but installed packages."""
    for path in copies:
        if not disk.is_folder(path):
            yield path
        elif path.name != "node_modules" and not (path / "pyvenv.cfg").exists():
            yield from private_files(path.iterdir())


def copied_files(checkout: Path, settings: Settings) -> Iterator[Path]:
    """Those of them that `checks.copy` names in a checkout."""
    for pattern in settings.checks.copied:
        with suppress(ValueError, NotImplementedError, OSError):
            yield from private_files(checkout.glob(pattern))


class ProjectSecrets:
    def __init__(self, repo: Repo, checkout: Path, settings: Callable[[], Settings]) -> None:
        self._repo, self._checkout, self._settings = repo, checkout, settings
        self._taught: Settings | None = None
        self._stamps: dict[Path, tuple[int, int]] = {}
        self._next_look = 0.0
        self._lock = threading.Lock()
        self._in_base = lru_cache(maxsize=256)(self._search_base)

    def teach(self, masker: Masker) -> None:
        """Reads only what has changed. Thousands of copied files are looked at for a twentieth of the time."""
        with self._lock:
            if (settings := self._settings()) is not self._taught:
                self._taught, self._next_look = settings, 0
                masker.learn({"store": settings.store, "NATS_PASSWORD": _nats_secret(settings)})
                for _, agent in settings.agents:
                    masker.learn(agent.env if agent else {})
                for server in settings.mcp.values():
                    masker.learn(server.env)
            if settings.checks.copied and time.monotonic() >= self._next_look:
                began = time.thread_time()
                stamps = dict(self._copied(settings))
                spent = time.thread_time() - began
                self._next_look = time.monotonic() + 20 * spent if spent > SLOW_LOOK_SECONDS else 0
                for path, _ in stamps.items() - self._stamps.items():
                    masker.learn_file(path)
                self._stamps = stamps

    def uses(self, value: str) -> bool:
        """Whether it is part of a name in the settings or a path on the base, or is words that the base's files use."""
        settings = self._settings()
        people = (name for each in settings.directory.people for name in (each.name, each.slack, *each.handles))
        names = (settings.project, settings.base, settings.slack.channel, *people)
        if any(value in name for name in names if name):
            return True
        return self._in_base(value, time.monotonic() // REMEMBER_SECONDS)

    def _search_base(self, value: str, _period: float) -> bool:
        repo, settings = self._repo, self._settings()
        branch = settings.base or "HEAD"
        base = repo.resolve(f"refs/remotes/{settings.land.remote}/{branch}") or repo.resolve(branch)
        if value in (repo.user_email() or "") or (base and any(value in path for path in repo.files(base))):
            return True
        if base is None or not words.is_words(value):
            return False
        # On the command line, anybody on the machine could read the value.
        lines = repo.git.attempt("grep", "-I", "-h", "-F", "--no-color", "-f", "-", base, "--", stdin=value.encode())
        return words.uses_as_word(lines.stdout.decode(errors="replace"), value)

    def _copied(self, settings: Settings) -> Iterator[tuple[Path, tuple[int, int]]]:
        for path in copied_files(self._checkout, settings):
            with suppress(OSError):
                status = path.stat()
                yield path, (status.st_ctime_ns, status.st_size)


def _nats_secret(settings: Settings) -> str:
    """The login may be a saved one, which is in no setting or variable."""
    if settings.store == "local":
        return ""
    from relay_events.log.nats.address import Address

    return Address.parse(settings.store, str(settings.project)).secret or ""
