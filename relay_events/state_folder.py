"""Finds a clone's folder under RELAY_HOME. With the local store each has its own, so a lane lands where it began.

The folder and the clone's git directory hold the same random word, by which the clone is known after a move.
"""

import hashlib
import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_CLAIM = "clone.json"


def relay_home() -> Path:
    if home := os.environ.get("RELAY_HOME"):
        return Path(home).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("relay").resolve()


def team_folder() -> Path:
    """Holds what this machine's projects share. No project can have its name, and no run can see it."""
    return relay_home() / "_team"


class _Claim(NamedTuple):
    """`project` is the name in the settings, if they give one. A folder that was copied elsewhere is free again."""

    folder: str
    git_dir: str
    word: str
    project: str | None

    def stands(self, folder: Path) -> bool:
        return self.folder == str(folder) and _word(Path(self.git_dir)) == self.word


def folder_of(usual: Path, git_dir: Path, project: str | None) -> Path:
    """`usual` is the folder of the first clone that uses this project's name."""
    claim = _read(usual)
    if claim and claim.git_dir == str(git_dir) and claim.stands(usual):
        return usual
    folder = _claimed(usual, git_dir, project) or usual
    if folder == usual and _is_anothers(usual, git_dir):
        folder = usual.with_name(f"{usual.name}.{hashlib.sha256(os.fsencode(git_dir)).hexdigest()[:8]}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A clone that cannot be written to can still read.
    with suppress(OSError):
        if (claim := _Claim(str(folder), str(git_dir), _word(git_dir) or _new_word(git_dir), project)) != _read(folder):
            draft = folder / f"{_CLAIM}.{secrets.token_hex(4)}"
            draft.write_text(json.dumps(claim._asdict()))
            draft.replace(folder / _CLAIM)
    return folder


def clones_of(home: Path, name: str) -> dict[str, Path]:
    """The first clone of each project with a local log that has this name, or whose folder has. By its full name."""
    folders = (path.parent for path in sorted(home.glob(f"*/{_CLAIM}")) if "." not in path.parent.name)
    claims = {folder.name: claim for folder in folders if (claim := _read(folder)) and claim.stands(folder)}
    clones = {project: Path(claim.git_dir).parent for project, claim in claims.items()}
    if name in clones:
        return {name: clones[name]}
    return {project: root for project, root in clones.items() if name.casefold() == root.name.casefold()}


def _claimed(usual: Path, git_dir: Path, project: str | None) -> Path | None:
    """The folder of this clone, as it is or as it was before a move."""
    folders = (path.parent for path in sorted(usual.parent.glob(f"*/{_CLAIM}")))
    claims = [(folder, claim) for folder in folders if (claim := _read(folder)) and claim.project == project]
    ours = [(folder, claim) for folder, claim in claims if claim.word == _word(git_dir)]
    here = (folder for folder, claim in ours if claim.git_dir == str(git_dir))
    return next(here, None) or next((folder for folder, claim in ours if not claim.stands(folder)), None)


def _is_anothers(folder: Path, git_dir: Path) -> bool:
    """Whether a clone that still exists has it. Without a claim, its worktrees say whose it is."""
    if claim := _read(folder):
        return claim.stands(folder) and not git_dir.samefile(claim.git_dir)
    for link in folder.glob("worktrees/*/.git"):
        with suppress(OSError):
            entry = Path(os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").strip())
            return not entry.parent.parent.samefile(git_dir)
    return False


def _read(folder: Path) -> _Claim | None:
    try:
        return _Claim(**json.loads((folder / _CLAIM).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _word(git_dir: Path) -> str | None:
    try:
        return (git_dir / "relay/clone").read_text()
    except OSError:
        return None


def _new_word(git_dir: Path) -> str:
    """Of two processes that start at once, the first one's counts."""
    path = git_dir / "relay/clone"
    path.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError), path.open("x") as file:
        file.write(secrets.token_hex(16))
    return path.read_text()
