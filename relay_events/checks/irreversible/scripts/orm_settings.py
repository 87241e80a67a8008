"""Settings with which an ORM drops tables or columns at every start."""

import re
from collections.abc import Iterator

from relay_events.checks.irreversible import throwaway
from relay_events.checks.irreversible.effects import Effect, Kind

_SETTING_SIGN = re.compile(
    r"ddl[-_.]?[aA]|DDL_A|dbCreate|database\.[ga]|drop[-_]?[sSfF]|DROP_S|synchronize\b|SYNCHRONIZE|clean-?[oO]n"
    r"|SchemaChange|MigrationNeeded|migrate:"
)
_SETTING = re.compile(
    r"(?im)^(?![ \t]*(?:#|//|\*|<!--)).{0,200}?(?:(?:ddl[-_.]?auto|hbm2ddl[._]auto|dbCreate|database\.(?:generation"
    r"|action))"
    r"\W{1,6}(?:value\W+)?(?:\w+:)?(?:create|drop)|(?:\b|typeorm_)(?:drop_?schema|synchronize|drop-?first"
    r"|clean-?on-?validation-?error"
    r"|(?:erase|delete)\w+(?:SchemaChange|MigrationNeeded))\W{1,5}true|\bmigrate:\s*['\"](?:drop|alter)).{0,80}"
)


def read(text: str) -> Iterator[Effect]:
    starts = sorted({text.rfind("\n", 0, sign.start()) + 1 for sign in _SETTING_SIGN.finditer(text)})
    for found in filter(None, (_SETTING.match(text, start) for start in starts)):
        if "synchronize" not in found[0] or re.search(r"(?i)typeorm|entities|DataSource", text):
            profile = re.findall(r"(?m)on-profile\W+(\w+)|^%(\w+)\.", text[: found.end()].rpartition("\n---")[2])
            if not (profile and throwaway.is_named_as_one("".join(profile[-1]))) and ":mem" not in text:
                yield Effect(Kind.SETTING, text.count("\n", 0, found.start()) + 1, found[0].strip())
