"""Finds the projections in this package. A new one needs only its own file."""

import importlib
import re
import zlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relay_events.projections.base import Projection

# Read, not imported: a query that finds the views up to date must not pay for loading the events.
VERSIONS = {
    file.stem: int(found[1])
    for file in sorted(Path(__file__).parent.glob("*.py"))
    if (found := re.search(rb"\n    version(?::[^=\n]+)? = (\d+)", file.read_bytes()))
}
_VIEWS = {name: version for name, version in VERSIONS.items() if name != "provenance"}
# Other versions have another file, so a server that still runs the old code is not disturbed by an upgrade.
FILE_NAME = f"views-{zlib.crc32(str(_VIEWS).encode()):08x}.db"


@cache
def view_projections() -> list[type["Projection"]]:
    """Those that share the views' file, and so are always level with each other: all but provenance."""
    from relay_events.projections.base import Projection

    modules = {importlib.import_module(f"{__package__}.{name}").__name__ for name in _VIEWS}
    return [each for each in Projection.__subclasses__() if each.__module__ in modules]
