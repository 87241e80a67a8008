"""Whether a file says what a question quotes from it. Spacing and line breaks do not count."""

from relay_events.aggregates.terms import Quote
from relay_events.text import decode_unknown

MOST_LINES_QUOTED = 200
MOST_LINES_SEARCHED = 20_000


def misquoted(quote: Quote, content: bytes) -> str | None:
    """What is wrong with the quote, if anything, and how to mend it."""
    lines = [" ".join(line.split()) for line in decode_unknown(content).split("\n")]
    wanted = " ".join(quote.text.split())

    def starts_at(number: int) -> bool:
        onward = " ".join(filter(None, lines[number - 1 : number - 1 + MOST_LINES_QUOTED]))
        return 0 <= onward.find(wanted) < len(lines[number - 1])

    if quote.line <= len(lines) and starts_at(quote.line):
        return None
    found = next(filter(starts_at, range(1, min(len(lines), MOST_LINES_SEARCHED) + 1)), None)
    hint = f"it starts on line {found}" if found else "quote the file word for word"
    return f"{quote.path} does not say {wanted[:200]!r} on line {quote.line}: {hint}"
