"""Finds secrets by their well-known shapes, and leaves placeholders alone."""

import base64
import re
import time
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from relay_events.secrets.words import is_words

# Each starts with a literal, which makes the search fast, and none can fail twice over the same long stretch,
# which keeps it linear. Where a shape has a group, only the group is secret.
SHAPES = re.compile(
    r"""
      gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | glpat-[\w-]{20,}
    | xox[abeprs]-\d[A-Za-z0-9-]{9,} | xapp-\d-[A-Za-z0-9-]{10,} | hooks\.slack\.com/services/([\w/]{20,})
    | sk-ant-[a-z]{2,8}\d\d-[\w-]{16,}
    | sk-(?<![A-Za-z0-9]sk-)(?:(?:ant|proj|svcacct|admin|or)-(?=[\w-]{0,200}\d)[\w-]{20,}|[A-Za-z0-9]{32,})
    | sk_(?<![A-Za-z]sk_)(?:live|test)_[A-Za-z0-9]{16,} | rk_live_[A-Za-z0-9]{16,} | whsec_[A-Za-z0-9]{24,}
    | A[KS]IA[A-Z0-9]{16}\b | AIza[\w-]{35} | npm_[A-Za-z0-9]{36} | pypi-AgE[\w-]{50,} | hf_[A-Za-z0-9]{34,}
    | S[UAO]A[A-Z2-7]{55}\b | SG\.[\w-]{22}\.[\w-]{43}
    | do[opr]_v1_[a-f0-9]{64} | hv[sb]\.[\w-]{90,} | AGE-SECRET-KEY-1[A-Z0-9]{58} | GOCSPX-[\w-]{28} | ya29\.[\w-]{50,}
    | shp(?:at|ca|pa|ss)_[a-f0-9]{32} | dckr_pat_[\w-]{27,} | gl(?:rt|dt|ptt)-[\w-]{20,} | gsk_[A-Za-z0-9]{52}
    | (?:AccountKey|SharedAccessKey)=([A-Za-z0-9+/]{43,86}={1,2})
    | eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}
    | ://[^\s/:@"'<>]*+:(?P<password>[^\s/"'<>{},]+)@
    | uthorization["']?:\ ?["']?(?:[Bb]earer|[Bb]asic|token)\ (?P<header>[\w.~+/=-]{8,})
    | \x00GITCRYPTKEY\x00[\s\S]{60,200} | AEdJVENSWVBUS0VZ[A-Za-z0-9+/]{40,}+(?:\s++[A-Za-z0-9+/]{40,}+)*+={0,2}
    | -----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY[A-Z ]{0,6}-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{40})
      (?:(?:[^-]++|-(?!----))*+-{5,6}END\ [A-Z ]{1,40}----- | [\w\s+/=\\]*+)
    """,
    re.VERBOSE | re.ASCII,
)
_KINDS = {
    ("gh", "github_"): "a GitHub token",
    ("gl",): "a GitLab token",
    ("xox", "xapp", "hooks"): "a Slack token",
    ("sk_", "rk_", "whsec"): "a Stripe key",
    ("AKIA", "ASIA"): "an AWS key",
    ("AccountKey", "SharedAccessKey"): "an Azure key",
    ("eyJ",): "a JSON Web Token",
    ("://",): "a password in a URL",
    ("uthorization",): "an Authorization header",
    ("-----", "AGE-"): "a private key",
    ("\0GITCRYPT", "AEdJVENS"): "a git-crypt key",
}
STOCK = frozenset(
    """password passwd pass postgres changeme changeit rabbitmq minioadmin localhost development disabled secret
    example testing required optional string undefined""".split()  # noqa: SIM905
)
"""Passwords that hide nothing."""
_PLACEHOLDER = re.compile(
    r"(?i:example|placeholder|redacted|change[_-]?me|replace[_-]?(?:me|with)|(?<![a-z])your[_ -])"
    r"|YOUR|x{6}|X{6}|0{8}|\*{3}|\.{3}|…|\[masked\]"
    r"|\.eyJzdWIiOiIxMjM0NTY3ODkw"  # The JSON Web Token of every tutorial, whose subject is 1234567890.
)
_VARIABLE = re.compile(
    r"\$(?:[A-Z_]+\d?|[a-z_]+|\d|[({].*)|%[sv]|%\(\w+\)s|%\w+%|\{\{.*\}\}|[\[(<][\w :^+*.\\-]*[\])>][+*]?|\*+"
)
_PRIVATE_HOST = re.compile(
    r"(?:[\w${}%-]*|127\.[\d.]+|0\.0\.0\.0|[\w.-]*\.(?:test|example|invalid|localhost)|(?:[\w.-]*\.)?example\.\w+)"
    r"(?![\w.-])"
)
_LONG_EXPIRED_SECONDS = 30 * 86400
_ENCODED_DATA = re.compile(r"[A-Za-z0-9+/]{24}")


class Found(NamedTuple):
    """Where a secret stands in a text. `kind` says what it is without giving it away."""

    start: int
    end: int
    kind: str


def is_placeholder(value: str) -> bool:
    """Whether a value only shows where a secret would go."""
    return value.lower() in STOCK or bool(_PLACEHOLDER.search(value) or _VARIABLE.fullmatch(value))


def hides_nothing(value: str) -> bool:
    """Whether a variable's value is a stock password, another variable, or words that ask for the real one."""
    return bool(_VARIABLE.fullmatch(value)) or (is_placeholder(value) and (is_words(value) or len(set(value)) < 6))


def find(text: str, *, samples: bool = False) -> Iterator[Found]:
    """With `samples`, also long-expired tokens, and the made-up logins of guides, which a real one may resemble."""
    for match in SHAPES.finditer(text):
        start, end = match.span(match.lastindex or 0)
        kind = next((kind for starts, kind in _KINDS.items() if match[0].startswith(starts)), "an API key")
        if not _is_harmless(match, text[start:end]) and (samples or not _is_sample(match)):
            yield Found(start, end, kind)


def _is_harmless(match: re.Match[str], value: str) -> bool:
    if value.startswith("-----"):
        return all(map(is_placeholder, re.findall(r"[A-Za-z0-9+/]{40,}", value)))
    # Pictures and archives in base64 hold every short prefix sooner or later.
    by_chance = value.startswith(("A", "S")) and _ENCODED_DATA.fullmatch(
        match.string, max(0, match.start() - 24), match.start()
    )
    return is_placeholder(value) or bool(by_chance)


def _is_sample(match: re.Match[str]) -> bool:
    if password := match["password"]:
        letters = re.sub(r"[\W_]", "", unquote(password))
        made_up = len(password) < 6 or is_words(password) or (letters.islower() and is_words(letters))
        return letters.lower() in STOCK or (made_up and bool(_PRIVATE_HOST.match(match.string, match.end())))
    return _has_expired(match["header"] or match[0]) or is_words(match["header"] or "")


def _has_expired(token: str) -> bool:
    if not (parts := re.fullmatch(r"eyJ[\w-]+\.((?:[\w-]{4})*(?:[\w-]{2,3})?)\.[\w-]+", token)):
        return False
    expiry = re.search(rb'"exp": ?(\d{1,10})\b', base64.urlsafe_b64decode(parts[1] + "=="))
    return expiry is not None and 0 < int(expiry[1]) < time.time() - _LONG_EXPIRED_SECONDS
