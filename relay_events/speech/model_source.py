"""Where a Whisper model comes from, and where its converted copy is kept."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from relay_events.errors import Refused

FILES = ("config.json", "generation_config.json", "preprocessor_config.json", "tokenizer.json", "model.safetensors")
"""All that is ever fetched or read of a model. None can hold code."""
_PUBLISHED = re.compile(r"openai/whisper-[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class ModelSource:
    """`name` is the publisher's name for the model, or a folder's whole path."""

    name: str
    cache: Path

    @classmethod
    def of(cls, setting: str, checkout: Path, home: Path) -> Self:
        if _PUBLISHED.fullmatch(setting):
            return cls(setting, home / ".speech")
        folder = checkout / os.path.expanduser(setting)  # noqa: PTH111 (pathlib's raises for an unknown user)
        if not folder.is_dir():
            mend = "Set `model` under [speech] to a folder, or to a name such as openai/whisper-small."
            raise Refused("bad_model", f"There is no speech model at {folder}. {mend}")
        if lacking := [name for name in FILES if not (folder / name).is_file()]:
            mend = "Copy the files as the model's publisher has them."
            raise Refused("bad_model", f"The speech model in {folder} lacks {', '.join(lacking)}. {mend}")
        return cls(str(folder), home / ".speech")

    @property
    def published(self) -> bool:
        return _PUBLISHED.fullmatch(self.name) is not None

    @property
    def converted(self) -> Path:
        """A folder whose files have changed is converted anew."""
        if self.published:
            return self.cache / self.name.partition("/")[2]
        stamps = [(found.st_size, found.st_mtime_ns) for found in (Path(self.name, name).stat() for name in FILES)]
        return self.cache / hashlib.sha256(ascii((self.name, stamps)).encode()).hexdigest()[:16]
