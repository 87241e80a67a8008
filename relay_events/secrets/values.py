"""Which values of an environment or a settings file are secrets."""

import os.path
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from relay_events.secrets.shapes import hides_nothing
from relay_events.secrets.words import is_common, is_name, is_random_letters, is_words
from relay_events.text import decode_unknown

_SECRET_NAME = re.compile(
    r"(SECRETS?|TOKEN|PASSWORD|PASSWD|PASSPHRASE|APIKEY)(_|\d|$)|_PWD?$|(API|ACCESS|AUTH)_(TOKEN|KEY)S$"
    r"|(^|_)(KEY(_BASE)?|PASS|PAT|AUTH|AUTHORIZATION|CREDENTIALS?|CREDS|COOKIE|SALT|DSN|WEBHOOK(_URL)?)(_?\d+)?$"
)
# The other names above are as often those of a column, a header or a cookie: PARTITION_KEY, TOKEN_HEADER.
_CERTAIN_NAME = re.compile(
    r"(SECRETS?|TOKEN|PASSWORD|PASSWD|PASSPHRASE|APIKEY|_PWD?|(^|_)PASS"
    r"|(API|ACCESS|SECRET|PRIVATE|MASTER|SIGNING|ENCRYPTION)_KEY(_BASE)?)(_?\d+|_(PROD|PRODUCTION|STAGING|DEV|TEST))?$"
)
# Names that say where a secret is, or what it is called, rather than what it is.
_PLAIN_NAME = re.compile(
    r"(^|_)(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|EMAIL|HOST|ENDPOINT|URI|TYPE|TTL|SHA|COMMIT|(?<!SECRET_)ID)$"
    r"|_(AT|EXPIRY|EXPIRES|LIFETIME|ISSUER|AUDIENCE|REGION|ALGORITHM)$|(^|_)MODEL$"
    r"|(?<!WEBHOOK)_URL$|(PUBLIC|PUBLISHABLE|CACHE|GPG|GIT_CONFIG)_KEY"
)
_URL_LOGIN = re.compile(r"://[^\s/:@]*+:([^\s/]+)@|(?:nats|tls)://([^\s/:@]++)@")
_URL_USER = re.compile(r"https?://([\w.~%-]{16,}+)@")
_URL_NAMES = re.compile(r"://([^\s/:@]*+):[^\s/]*@([^\s/:]*+)[:\d]*+/?([\w.-]*+)")
# A credential inside a connection string or a query, or in XML, .netrc, a shell script or code.
_LABELLED = re.compile(
    r"""(?<![\w.-]) ([\w.-]{0,60}? (?:password|passwd|pwd|secret|token|(?:api|access|account|secret)[_-]?key))
    ["'\]]{0,2} (?: :[ ]\w+[ ]= | [ \t]*+(?:=>|:[ ][|>]-?\s|[=:,>]) | [ \t] ) \s*+
    (?: "([^"\n]{1,500}+)" | '([^'\n]{1,500}+)' | ([^\s"'<>;&,()\[]{1,500}+)(?![(\[]) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# In a settings file that is code or a template, this says where the secret comes from.
_EXPRESSION = re.compile(
    r"""(?:[a-z_]\w*\.)*(?:[a-z_]+|[A-Z_]+)[(\[].*[)\]][,;]?|(?:process|import\.meta)\.env\b.*|<%.*%>|![A-Za-z]+ .*"""
)
_PGPASS = re.compile(r"(?m)^[\w.*-]++:(?:\d++|\*):[\w.*-]++:[\w.*@-]++:(\S++)")
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(\.[A-Za-z]+)+")
_FILE_NAME = re.compile(r"(~|\.{0,2})/[\w./ -]*\.\w{1,8}")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+_=]{20,}")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-]) ([\w.-]++) (["'])? [ \t]*+ [=:](?!//) [ \t]*+
    (?: "((?:[^"\\]|\\.)*+)" | '([^']*+)' | (?(2)(?!)| ([^\s{\[][^\r\n]*+)) )  # In JSON only strings count.
    """,
    re.VERBOSE,
)
_LIST = re.compile(
    r"""(?<![\w.-]) ([\w.-]++) ["']? [ \t]*+ [=:] [ \t]*+
    (?: \[ ([^\[\]{}]*+) \] | ((?: \r?\n [ \t]*+ - [ ] [^\r\n]*+ )++) )""",
    re.VERBOSE,
)
_ITEM = re.compile(r""""([^"\n]*+)"|'([^'\n]*+)'|(?:\s\#.*)|(?<![^\s,])([^\s,"':#]++)(?![^\s,])""")
_PASSPHRASE = re.compile(r"(?=.{16})[^\W_]+(?:[ -][^\W_]+){3,}")


