"""Tells a picture by its bytes, never by its name."""

from pathlib import Path

LARGEST_PICTURE = 10_000_000
MOST_PICTURES = 8
_SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF87a": "gif", b"GIF89a": "gif"}


def picture_format(data: bytes) -> str | None:
    """png, jpeg, gif, webp or svg. An SVG can hold scripts, so it must only ever be shown as an image."""
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "webp"
    if data.lstrip().startswith((b"<svg", b"<?xml")) and b"<svg" in data[:1000]:
        return "svg"
    return next((name for signature, name in _SIGNATURES.items() if data.startswith(signature)), None)


def read_picture(folder: Path, name: str | Path) -> bytes | None:
    """A picture that really lies in the folder, whatever links an agent has made there."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()) or not path.is_file() or path.stat().st_size > LARGEST_PICTURE:
        return None
    data = path.read_bytes()
    return data if picture_format(data) else None
