"""Which values of an environment or a settings file are secrets."""

import codecs
import os.path
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from relay_events.secrets.shapes import hides_nothing
from relay_events.secrets.words import is_common, is_words

_SECRET_NAME = re.compile(
    r"(SECRETS?|TOKEN|PASSWORD|PASSWD|PASSPHRASE|APIKEY)(_|\d|$)|_PWD$"
    r"|(^|_)(KEY(_BASE)?|PASS|PAT|AUTH|AUTHORIZATION|CREDENTIALS?|CREDS|COOKIE|SALT|DSN|WEBHOOK(_URL)?)(_?\d+)?$"
)
# The other names above are as often those of a column, a header or a cookie: PARTITION_KEY, TOKEN_HEADER.
_CERTAIN_NAME = re.compile(
    r"(SECRETS?|TOKEN|PASSWORD|PASSWD|PASSPHRASE|APIKEY|_PWD|(^|_)PASS"
    r"|(API|ACCESS|SECRET|PRIVATE|MASTER|SIGNING|ENCRYPTION)_KEY(_BASE)?)(_?\d+|_(PROD|PRODUCTION|STAGING|DEV|TEST))?$"
)
# Names that say where a secret is, or what it is called, rather than what it is.
_PLAIN_NAME = re.compile(
    r"(^|_)(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|EMAIL|HOST|ENDPOINT|URI|TYPE|TTL|SHA|COMMIT|(?<!SECRET_)ID)$"
    r"|(?<!WEBHOOK)_URL$|(PUBLIC|PUBLISHABLE|CACHE|GPG|GIT_CONFIG)_KEY"
)
_URL_LOGIN = re.compile(r"://[^\s/:@]*+:([^\s/]+)@|(?:nats|tls)://([^\s/:@]++)@")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(\.[A-Za-z]+)+")
_FILE_NAME = re.compile(r"(~|\.{0,2})/[\w./ -]*\.\w{1,8}")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+_=]{20,}")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-]) ([\w.-]++) (["'])? [ \t]*+ [=:](?!//) [ \t]*+
    (?: "((?:[^"\\]|\\.)*+)" | '([^']*+)' | (?(2)(?!)| ([^\s{\[][^\r\n]*+)) )  # In JSON only strings count.
    """,
    re.VERBOSE,
)


class Secret(NamedTuple):
    """`name` is its variable's. Unless it is `distinctive`, the same characters may turn up as ordinary words."""

    value: str
    name: str
    distinctive: bool


def in_variable(name: str, value: str) -> Iterator[Secret]:
    value, normal = value.strip(), _normal(name)
    found = [password or token for password, token in _URL_LOGIN.findall(value)]
    found += [unquote(secret) for secret in found]
    if _SECRET_NAME.search(normal) and not _PLAIN_NAME.search(normal) and not _is_address(normal, value):
        if _CERTAIN_NAME.search(normal) or not is_words(value):
            found.append(value)
        elif not (is_common(value) or hides_nothing(value)):
            yield Secret(value, name, distinctive=False)
    yield from (Secret(each, name, not is_common(each)) for each in found if not hides_nothing(each))


def in_file(content: bytes) -> Iterator[Secret]:
    """Reads the `name = value` of .env, INI, TOML, YAML and JSON, and a file that is one bare key."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace").strip()
    if re.fullmatch(r"[\w+/-]{16,}=*", text, re.ASCII):
        yield from in_variable("KEY", text)
    yield from in_variable("", text)
    # In .npmrc a name follows the address that it is for.
    for name, _, double, single, bare in _ASSIGNMENT.findall(re.sub(r"(?m)^//\S*:", "", text)):
        quoted = double or single
        unescaped = double.replace("\\n", "\n").replace('\\"', '"').replace("\\\\", "\\")
        for value in (quoted, unescaped) if quoted else (re.split(r"\s#", bare)[0].strip(),):
            yield from in_variable(name, value)
            if _RANDOM.fullmatch(value) and not (_PLAIN_NAME.search(_normal(name)) or is_words(value)):
                yield Secret(value, name, distinctive=True)


def _normal(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).upper()


def _is_address(name: str, value: str) -> bool:
    """A path or an e-mail. Only a password is likely to look like one by chance."""
    if value.startswith("/") and os.path.exists(value):  # noqa: PTH110 - Path.exists raises on a long value
        return True
    return "PASS" not in name and bool(_EMAIL.fullmatch(value) or _FILE_NAME.fullmatch(value))
