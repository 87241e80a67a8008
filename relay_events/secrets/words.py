"""Tells a random value from words, and a word that is used as a password from the same word in a sentence."""

import re
from collections.abc import Iterator

_PARTS = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_UNSPEAKABLE = re.compile(
    r"(?i)(?:[cpst]h|(?![cpst]h|(?<=[cpst])h)[b-df-hj-np-tv-xz]){6}|^[b-df-hj-np-tv-xz]{5}$"
    r"|^(?=.{10}).*(?:[jqv][b-df-hjkmnpqtvwxz]|[cfghjkmpvwx][jqxz]|[aeiou]{2}(?<!ue)[aeiou]{2})"
)
# The 260 commonest pairs of letters in an English word list, each group a letter and those that follow it.
_FOLLOWERS = """abcdfgiklmnprstuvwy babeilorsu cacehiklortu dadegilorsu eabcdefgilmnoprstvwxy faefilortu gaeghilnorsu
    haeiortuy iabcdefglmnoprstvz jaou kaeis ladeilostuy mabeimopsu nacdefgiknostuv oabcdefgiklmnoprstuvw paehiloprstu
    qu rabcdegiklmnoprstuvy sacehiklmnopstuwy tacehilorstuy uabcdegilmnprst vaeio waehio x yeis zei"""
_RARE_PAIR = re.compile("|".join(f"{group[0]}(?=[a-z])(?![{group[1:]} ])" for group in _FOLLOWERS.split()))
_MADE_UP = re.compile(r"(?i)(?<![^\W_])(?=[^\W_]{14})(?=[^\W_]*?\d{3})")
_CALLS_ITSELF_SECRET = re.compile(r"(?i)[a-z]{2,}(?:secret|password|passwd)")
_GIVEN_AS_PASSWORD = re.compile(
    r"""
    (?: (?i: pass(?:word|wd|phrase) | (?<![a-z])(?:pass|pwd?) | secret | token | credentials?
           | (?:api|access|secret|private|master|signing|encryption)[_ -]?key(?:_base)? ) \d*
        (?: [\\"'`\]]{0,2} (?: :\ ?\w+\ ?(?==) )? [ \t]* (?: [=:]-? | => | := | ==) [ \t]*
          | > | \ is:?[ ] | [ (](?=["'`]) )
      | --pass(?:word)?[ ] | (?:PASSWORD|SECRET|TOKEN|_KEY)["']\)?(?:,|\ or|\ \|\||\ \?\?)\ ? | (?i:identified\ by)[ ]
      | ://[^\s/:@]*: | [Bb]earer[ ]
    ) \\?["'`]? \Z
    """,
    re.VERBOSE,
)
_KIND_OF_TOKEN = re.compile(r"""([A-Za-z]+) token(?: is)?[ :=]+["'`]?\Z""")
_OF_A_LOGIN = ("the", "my", "our", "api", "access", "auth", "login", "secret", "const", "let", "var", "export")
_GOES_ON = re.compile(r"[.-]\w|[(\[]")
_LOOK_BACK = 80
# What stands before and after a value in a string, on a line of its own or of settings, and in a command or an address.
_AS_A_VALUE = re.compile(
    r"""(["'`])\0\\?\1 | (?:^|:[ ]|[ ]=[ ])\0\r?$ | (?:\w[=:]|\s-[A-Za-z][ ]?|\s--[\w-]+[ ])\0(?:[\s;&@"'`]|$)""",
    re.VERBOSE | re.MULTILINE,
)


def is_words(value: str) -> bool:
    """Whether a person could have chosen it as a name, as with `order_line_items`, `Summer2024` or `oauth2-client`."""
    if len(value) > 100 or not re.fullmatch(r"[^\W_]+(?:[_./: -]{1,2}[^\W_]+)*", value) or _MADE_UP.search(value):
        return False
    parts = _PARTS.findall(value)
    numbers, words = [part for part in parts if part.isdigit()], [part for part in parts if not part.isdigit()]
    if not words:
        return len(value) < 12
    if len(numbers) > 1 or any(len(number) > 4 for number in numbers):
        return False
    speakable = all(len(word) <= 24 and not _UNSPEAKABLE.search(word) for word in words)
    return speakable and sum(map(len, words)) >= 3 * len(words)


def is_name(value: str) -> bool:
    """Whether it could name a column, a cookie or a path. Unlike words, it may have marks, versions and dates."""
    pieces = re.split(r"[_./:#*,{} -]+", value)
    long = [piece for piece in pieces if not re.fullmatch(r"[a-z]{0,2}|[A-Z]{2}|[A-Za-z]?\d{1,4}", piece)]
    return is_words(value) or (bool(long) and all(is_words(piece) and not piece.isdigit() for piece in long))


def is_common(value: str) -> bool:
    """Whether it may well be written by someone who never saw the secret: one word, two, or a short number."""
    if not is_words(value) or _CALLS_ITSELF_SECRET.fullmatch(value):
        return False
    parts = _PARTS.findall(value)
    return value.isdigit() or (len(parts) <= 2 and all(part.isalpha() for part in parts))


def is_random_letters(value: str) -> bool:
    """Whether it has three pairs of letters that words seldom have, as 99 in 100 random runs of twelve letters do."""
    return sum(len(_RARE_PAIR.findall(part.lower())) for part in _PARTS.findall(value)) >= 3


def places(value: str, text: str) -> Iterator[int]:
    """Where each occurrence starts."""
    end = 0
    while (start := text.find(value, end)) >= 0:
        end = start + len(value)
        yield start


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether this stretch is no part of a longer word. An escape or a colour code before it is no word."""
    before = re.sub(r"\\[nrt]\Z|\[[\d;]*m\Z", " ", text[max(0, start - 12) : start])
    return not (re.search(r"\w\Z", before) or re.match(r"\w", text[end : end + 1]))


def given_as_password(text: str, start: int, end: int, name: str = "") -> bool:
    """Whether the text says that this stretch is a credential, as `PASSWORD=…` and `://user:…@` do.

    `name` is the secret's variable. A "design token" or a "colour token" is not the password of that name.
    """
    said = _GIVEN_AS_PASSWORD.search(before := text[max(0, start - _LOOK_BACK) : start])
    kind = _KIND_OF_TOKEN.search(before) if said and name and "token" not in name.lower() else None
    if kind and kind[1].lower() not in (*_OF_A_LOGIN, *re.split(r"[\W_]", name.lower())) and is_common(text[start:end]):
        return False
    return bool(said) and not _GOES_ON.match(text, end) and not re.match(r"\w", text[end : end + 1])


def stands_as_value(text: str, start: int, end: int) -> bool:
    """Whether this stretch is a whole string, setting or argument, and so no name and no word of a sentence."""
    around = (text[max(0, start - _LOOK_BACK) : start], text[end : end + 3])
    return bool(_AS_A_VALUE.search("\0".join(side.replace("\0", " ") for side in around)))


def uses_as_name(text: str, value: str) -> bool:
    """Whether the text has the value, in any case of letters, as neither a credential nor a bare value."""
    spans = (found.span() for found in re.finditer(re.escape(value), text, re.IGNORECASE))
    return any(not (given_as_password(text, *span) or stands_as_value(text, *span)) for span in spans)


def uses_as_word(text: str, value: str) -> bool:
    """Whether the text has the value anywhere but as a credential."""
    return any(not given_as_password(text, start, start + len(value)) for start in places(value, text))
