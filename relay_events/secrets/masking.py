"""The log cannot forget, so secrets are taken out of text before it is stored."""

import json
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self
from urllib.parse import quote

from relay_events.secrets import values as secrets

MASK = "[masked]"
SHORTEST = 8
FILE_BYTES = 1 << 20

# Each starts with a literal, which makes the search fast, and none can fail twice over the same long stretch,
# which keeps it linear. Where a shape has a group, only the group is secret.
_SHAPES = re.compile(
    r"""
      gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | glpat-[\w-]{20,}
    | xox[abeprs]-\d[A-Za-z0-9-]{9,} | xapp-\d-[A-Za-z0-9-]{10,} | hooks\.slack\.com/services/([\w/]{20,})
    | sk-ant-[a-z]{2,8}\d\d-[\w-]{16,}
    | sk-(?<![A-Za-z0-9]sk-)(?:(?:ant|proj|svcacct|admin|or)-(?=[\w-]{0,200}\d)[\w-]{20,}|[A-Za-z0-9]{32,})
    | sk_(?<![A-Za-z]sk_)(?:live|test)_[A-Za-z0-9]{16,} | rk_live_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9]{24,}
    | A[KS]IA[A-Z0-9]{16}\b | AIza[\w-]{35} | npm_[A-Za-z0-9]{36} | pypi-AgE[\w-]{50,} | hf_[A-Za-z0-9]{34,}
    | S[UAO]A[A-Z2-7]{55}\b
    | eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}
    | ://[^\s/:@"'<>]*+:([^\s/"'<>{},]+)@
    | uthorization["']?:\ ?["']?(?:[Bb]earer|[Bb]asic|token)\ ([\w.~+/=-]{8,})
    | -----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY[A-Z ]{0,6}-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{40})
      (?:(?:[^-]++|-(?!----))*+-{5,6}END\ [A-Z ]{1,40}----- | [\w\s+/=\\]*+)
    """,
    re.VERBOSE | re.ASCII,
)


class Masker:
    def __init__(self) -> None:
        self._values: frozenset[str] = frozenset()
        self._learning = threading.Lock()

    @classmethod
    def from_environment(cls, env: Mapping[str, str] = os.environ) -> Self:
        masker = cls()
        masker.learn(secret for name, value in env.items() for secret in secrets.in_variable(name, value))
        return masker

    def learn(self, values: Iterable[str]) -> None:
        """Mask these from now on. A short one would match ordinary words, and is left alone."""
        forms = {form for value in values if len(value) >= SHORTEST for form in _forms(value)}
        with self._learning:
            self._values |= forms

    def learn_file(self, path: Path) -> None:
        """Learn the secrets of a file such as .env. What cannot be read cannot be copied, and so cannot leak."""
        try:
            if path.is_file():
                with path.open("rb") as file:
                    self.learn(secrets.in_file(file.read(FILE_BYTES)))
        except PermissionError:
            return

    def mask(self, text: str) -> str:
        if len(text) < SHORTEST:
            return text
        # All are found in the original text, so that masking one cannot hide another that overlaps it.
        spans = [found.span(found.lastindex or 0) for found in _SHAPES.finditer(text)]
        for value in self._values:
            if value in text:
                spans += _places(value, text)
        pieces, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def mask_bytes(self, data: bytes) -> bytes:
        """Everything but the secrets stays as it is, UTF-8 or not."""
        return self.mask(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _forms(value: str) -> set[str]:
    """A value as programs print it: plain, in JSON, in a URL, or a line at a time."""
    lines = {line.strip() for line in value.splitlines() if len(line.strip()) >= 2 * SHORTEST}
    return {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace"), *lines}


def _places(value: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(value, end)) >= 0:
        end = start + len(value)
        yield start, end
