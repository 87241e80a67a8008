"""The settings that Relay works by: the checkout's `relay.toml`, held to the one on the base."""

import os
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from relay_events.errors import Refused
from relay_events.git.program import Git, records
from relay_events.git.refs import base_ref, ref_stamp, stamp_of
from relay_events.git.repo import Repo
from relay_events.policy import base_settings
from relay_events.settings import Settings
from relay_events.settings_file import FILE_NAME, load_settings, parse_guards, parse_settings

_USUAL_BASES = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master")


class SettingsInForce:
    """It is asked all the time, so git is asked only when one of a few files has changed."""

    def __init__(self, repo: Repo, checkout: Path) -> None:
        self._repo, self._path, self._git = repo, checkout / FILE_NAME, Git(checkout)
        self._git_dir = repo.git_dir if checkout == repo.root else repo.common_dir
        self._lock = threading.RLock()
        self._own: tuple[object, Settings] | None = None
        self._joined: tuple[object, Settings] | None = None
        self._refs: tuple[str, ...] = ()
        self._own_problem: str | None = None
        self._base_problem: str | None = None
        self._content = lru_cache(maxsize=8)(self._read_blob)

    @property
    def problem(self) -> str | None:
        """Why an edit is not in force."""
        return self._own_problem or self._base_problem

    def own(self) -> Settings:
        """The checkout's alone. A running process keeps the last good ones through a bad edit."""
        with self._lock:
            stamp = stamp_of(self._path.parent, self._path.name)
            if self._own is None or self._own[0] != stamp:
                try:
                    self._own, self._own_problem = (stamp, self._load_own()), None
                except Refused as problem:
                    if self._own is None:
                        raise
                    self._own, self._own_problem = (stamp, self._own[1]), problem.message
            return self._own[1]

    def __call__(self, kept_base: str | None = None) -> Settings:
        """`kept_base` is the branch that a runner lands on when the settings name none."""
        with self._lock:
            own = self.own()
            if self._joined is None:
                self._refs = self._watched(own, kept_base)
            while self._joined is None or self._joined[0] != self._stamp(kept_base):
                stamp, last = self._stamp(kept_base), self._joined and self._joined[1]
                try:
                    joined = self._join(own, kept_base)
                except Refused as problem:
                    if last is None:
                        raise
                    joined, self._base_problem = last, problem.message
                self._joined = stamp, last if last and _same(last, joined) else joined
            return self._joined[1]

    def _stamp(self, kept_base: str | None) -> object:
        heads = stamp_of(self._git_dir, "HEAD", "logs/HEAD")
        return self._own and self._own[0], kept_base, heads, self._refs, ref_stamp(self._repo.common_dir, self._refs)

    def _load_own(self) -> Settings:
        """A branch from before Relay was set up goes by the base's file."""
        if not os.path.lexists(self._path):
            for blob in filter(None, self._blobs(*_USUAL_BASES)):
                if (settings := parse_settings(self._content(blob), os.environ.get("RELAY_STORE"))).base:
                    return settings
        return load_settings(self._path)

    def _join(self, own: Settings, kept_base: str | None) -> Settings:
        self._base_problem, self._refs = None, self._watched(own, kept_base)
        joined = self._held_to(refs := self._refs, own)
        # The local branch may say that the base is really the remote's.
        further = refs if joined.land.remote == own.land.remote else self._watched(joined, kept_base)
        if further != refs and self._repo.resolve(further[0]):
            joined = self._held_to(further, own, joined.land.remote)
        self._refs = tuple(dict.fromkeys((*refs, *further)))
        return joined

    def _watched(self, settings: Settings, kept_base: str | None) -> tuple[str, ...]:
        """The base's ref, and the local branch of that name."""
        with suppress(Refused):
            branch = settings.base or kept_base or self._repo.default_base(settings.land.remote)
            return base_ref(branch, settings.land.remote), base_ref(branch, None)
        return ()

    def _held_to(self, refs: tuple[str, ...], own: Settings, remote: str | None = None) -> Settings:
        theirs, committed = self._blobs(refs[0], "HEAD") if refs else (None, None)
        if theirs is None or self._is_own(theirs):
            return own
        name = refs[0].removeprefix("refs/heads/").removeprefix("refs/remotes/")
        try:
            base = parse_guards(self._content(theirs), own)
        except Refused as problem:
            mend = f"It guards {name}, so commit the mend there, or fetch it."
            raise Refused("bad_settings", f"On {name}, {problem.message} {mend}") from None
        if committed != theirs and self._git.ask("symbolic-ref", "-q", "HEAD") == refs[1]:
            # On the base's own branch, what is committed and not yet pushed counts as an edit too.
            start = self._git.ask("merge-base", "HEAD", refs[0])
            committed = self._blobs(start)[0] if start else None
        unedited = base
        with suppress(Refused):
            unedited = parse_guards(self._content(committed), own) if committed else base
        joined = base_settings.merge_settings(own, unedited, base)
        if remote:
            joined = joined.model_copy(update={"land": joined.land.model_copy(update={"remote": remote})})
        if keys := base_settings.ignored_edits(own, unedited, joined):
            cause = f"Your edit to {', '.join(keys[:5])} would guard {name} less than its own {FILE_NAME} does."
            self._base_problem = f"{cause} It counts once it is on {name}."
        return joined

    def _is_own(self, blob: str) -> bool:
        with suppress(OSError):
            return self._own_problem is None and self._content(blob) == self._path.read_bytes()
        return False

    def _blobs(self, *revs: str) -> list[str | None]:
        """The file's id in each revision that has it."""
        asked = records(f"{rev}:{FILE_NAME}" for rev in revs)
        said = iter(self._git("cat-file", "--batch-check", "--follow-symlinks", "-z", stdin=asked).split("\n"))
        blobs = []
        for words in map(str.split, said):
            blobs.append(words[0] if words[1] == "blob" else None)
            if words[0] in ("symlink", "dangling", "loop", "notdir"):
                next(said)
        return blobs

    def _read_blob(self, blob: str) -> bytes:
        return self._git.raw("cat-file", "--filters", f"--path={FILE_NAME}", blob)


def _same(one: Settings, other: Settings) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in Settings.model_fields)
