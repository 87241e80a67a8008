"""Path patterns in the manner of .gitignore."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_BRACKETS = re.compile(r"\\.|\[[!^]?\w[\w.-]*\]|[\[\]]", re.DOTALL)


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
    """A path as git writes it: from the root, with no `./`, no doubled or leading slash, and accents composed."""
    parts = [part for part in unicodedata.normalize("NFC", path).split("/") if part not in ("", ".")]
    return "/".join(parts) + ("/" if parts and path.endswith("/") else "")


def compile_pattern(pattern: str, *, ranges: bool) -> re.Pattern[str]:
    """A regex to search paths with. Without `ranges`, or where they form none, brackets stand for themselves."""
    from codeowners import path_to_regex

    def bracket(found: re.Match[str]) -> str:
        text = found[0]
        if text.startswith("\\"):
            return text
        return text if ranges and _is_range(text) else text.replace("[", r"\[").replace("]", r"\]")

    if pattern.endswith("/**/"):
        pattern = pattern[:-1]
    regex = path_to_regex(_BRACKETS.sub(bracket, unicodedata.normalize("NFC", pattern))).pattern
    # The library escapes what stands inside a range, the dash and the negation too.
    regex = re.sub(r"\\.|\[\^/\]|\[(!|\\\^)?([^\]]*)\]", _restore_range, regex, flags=re.DOTALL)
    return re.compile(regex, re.DOTALL)


def _is_range(text: str) -> bool:
    if len(text) == 1 or "--" in text:
        return False
    return all(low <= high for low, high in re.findall(r"(?=([\w.])-([\w.]))", text))


def _restore_range(found: re.Match[str]) -> str:
    if found[2] is None:
        return found[0]
    return "(?!/)[" + ("^" if found[1] else "") + found[2].replace(r"\-", "-") + "]"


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