class Secret(NamedTuple):
    """`name` is its variable's. Unless it is `distinctive`, the same characters may turn up as ordinary words."""

    value: str
    name: str
    distinctive: bool
    names_something: bool = False
    """It is, or may be, also the name of a user, a database or a column."""


def in_variables(variables: Iterable[tuple[str, str]]) -> Iterator[Secret]:
    """A password of words that is also the user's or the database's name there will be used as that name."""
    pairs = [(name, value.strip()) for name, value in variables]
    names = {value for name, value in pairs if _PLAIN_NAME.search(_normal(name)) or _normal(name).endswith("_DB")}
    names.update(name for _, value in pairs for parts in _URL_NAMES.findall(value) for name in parts)
    for pair in pairs:
        for secret in _in_variable(*pair):
            shared = secret.value in names and is_name(secret.value)
            yield secret._replace(distinctive=False, names_something=True) if shared else secret


def in_file(content: bytes) -> Iterator[Secret]:
    """Reads the `name = value` of .env, INI, TOML, YAML and JSON, labelled credentials, and a file that is one key."""
    text = decode_unknown(content).strip()
    assigned = list(_assignments(text))
    bare = [("KEY", text)] if re.fullmatch(r"[\w+/-]{16,}=*", text, re.ASCII) else []
    yield from in_variables([("", text), *bare, *assigned, *(("PGPASSWORD", each) for each in _PGPASS.findall(text))])
    for name, value in assigned:
        if _RANDOM.fullmatch(value) and not (_PLAIN_NAME.search(_normal(name)) or is_words(value)):
            yield Secret(value, name, distinctive=True)


def in_encrypted(text: str) -> Iterator[str]:
    """In a file that somebody has encrypted, a value that nobody writes by chance is a secret under any name."""
    yield from (each.value for each in in_file(text.encode(errors="replace")) if each.distinctive)
    for name, value in _assignments(text):
        random = re.fullmatch(r"\S+", value) and re.search(r"[^\W\d]", value) and not is_name(value)
        plain = _PLAIN_NAME.search(_normal(name)) or hides_nothing(value) or _is_elsewhere(value)
        if (random or _PASSPHRASE.fullmatch(value)) and not plain:
            yield value


def _in_variable(name: str, value: str) -> Iterator[Secret]:
    normal = _normal(name)
    found = [password or token for password, token in _URL_LOGIN.findall(value)]
    found += [user for user in _URL_USER.findall(value) if not is_name(user)]
    found += [unquote(secret) for secret in found]
    if _SECRET_NAME.search(normal) and not _PLAIN_NAME.search(normal) and not _is_address(normal, value):
        if _CERTAIN_NAME.search(normal) or not is_name(value):
            found += [value, *(each for each in re.split(r"\s*,\s*", value) if len(each) >= 16 and not is_name(each))]
        elif not (is_common(value) or hides_nothing(value)):
            yield Secret(value, name, distinctive=False, names_something=True)
    for each in (each for each in found if not hides_nothing(each)):
        yield Secret(each, name, is_random_letters(each) or not is_common(each))
    for label, *forms in _LABELLED.findall(value):
        # Prose and code have words after "password" too.
        each = "".join(forms)
        if not (is_name(each) or hides_nothing(each) or _EXPRESSION.fullmatch(each) or _is_elsewhere(each)):
            yield Secret(each, label, distinctive=True)


def _assignments(text: str) -> Iterator[tuple[str, str]]:
    # In .npmrc a name follows the address that it is for.
    for name, _, double, single, bare in _ASSIGNMENT.findall(re.sub(r"(?m)^//\S*:", "", text)):
        if double:
            yield name, double.replace("\\n", "\n").replace('\\"', '"').replace("\\\\", "\\")
        bare = re.split(r"\s[#;]", bare)[0].strip()
        if not _EXPRESSION.fullmatch(bare):
            yield name, double or single or bare
    for name, inline, lines in _LIST.findall(text):
        items = map("".join, _ITEM.findall(inline or lines))
        yield from ((re.sub(r"[sS]$", "", name), item) for item in items if len(item) > 1 and not is_name(item))


def _normal(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name).upper()


def _is_elsewhere(value: str) -> bool:
    return "://" in value or value.startswith(("${", "{{")) or _is_address("", value)


def _is_address(name: str, value: str) -> bool:
    """A path or an e-mail. Only a password is likely to look like one by chance."""
    if value.startswith("/") and os.path.exists(value):  # noqa: PTH110 - Path.exists raises on a long value
        return True
    return "PASS" not in name and bool(_EMAIL.fullmatch(value) or _FILE_NAME.fullmatch(value))
