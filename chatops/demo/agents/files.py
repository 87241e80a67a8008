"""The sample's files: the shop as it starts, and the changes that the builder makes."""

from pathlib import Path

SAMPLE = Path(__file__).resolve().parent.parent / "sample"

Files = dict[str, str]


def files_in(folder: Path) -> Files:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def change(name: str) -> Files:
    return files_in(SAMPLE / "changes" / name)


def read(path: str) -> str:
    """A file of the lane's worktree."""
    return Path(path).read_text(encoding="utf-8")


def write(files: Files) -> list[str]:
    """Returns the paths that have changed."""
    changed = [path for path, text in files.items() if not Path(path).exists() or read(path) != text]
    for path in changed:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(files[path], encoding="utf-8")
    return changed


def find(path: str, text: str) -> tuple[int, str]:
    """The first line that holds the text, and its number."""
    return next((number, line.strip()) for number, line in enumerate(read(path).split("\n"), 1) if text in line)
