"""The style sheets and scripts. Their address changes with their content, so a browser may keep them."""

import hashlib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("static")


@cache
def address() -> str:
    """From the site's root."""
    files = sorted(path for path in FOLDER.rglob("*") if path.is_file())
    return f"static/{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}"
