"""Decides what one run sees: the system, toolchains, caches, its worktree, and what the settings add."""

import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from relay_events.sandbox import caches, credentials, git_crypt, scratch, tool_settings, toolchains
from relay_events.sandbox.access import Access, Grants
from relay_events.sandbox.view import PathRule, View, trace

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/etc/resolv.conf"),
    *("/nix/store", "/gnu/store", "/snap", "/run/current-system", "/home/linuxbrew/.linuxbrew"),
    *("/var/lib/dpkg", "/var/lib/ca-certificates", "/var/cache/fontconfig"),
    *("/System/Library", "/System/Cryptexes", "/Library/Apple", "/Library/Developer", "/Library/Frameworks"),
    *("/Library/Java", "/Library/Fonts", "/Applications", "/var/db/timezone", "/var/db/dyld", "/var/select"),
)
_SYSTEM_PATHS = tuple(map(Path, _SYSTEM))
_DATABASE_SOCKETS = ("/run/postgresql", "/var/run/postgresql", "/run/mysqld", "/var/run/mysqld")
# Locks and temporary files are among them because one that is gone by the time the run starts cannot be covered.
_GITS_OWN = re.compile(
    r"""objects | refs | packed-refs | reftable | logs | info | worktrees | modules | shallow | commondir | gitdir
    | config(\.worktree)? | index | sharedindex\..* | lfs | annex | .*crypt.* | .*\.(lock|tmp|new|pid)
    | [A-Z_]+ | rebase-.* | sequencer | index\.stash\..* | gc\.log | \..*\.sw.""",
    re.VERBOSE,
)
_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s'";&|()<>=:]+)""")


@dataclass(frozen=True)
class Layout:
    """Builds views. No setting shows `state`, which is Relay's; of `checkouts`, at most installed packages show."""

    state: tuple[Path, ...]
    checkouts: tuple[Path, ...]
    cache_store: Path
    placing: caches.Placing
    in_image: bool = False
    """The run has an image's system and toolchains, and of this machine's only what it or the settings name."""

    def view(
        self, access: Access, grants: Grants, env: Mapping[str, str], temp: Path, own: Path, own_caches: Path
    ) -> View:
        """Build a view, each step overruling those before. `own` is a folder for this run's copies of settings."""
        view, cwd, home = View(), access.cwd.resolve(), credentials.home(env)
        homes = {home.resolve(), Path.home().resolve()}
        secret = {path.resolve() for each in homes for path in credentials.stores(each) if os.path.exists(path)}
        secret |= {path.resolve() for path in credentials.agent_logins(env) if path.parent not in access.also_writable}
        view.never = (*self.state, self.cache_store, scratch.root())
        secret |= set(view.never)
        checkouts = [root for root in self.checkouts if not any(each.is_relative_to(root) for each in homes)]
        closed = _Closed({*homes, *checkouts, *_TEMPORARY, Path(tempfile.gettempdir())}, {*secret, cwd}, checkouts)

        view.images_own = _SYSTEM_PATHS if self.in_image else ()
        sockets = _DATABASE_SOCKETS if access.network and grants.hosts is None else ()
        for name in (*(() if self.in_image else _SYSTEM), *sockets):
            view.show(Path(name))
        for path in (*homes, *checkouts, *_not_for_everyone()):
            view.hide(path)
        if self.placing != "variable":
            for folder in filter(os.path.isdir, _TEMPORARY):
                view.put(folder, PathRule("private"))
            if home.resolve() not in (Path("/"), *self.checkouts):
                (own_caches / "home").mkdir(exist_ok=True)
                view.put(home, PathRule("write", own_caches / "home"))
        trusted = cache(closed.admits)
        tools = {*_named(access, grants, home, trusted), *(() if self.in_image else _installed(env, home, trusted))}
        named = (Path(word) for word in access.named if word.startswith("/"))
        for path in (*filter(trusted, tools), *(path for path in named if closed.admits(path, named=True))):
            if not (self.in_image and in_system(path.resolve())):
                view.show(path)
        _grant(view, grants)
        moved = caches.add(view, own_caches, cwd, env, home, self.placing)
        if not self.in_image:
            caches.add_installs(view, own_caches, own, env, home, self.placing)
        git_dirs = [path for path in access.readable if os.path.isfile(path / "HEAD")]
        granted = {path.resolve() for path in (*grants.read, *grants.write)}
        copies = [*tool_settings.of_the_person(env, home)]
        copies += [copy for git_dir in git_dirs for copy in tool_settings.of_the_repository(git_dir)]
        copies += [copy for copy in access.copies if copy.path.parent.resolve() not in granted]
        certificates = (*toolchains.certificates(env), *(path for copy in copies for path in copy.certificates()))
        for path in filter(trusted, certificates):
            view.show(path)
        for number, copy in enumerate(copy for copy in copies if copy.path.resolve() not in granted):
            self._substitute(view, copy, own / f"settings-{number}{copy.path.suffix}", moved)
            view.logins += [copy.path] if copy.lost_login else []
        stores = (home / ".netrc", home / ".cargo/credentials.toml")
        view.logins += [path for path in stores if os.path.exists(path) and path.resolve() not in granted]
        keys = [path for git_dir in git_dirs for path in git_crypt.key_folders(git_dir)]
        for path in (*secret, *keys, *(path for git_dir in git_dirs for path in _not_gits_own(git_dir))):
            view.hide(path)
        _grant(view, grants)
        for path in (*access.readable, *(borrowed for git_dir in git_dirs for borrowed in _alternates(git_dir))):
            view.show(path)
        for path in (temp, *access.also_writable):
            view.show(path, writable=True)
        view.show(access.cwd, writable=access.writable)
        if not (cwd / ".git").is_symlink():
            view.show(cwd / ".git")
        for path in access.hidden:
            view.hide(path)
        view.env |= git_crypt.without_keys([path for path in keys if not view.shows(path)], env)
        return view

    def _substitute(self, view: View, copy: tool_settings.Copy, file: Path, moved: Mapping[Path, Path]) -> None:
        file.write_text(copy.text, encoding="utf-8", errors="surrogateescape")
        if folder := moved.get(copy.path.parent.resolve()):
            view.show(file)
            with suppress(OSError):
                (folder / copy.path.name).unlink(missing_ok=True)
                (folder / copy.path.name).symlink_to(file)
        elif self.placing != "variable":
            view.put(copy.path, PathRule("read", file))
        else:
            view.hide(copy.path)
            view.show(file)
            view.env |= {copy.variable: str(file)} if copy.variable else {}


