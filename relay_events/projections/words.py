"""Turns text in any script into what SQLite's full-text search holds, and into phrases that it can be asked for."""

import re
import unicodedata
from collections import Counter
from functools import cache
from itertools import pairwise

TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
LONGEST = 20_000
"""Characters. What a text says after that does not count."""

# Thai, Lao, Burmese, Khmer, kana and Han, which put no spaces between words. Each character is indexed by itself.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003ffff"
_SELECTORS = "\ufe00-\ufe0f"
_MASK = "[masked]"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_FILLERS = """
a about after all also an and any are as at be because been before being both but by can cannot could did do does doing
don doesn each either else for from had has have he her here how i if in instead into is isn it its itself just many may
me might more most much must my no nor not now of off on once only onto or other our out over own per rather s same
shall she should so some still such t than that the their them then there these they this those through to too under
until up upon us very via was we were what when where whether which while who whom whose why will with within without
would yes yet you your
aber als auf bei das dem den der des die ein eine einen einer für ist mit nach nicht oder sich sind soll sollen und von
welche welcher welches wenn werden wie wird zu zum zur
aux avec dans de doit du en est et la le les ou par pas pour que quel quelle qui sur un une
com como con cuál debe del el las los para por qué se uma una
в для и из или как какой ли на не по с что
"""
# What any task or question might say, whatever it is about.
_COMMONPLACES = """
add allow already always apply behavior behaviour better call case change check choose code correct correctly create
current currently default ensure every existing expect feat feature file first fix function get give given go happen
handle implement improve include issue keep kept let like long made make method need new old one option please problem
provide put refactor remove require requirement return right see set show shown support take test two update use value
want way work
app bug build button clean data doc error field function miss move name page run start type unused user warning
"""


def indexed(text: str) -> str:
    """Text as the index takes it. A name such as `refundWindow` is found whole and by its parts."""
    text = _plain(text)
    parts = (re.sub(_HUMP, " ", name) for name in re.findall(r"\b\w*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})\w*", text))
    # Split here, as a search is: SQLite takes what its old Unicode tables lack, such as most emoji, for letters.
    whole = " ".join(_words(" ".join([text, *parts])))
    return whole if whole.isascii() else re.sub(f"[{_UNSPACED}]", r" \g<0> ", whole)


def sought(text: str) -> list[str]:
    """The phrases that a match must hold. Fillers count only where there is nothing else."""
    words = list(dict.fromkeys(_words(_plain(text))))
    return [phrase(word) for word in [word for word in words if word not in _fillers()] or words]


def subjects(text: str) -> Counter[str]:
    """The words that say what a text is about, with how often. In a script with no spaces, pairs of characters."""
    found = Counter[str]()
    for word in _words(re.sub(_HUMP, " ", _plain(text))):
        if _is_unspaced(word):
            # Hiragana is mostly grammar.
            runs = re.split("[\u3041-\u309f]+", word)
            found.update(first + second for run in runs for first, second in pairwise(run))
        elif len(word) > 1 and not word.isdecimal() and word not in _fillers() and word not in _commonplaces():
            found[word] += 1
    return found


def phrase(word: str) -> str:
    """Quote a word, which holds no punctuation, so that it cannot be taken for an operator."""
    return f'"{" ".join(word) if _is_unspaced(word) else word}"'


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:LONGEST].replace(_MASK, " "))


def _words(text: str) -> list[str]:
    if text.isascii():
        return re.findall("[a-z0-9]+", text.lower())
    # Python's \w leaves out the marks that Indian scripts write their vowels with.
    kept = "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in text.casefold())
    words = re.findall(f"[{_UNSPACED}]+|[^ {_UNSPACED}{_SELECTORS}]+", kept)
    return [word for word in words if any(map(str.isalnum, word))]


def _is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{_UNSPACED}]", word))


@cache
def _fillers() -> frozenset[str]:
    return frozenset(_FILLERS.split())


@cache
def _commonplaces() -> frozenset[str]:
    """Each with its regular English endings."""
    endings = ("s", "es", "ed", "ing")
    words = _COMMONPLACES.split()
    stems = {stem for word in words for stem in (word, word.removesuffix("e"), re.sub("y$", "i", word))}
    return frozenset({*words, *(stem + ending for stem in stems for ending in endings)} - {"news"})
