"""Path patterns in the manner of .gitignore."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_SPECIAL = re.compile(r"(?:\\?/)+|\\.?|\[[!^]?\w[\w.-]*\]|[\[\]]|^[#!]", re.DOTALL)
"""What pathspec would refuse, or read otherwise than the forges do: slashes, escapes, brackets, a leading # or !."""


def matches(patterns: Iterable[str], path: str) -> bool:
    """Whether the patterns of a setting cover a path. The last match wins, and `!pattern` takes paths out."""
    path = normalise(path)
    covered = False
    for pattern in patterns:
        wanted, forms = _setting(pattern)
        if any(form.search(path) for form in forms):
            covered = wanted
    return covered


def normalise(path: str) -> str:
    """A path as git writes it: from the root, with no `./`, no doubled or leading slash, and accents composed.

    A folder stands for a file directly in it, whose name no pattern spells.
    """
    parts = [part for part in unicodedata.normalize("NFC", path).split("/") if part not in ("", ".")]
    return "/".join(parts if parts and not path.endswith("/") else [*parts, "\0"])


def compile_pattern(pattern: str, *, ranges: bool) -> re.Pattern[str]:
    """A regex to search paths with. Without `ranges`, or where they form none, brackets stand for themselves."""
    # Most commands match no path, and start sooner without it.
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    def rewritten(found: re.Match[str]) -> str:
        text = found[0]
        if text.endswith("/"):
            return "/"
        if text[1:].isspace():
            return f"[{text[1]}]"
        if len(text) == 2 or (ranges and _is_range(text)):
            return text
        return re.sub(r"[][]|^[#!]", r"\\\g<0>", text.removesuffix("\\"))

    pattern = _SPECIAL.sub(rewritten, unicodedata.normalize("NFC", pattern))
    if pattern.endswith("/**/"):
        pattern = pattern[:-1]
    regex, _ = GitIgnoreBasicPattern.pattern_to_regex(pattern)
    if regex is None or pattern == "/":
        return re.compile("(?!)")
    # As in git, and unlike in pathspec, [!a] never stands for a slash.
    return re.compile(regex.replace("[^", "[^/"), re.DOTALL)


def _is_range(text: str) -> bool:
    if len(text) == 1 or "--" in text:
        return False
    return all(low <= high for low, high in re.findall(r"(?=([\w.])-([\w.]))", text))


@lru_cache(maxsize=4096)
def _setting(pattern: str) -> tuple[bool, tuple[re.Pattern[str], ...]]:
    """Settings name what needs care, so where a pattern can be read in two ways it covers both."""
    pattern = pattern.strip()
    wanted = not pattern.startswith("!")
    pattern = re.sub(r"^\./", "/", pattern.removeprefix("!"))
    if not pattern:
        return wanted, ()
    if pattern in ("/", "."):
        pattern = "*"
    if pattern.endswith("/*"):
        pattern += "*"
    return wanted, tuple({compile_pattern(pattern, ranges=ranges) for ranges in (True, False)})