@dataclass(frozen=True)
class _Closed:
    """What no toolchain may open up: the whole of a `broad` folder, or any part of a `secret` one."""

    broad: set[Path]
    secret: set[Path]
    checkouts: list[Path]

    def admits(self, path: Path, *, named: bool = False) -> bool:
        """Whether a path may be shown. Never one through a run's own files, where a link could lead anywhere."""
        if not os.path.exists(path):
            return False
        real, links = trace(path)
        if any(_within(each, real) for each in self.broad):
            return False
        if any(_within(step, each) for step in (real, *links) for each in self.secret):
            return False
        inside = [root for root in self.checkouts if _within(real, root)]
        return named or all(_is_installed(real, root) for root in inside)


def _grant(view: View, grants: Grants) -> None:
    for writable, paths in ((False, grants.read), (True, grants.write)):
        for path in paths:
            if not any(map(path.resolve().is_relative_to, view.never)):
                view.show(path, writable=writable)


def in_system(path: Path) -> bool:
    return any(_within(path, each) for each in _SYSTEM_PATHS)


def _installed(env: Mapping[str, str], home: Path, trusted: toolchains.Trusted) -> Iterator[Path]:
    yield from toolchains.installed(env, home, trusted)
    if env.get("PATH") != os.environ.get("PATH"):
        yield from toolchains.installed({"PATH": os.environ.get("PATH", "")}, home, trusted)
    yield from toolchains.program(Path(sys.executable), home, trusted)


def _named(access: Access, grants: Grants, home: Path, trusted: toolchains.Trusted) -> Iterator[Path]:
    program = partial(toolchains.program, home=home, trusted=trusted)
    for path in (Path(word) for word in access.named if word.startswith("/")):
        if toolchains.is_program(path):
            yield from program(path)
    for path in (path for line in grants.commands for path in paths_in(line, home)):
        if toolchains.is_program(path):
            yield from program(path)
        elif path.name in ("bin", ".bin", "shims"):
            yield from toolchains.installed({"PATH": str(path)}, home, trusted)


def paths_in(line: str, home: Path) -> Iterator[Path]:
    """The words of a shell line that are whole paths."""
    for found in _WORD.finditer(line):
        word = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: str(home), found[found.lastindex or 0])
        if word.startswith("/") and "\0" not in word:
            yield Path(word)


def _within(path: Path, folder: Path) -> bool:
    return f"{path}/".startswith(f"{folder}/") or folder.parent == folder


def _is_installed(path: Path, checkout: Path) -> bool:
    inner = [each for each in (path, *path.parents) if each != checkout and _within(each, checkout)]
    marks = ("pyvenv.cfg", "conda-meta")
    return any(each.name == "node_modules" or any(os.path.exists(each / mark) for mark in marks) for each in inner)


def _not_gits_own(git_dir: Path) -> Iterator[Path]:
    """List what people and tools keep in git's folder: hooks, logins, included settings, copies of files."""
    for path in git_dir.iterdir():
        if not (_GITS_OWN.fullmatch(path.name) or path.is_symlink()):
            yield path


def _alternates(git_dir: Path) -> list[Path]:
    """The other repositories' objects that a clone made with --reference or --shared reads."""
    with suppress(OSError):
        lines = os.fsdecode((git_dir / "objects/info/alternates").read_bytes()).splitlines()
        return [git_dir / "objects" / line for line in lines if line and not line.startswith("#")]
    return []


@cache
def _not_for_everyone() -> list[Path]:
    """What of /etc this account can read and others cannot, such as a service's file of tokens."""
    found = []
    for parent, folders, files in os.walk("/etc"):
        for name in (*folders, *files):
            with suppress(OSError):
                if not os.lstat(path := f"{parent}/{name}").st_mode & stat.S_IROTH and os.access(path, os.R_OK):
                    found.append(Path(path))
    return found
