"""How much people may put on the log at once. All are far above real use."""

from relay_events.errors import Refused

WORDS_CHARACTERS = 20_000
OPEN_LANES = 10_000
COMMENTS = 100


def checked(text: str, what: str, most: int = WORDS_CHARACTERS) -> str:
    """The text without its outer white space, unless it is empty or too long."""
    text = text.replace("\0", "").lstrip("\ufeff").strip().encode(errors="replace").decode()
    if not text:
        raise Refused("empty_text", f"The {what} is empty. Say in a sentence what you want.")
    if len(text) > most:
        cause = f"The {what} has {len(text):,} characters, and the limit is {most:,}."
        raise Refused("too_long", f"{cause} Put the details in a file in the repository, and name that file.")
    return text


def optional(text: str | None, what: str) -> str | None:
    return checked(text, what) if text and text.strip() else None
