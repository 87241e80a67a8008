"""Finds the punctuation that formatters add and drop. Like the tokens, it is part of the footprint format."""

from dataclasses import dataclass

from relay_events.provenance.tokens import END, PYTHON, SCRIPT, Syntax, Token

_BEFORE_EXPRESSION = {"=", "+=", "-=", "*=", "/=", "|=", "&=", "->", "=>", "(", "[", "{", ",", ":", END, "return"}
_PYTHON_OPENERS = {"if", "elif", "while", "for", "in", "assert", "import", "with", "del", "raise", "except", "yield"}
_AFTER_EXPRESSION = {END, ":", ",", ")", "]", "}", "="}
_OPERATOR_WORDS = {"and", "or", "not", "is", "else", "await"}


@dataclass(slots=True)
class _Bracket:
    at: int
    commas: int = 0


def mark_optional(tokens: list[Token], syntax: Syntax) -> None:
    """Marks last commas, JavaScript's semicolons, and parentheses around a whole expression."""
    code = [token for token in tokens if not token.comment]
    texts = [token.text for token in code] + [END]  # So END is also what precedes the first token.
    opened: list[_Bracket] = []
    for at, token in enumerate(code):
        if token.text in ("(", "[", "{"):
            opened.append(_Bracket(at))
        elif token.text == "," and opened:
            opened[-1].commas += 1
        elif token.text == END and syntax is SCRIPT:
            token.optional = not opened or texts[opened[-1].at] == "{"
        elif token.text in (")", "]", "}") and opened:
            bracket = opened.pop()
            if texts[at - 1] == ",":
                code[at - 1].optional = not _makes_tuple(texts, bracket, syntax)
            if token.text == ")" and _redundant(texts, bracket, at, syntax, nested=bool(opened)):
                code[bracket.at].optional = token.optional = True


def _makes_tuple(texts: list[str], bracket: _Bracket, syntax: Syntax) -> bool:
    """The comma of `(a,)` or `table[a,]`, unlike that of `call(a,)` or `[a,]`."""
    before = texts[bracket.at - 1]
    if bracket.commas != 1 or before == "import":
        return False
    named = before.isidentifier() and before not in _PYTHON_OPENERS and before not in _OPERATOR_WORDS
    applied = (named and before != "return") or before in (")", "]", ">")
    return (texts[bracket.at] == "(" and not applied) or (texts[bracket.at] == "[" and applied and syntax is PYTHON)


def _redundant(texts: list[str], bracket: _Bracket, close: int, syntax: Syntax, *, nested: bool) -> bool:
    before, after = texts[bracket.at - 1], texts[close + 1]
    if syntax is SCRIPT and after == "=>":
        return close == bracket.at + 2
    if close == bracket.at + 1:
        return syntax is PYTHON and texts[bracket.at - 2] == "class"
    opens = before in _BEFORE_EXPRESSION or (syntax is PYTHON and before in _PYTHON_OPENERS)
    if not opens or not (after in _AFTER_EXPRESSION or (before, after) in (("for", "in"), ("except", "as"))):
        return False
    # Parentheses that hold a comma group their items, unless they hold all there is.
    return not bracket.commas or (syntax is PYTHON and not nested and "," not in (before, after) and before != "assert")
