"""The list of people that several projects share: one file in a git repository, and this machine's copy of it."""

import hashlib
import os
import re
import time
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from relay_events.errors import Refused, RelayError
from relay_events.git import disk
from relay_events.git.program import Git, hide_credentials, operand
from relay_events.git.refs import loose_target
from relay_events.git.remotes import NETWORK_SECONDS
from relay_events.git.repo import Repo
from relay_events.log.disk import make_folder
from relay_events.settings import Member, Settings
from relay_events.settings_file import PEOPLE_FILE, parse_people
from relay_events.state_folder import team_folder

_NEWEST, _GOOD = "refs/heads/newest", "refs/heads/good"
# The refs stay in files of their own, which can be read without starting git.
_GIT_SETTINGS = ("init.defaultRefFormat=files", "gc.packRefs=false", "gc.autoDetach=false", "safe.bareRepository=all")


class SharedPeople:
    """One copy serves all of a machine's projects, so fifty of them fetch it once. Only a runner fetches."""

    def __init__(self, address: str, branch: str) -> None:
        self.address, self.branch = address, branch
        self._folder = team_folder() / "people" / hashlib.sha256(os.fsencode(f"{address}#{branch}")).hexdigest()[:16]
        self._git = Git(self._folder, settings=_GIT_SETTINGS)
        self._tried, self._said = self._folder / "tried", self._folder / "problem"

    @staticmethod
    def of(settings: Settings, repo: Repo) -> "SharedPeople | None":
        """Find the list that `team.people` names. An address that starts with ../ goes from the project's remote."""
        if settings.team.people is None:
            return None
        address, _, branch = settings.team.people.partition("#")
        if address.startswith("../"):
            remote = settings.land.remote or "origin"
            start = repo.remote_url(remote) or remote
            while address.startswith("../"):
                start, address = _parent_address(start), address.removeprefix("../")
            address = start + address
        return _opened(team_folder(), address, branch)

    @property
    def version(self) -> str | None:
        """The last commit at which the file was sound, if there has been one."""
        return loose_target(self._folder, _GOOD)

    @property
    def problem(self) -> str | None:
        """What went wrong at the last fetch."""
        return disk.read(self._said).decode(errors="replace") or None

    def people(self) -> dict[str, Member] | None:
        return None if (version := self.version) is None else _people_at(self._git, version)

    def fetch(self, unless_within: float) -> None:
        """Bring the copy up to date. Through a fault or a broken file, the last good list stays."""
        make_folder(self._folder)
        with FileLock(self._folder / "fetching"):
            if self._tried.exists() and 0 <= time.time() - self._tried.stat().st_mtime < unless_within:
                return
            try:
                self._fetch()
                self._said.unlink(missing_ok=True)
            except RelayError as error:
                cause = f"The shared people at {hide_credentials(self.address)} were not taken up. {error.message}"
                self._said.write_text(cause, errors="replace")
            self._tried.touch()

    def _fetch(self) -> None:
        if not (self._folder / "HEAD").exists():
            self._git("init", "--quiet", "--bare", "--template=")
        theirs = f"refs/heads/{self.branch}" if self.branch else "HEAD"
        words = ("--quiet", "--depth=1", "--no-tags", operand(self.address), f"+{theirs}:{_NEWEST}")
        self._git.raw("fetch", *words, timeout=NETWORK_SECONDS)
        if (newest := loose_target(self._folder, _NEWEST)) and newest != self.version:
            _people_at(self._git, newest)
            self._git("update-ref", _GOOD, newest)


def address_from(own: str | None, other: str) -> str:
    """Write how one repository names another: with no login, and by ../ where they lie side by side."""
    own, other = (re.sub(r"^(https?://)[^/]*@", r"\1", _trimmed(address or "")) for address in (own, other))
    beside = own and (folder := _parent_address(other)) == _parent_address(own)
    return f"../{other.removeprefix(folder)}" if beside else other


def same_repository(one: str, other: str) -> bool:
    """Compare host and path, whichever way and login each uses."""
    ways = r"^\w+://([^/]*@)?|^[^/@]*@|\.git$"
    return (
        len({re.sub(r":(\d+/|/)?", "/", re.sub(ways, "", _trimmed(address)), count=1) for address in (one, other)}) == 1
    )


def _trimmed(address: str) -> str:
    return re.sub(r"(/\.?)+$", "", address)


def _parent_address(address: str) -> str:
    """Drop the last part of a repository's address, and keep the slash or colon before it."""
    return re.sub(r"[^/:]+$", "", _trimmed(address))


@lru_cache(maxsize=64)
def _opened(_home: Path, address: str, branch: str) -> SharedPeople:
    return SharedPeople(address, branch)


@lru_cache(maxsize=16)
def _people_at(git: Git, commit: str) -> dict[str, Member]:
    done = git.attempt("cat-file", "blob", f"{commit}:{PEOPLE_FILE}")
    if done.returncode:
        raise Refused("bad_settings", f"There is no {PEOPLE_FILE} there. Push it, or mend team.people.")
    return parse_people(done.stdout)
