"""The settings that Relay works by: the checkout's `relay.toml`, held to the one on the base."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from relay_events.errors import Refused
from relay_events.git.program import Git, records
from relay_events.git.refs import base_ref, ref_stamp, stamp_of
from relay_events.git.repo import Repo
from relay_events.policy import base_settings, pushed_settings
from relay_events.settings import Settings
from relay_events.settings_file import FILE_NAME, load_settings, parse_committed, parse_guards, parse_settings

MOST_VERSIONS = 50
"""How far back a sound file is looked for, when the one on the base is broken."""
Parse = Callable[[bytes, Settings], Settings]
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
        if (theirs is None and not (committed and own.land.remote)) or (theirs and self._is_own(theirs)):
            return own
        forked = self._at_fork(refs[0]) if committed != theirs else committed
        if theirs is None and forked is None:
            return own
        base = self._last_good(refs, theirs, own, parse_guards)
        if committed != theirs and self._git.ask("symbolic-ref", "-q", "HEAD") == refs[1]:
            # On the base's own branch, what is committed and not yet pushed counts as an edit too.
            committed = forked
        unedited = self._parsed(committed, own, parse_guards) or base
        joined = base_settings.merge_settings(own, unedited, base)
        if remote:
            joined = joined.changed(land=joined.land.model_copy(update={"remote": remote}))
        if keys := base_settings.ignored_edits(own, unedited, joined):
            name = _name(refs[0])
            cause = f"Your edit to {', '.join(keys[:5])} gives way to the {FILE_NAME} that guards {name}."
            self._base_problem = self._base_problem or f"{cause} It counts once it is on {name}."
        return self._with_pushes(joined, own, refs, theirs, forked) if own.land.remote else joined

    def _with_pushes(
        self, joined: Settings, own: Settings, refs: tuple[str, ...], theirs: str | None, forked: str | None
    ) -> Settings:
        """Take up the rest of what was pushed, but for what is this machine's own."""
        joined = pushed_settings.with_machines_own(joined, own)
        if forked == theirs or (start := self._parsed(forked, own, parse_committed)) is None:
            return joined
        base = self._last_good(refs, theirs, own, parse_committed)
        joined = pushed_settings.as_pulled(joined, start, base)
        if keys := pushed_settings.waiting_for_a_pull(own, start, base, joined):
            cause = f"{_name(refs[0])} has changed {', '.join(keys[:5])}, which a machine takes only from its checkout."
            self._base_problem = self._base_problem or f"{cause} Pull in {self._path.parent}."
        return joined

    def _last_good(self, refs: tuple[str, ...], blob: str | None, own: Settings, parse: Parse) -> Settings:
        """Read the base's file. If a push broke it, read the last sound one, so that a restart changes nothing."""
        name = _name(refs[0])
        try:
            if blob is None:
                raise Refused("bad_settings", f"{FILE_NAME} was deleted.")
            return parse(self._content(blob), own)
        except Refused as problem:
            cause = f"On {name}, {problem.message}"
        if refs[0] != refs[1]:
            commits = self._git("rev-list", "--first-parent", f"-n{MOST_VERSIONS}", refs[0], "--", FILE_NAME).split()
            for earlier in self._blobs(*commits) if commits else ():
                if good := self._parsed(earlier, own, parse):
                    self._base_problem = f"{cause} The last good settings stay until a mend is pushed."
                    return good
        raise Refused("bad_settings", f"{cause} It guards {name}, so commit the mend there, or fetch it.")

    def _parsed(self, blob: str | None, own: Settings, parse: Parse) -> Settings | None:
        with suppress(Refused):
            return parse(self._content(blob), own) if blob else None
        return None

    def _at_fork(self, ref: str) -> str | None:
        """The file's id where the checkout's history and the base's part."""
        done = self._git.attempt("merge-base", "HEAD", ref)
        return None if done.returncode else self._blobs(done.stdout.decode().strip())[0]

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


def _name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")


def _same(one: Settings, other: Settings) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in Settings.model_fields)
