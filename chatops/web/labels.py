"""Short labels for lanes, cut so that different prompts never look alike."""

from collections.abc import Iterable, Iterator
from os.path import commonprefix

from chatops.cli.output import safe

LENGTH = 90
PART = 30
CLEAR = 8
"""A difference that lies closer than this to a cut is easily missed."""


def labels(prompts: Iterable[str]) -> dict[str, str]:
    """For each prompt its beginning and, where others begin the same, the places where it parts from them."""
    texts = {prompt: " ".join(safe(prompt).split()) for prompt in prompts}
    short = dict(_told_apart(set(texts.values()), "", 0, LENGTH))
    return {prompt: short[text] for prompt, text in texts.items()}


def _told_apart(texts: set[str], label: str, start: int, length: int) -> Iterator[tuple[str, str]]:
    """`texts` are the same up to `start`, and `label` stands for that much."""
    end, groups = start + length, dict[str, set[str]]()
    for text in texts:
        groups.setdefault(text[start : end - CLEAR], set()).add(text)
    for part, alike in groups.items():
        if len(alike) == 1:
            [text] = alike
            yield text, label + text[start:end] + ("…" if text[end:] else "")
            continue
        shared, shown = commonprefix(list(alike)), end - CLEAR  # noqa: RUF071 - texts, not paths
        word = max(shared.rfind(" ") + 1, len(shared) - PART // 2, shown)
        yield from _told_apart(alike, label + part + ("… " if word > shown else ""), word, PART)
