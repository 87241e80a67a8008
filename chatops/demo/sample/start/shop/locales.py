"""The page's words in each language."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "locales"


def languages() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def words(language: str) -> dict[str, str]:
    return dict(json.loads((FOLDER / f"{language}.json").read_bytes()))
