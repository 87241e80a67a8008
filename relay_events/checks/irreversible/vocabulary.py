"""What a name says that it does. Frameworks, their wrappers, jobs and stored procedures share one vocabulary."""

import re

from relay_events.checks.irreversible.effects import Kind

_HOLDS_NO_ROWS = (
    r"\b(index(es)?|indices|constraints?|foreign\w*|fks?|fkeys?|pk|primary|unique|keys?|checks?|views?|triggers?"
    r"|functions?|procedure|defaults?|null|nullable|enum|sequence|comment|full ?text|policy|extension|listener)\b"
)
# The first rule that matches the words of a name decides.
_VOCABULARY = [
    (re.compile(pattern), kind)
    for pattern, kind in [
        (r"^(create table( if not exists)?|create model|create join table)$", Kind.NEW_TABLE),
        (r"^(drop|remove) .*(constrained foreign id|foreign id for)", Kind.COLUMN),
        (r"^(drop|remove) (timestamps|soft deletes|remember token|morphs|references?|belongs to)\b", Kind.COLUMN),
        (rf"^(drop|remove|delete) ((table|column) )?{_HOLDS_NO_ROWS}(?!( \w+)*(?<! for)(?<! on) (table|column))", None),
        (r"\bdelete (\w+ )?model$", Kind.MODEL),
        (r"\b(drop|remove|delete) (\w+ )*(columns?|fields?)\b|^dropcolumns?$", Kind.COLUMN),
        (r"\b(drop|remove|delete) (\w+ )*(tables?|collection)\b|^drop( if exists|ifexists|table)?$", Kind.TABLE),
        (r"^(drop|clear) (schema|database)\b", Kind.SCHEMA),
        (r"\btruncate( tables?)?$|^(clear|empty) table$", Kind.TRUNCATE),
        (
            r"^(bulk |force |raw |batch |exec |a)?(del|delete|destroy)( (all|by|many|one|from|data|quietly))?$",
            Kind.ROWS,
        ),
        (r"\b(delete|remove|purge) (rows|records|duplicates)\b", Kind.ROWS),
        (rf"\b(drop|remove) .*{_HOLDS_NO_ROWS}", None),
        (r"\bdrop\b", Kind.SUSPECT),
    ]
]
_VERB = "(delete|destroy|purge|prune|wipe|erase|truncate)"
_DESTROYS = re.compile(rf"\b{_VERB}\b|^remove ")
# `on_delete` only describes, a soft delete keeps the row, and `remove` alone is any list's method.
_ONLY_MENTIONS = re.compile(
    rf"\b(on|soft|can|should|before|after) {_VERB}\b|^(get|is|has|add|grant)\b|^\w+ (pre|suf)fix"
)
_MODEST = re.compile(
    r"\b(get|has|is|exists?|find|load(data)?|inspect(or)?|reflect|session(maker)?|engine|meta ?data|table|transacting"
    rf"|add|create\w*|insert|populate|update|rename|cache|compile)\b|{_HOLDS_NO_ROWS}"
)


def words(name: str) -> list[str]:
    """`dropTableIfExists` and `drop_table_if_exists` have the same words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def kind_of(name: str) -> Kind | None:
    phrase = " ".join(words(name))
    for pattern, kind in _VOCABULARY:
        if pattern.search(phrase):
            return kind
    return Kind.SUSPECT if _DESTROYS.search(phrase) and not _ONLY_MENTIONS.search(phrase) else None


def is_modest(name: str) -> bool:
    """Whether code that cannot be seen may be believed to lose nothing."""
    return kind_of(name) is None and bool(_MODEST.search(" ".join(words(name))))
