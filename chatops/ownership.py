"""Who owns a path, as `relay owners` and the MCP server report it."""

from pathlib import Path

from owners.codeowners import CodeOwners
from owners.directory import Directory
from relay_events.projections.shapes import Json


def owners_of(root: Path, path: str, codeowners: CodeOwners, directory: Directory | None) -> Json:
    """`path` is from the root. A folder's owners are those of a file in it."""
    folder = "/" if (root / path).is_dir() and path != "." else ""
    handles = list(dict.fromkeys(handle for owner in codeowners.of(path + folder) for handle in owner.handles))
    return {"path": path, "owners": handles, "people": list(directory.holders(handles)) if directory else []}
