"""Source code as lines of HTML."""

import re
from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token, is_token_subtype
from pygments.util import ClassNotFound

MOST_HIGHLIGHTED = 200_000
_CLASSES = {Token.Comment: "comment", Token.Keyword: "keyword", Token.Literal: "literal"}
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")


def highlight(path: str, lines: Sequence[str]) -> list[Markup]:
    """Characters that could make code read otherwise than it runs are spelt out."""
    shown = [_HIDDEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", line.removesuffix("\r")) for line in lines]
    text = "".join(f"{line}\n" for line in shown)
    if len(text) > MOST_HIGHLIGHTED:
        return [escape(line) for line in shown]
    tokens = list(_lexer(path.rpartition("/")[2]).get_tokens(text))
    if "".join(value for _, value in tokens) != text:
        return [escape(line) for line in shown]
    marked = [""]
    for token, value in tokens:
        name = next((name for kind, name in _CLASSES.items() if is_token_subtype(token, kind)), None)
        first, *rest = (
            f'<span class="{name}">{escape(p)}</span>' if name else f"{escape(p)}" for p in value.split("\n")
        )
        marked[-1] += first
        marked += rest
    return [Markup(line) for line in marked[:-1]]


@lru_cache(256)
def _lexer(name: str) -> Lexer:
    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return TextLexer(stripnl=False)
