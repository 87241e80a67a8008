"""Keeps git working in a run that sees the files of git-crypt in the clear, but not its keys."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from relay_events.git.filters import as_variables

_STAND_INS = {
    # A file that is no newer than the index is as it was checked out.
    "filter.{}.clean": '[ ! %f -nt "$(git rev-parse --git-path index)" ] && git cat-file blob :0:%f 2>/dev/null || cat',
    "filter.{}.smudge": "cat",
    "diff.{}.textconv": """sh -c 'head -c 9 "$0" | grep -aq GITCRYPT && echo "(encrypted)" || cat "$0"'""",
}


def key_folders(git_dir: Path) -> list[Path]:
    """Where the repository, its worktrees and its submodules keep keys."""
    places = ("git-crypt", "worktrees/*/git-crypt", "modules/*/git-crypt")
    return [path for place in places for path in git_dir.glob(place) if not path.is_symlink()]


def without_keys(folders: Iterable[Path], env: Mapping[str, str]) -> dict[str, str]:
    """Variables to add to `env`, which replace the filters that would need these keys."""
    names = sorted({key.name for folder in folders for key in folder.glob("keys/*")})
    drivers = ("git-crypt" if name == "default" else f"git-crypt-{name}" for name in names)
    return as_variables({key.format(driver): line for driver in drivers for key, line in _STAND_INS.items()}, env)
