"""Stored functions, procedures and triggers: where SQL defines them, and what makes them run."""

import re
from collections.abc import Iterator

from relay_events.checks.irreversible.effects import Effect, Kind, Routine, Use
from relay_events.checks.irreversible.sql_text import IF_EXISTS, NAME, matches, plain, rule

_DEFINITION = rule(
    r"\bcreate\s+(?:(?:or\s+\w+|temp\w*|constraint|definer\s*=\s*\S+)\s+)*(?:function|proc(?:edure)?|trigger)\s+"
    rf"{IF_EXISTS}({NAME})[^;]*?"
    r"(?:(?P<tag>\$\w*\$)|\b(?P<block>begin)\b|\b(?=execute\s+(?:function|procedure)\b)"
    r"|(?<=\brow)\s+(?=(?:delete|update|insert|call)\b))"
)
_BLOCK = rule(r"\b(?:(begin(?!\s+tran)|case)|end(?:\s+(if|loop|while|repeat)|\s+case)?)\b")
_CALL = rule(
    rf"\b(?:call|exec|execute(?:\s+(?:function|procedure))?|perform)\s+({NAME})"
    rf"|\b(?:select(?:\s+\*\s+from)?|begin)\s+({NAME})\s*\("
)
_WRITE = rule(rf"\b(insert)\s+into\s+({NAME})|\b(update)\s+({NAME})(?:\s+\w+){{0,2}}?\s+set\b")
_BUILT_IN = rule(r"count|max|min|sum|coalesce|now|format|concat|if|exists|cast|setval|nextval|(pg|sp|json|jsonb)_\w+")
_DERIVED = rule(r"fts|search|index|cache|_idx")


def definitions(bare: str) -> Iterator[tuple[str, str, int, int]]:
    """The name, head, and the body's start and end, of each routine in SQL that is bare of comments and strings."""
    position = 0
    while found := _DEFINITION.search(bare, position):
        position = _body_end(bare, found)
        if position > found.end():
            yield plain(found[1]) or "", " ".join(found[0].split()), found.end(), position


def _body_end(bare: str, head: re.Match[str]) -> int:
    """A body whose end cannot be found is empty, so that what follows is read as running at once."""
    if re.search(r"^\s*go\s*$", head[0], re.I | re.M):
        return head.end()
    if not head["block"]:
        return max(bare.find(head["tag"] or ";", head.end()), head.end())
    depth = 1
    for word in _BLOCK.finditer(bare, head.end()):
        depth += 1 if word[1] else 0 if word[2] else -1
        if depth == 0:
            return word.start()
    return head.end()


def uses(code: str, first_line: int) -> Iterator[Use]:
    """Each call of a routine, and each table whose triggers are fired."""
    for line, call in matches(_CALL, code, first_line):
        if (name := plain(call[1] or call[2])) and not _BUILT_IN.fullmatch(name):
            yield Use("routine", line, name)
    first = {(bool(write[1]), plain(write[2] or write[4])): write for write in reversed(list(_WRITE.finditer(code)))}
    for (inserts, table), write in first.items():
        if table:
            yield Use("insert" if inserts else "update", first_line + code.count("\n", 0, write.start()), table)


def is_trigger(routine: Routine) -> bool:
    return bool(re.match(r"create [^(]*?\btrigger ", routine.head, re.I))


def is_fired_by(routine: Routine, use: Use) -> bool:
    table = rf"\bon (?:\S+\.)?\W?{re.escape(use.name)}\b"
    return is_trigger(routine) and all(re.search(part, routine.head, re.I) for part in (table, rf"\b{use.kind}\b"))


def follows_its_row(effect: Effect) -> bool:
    """Whether a trigger deletes only what belongs to the row that fired it, or what can be derived again."""
    tied = re.search(r"\b(old|new) \.|\b(from|join) (deleted|inserted)\b", effect.code, re.I)
    return effect.kind is Kind.ROWS and (bool(tied) or is_derived(effect))


def is_derived(effect: Effect) -> bool:
    return bool(_DERIVED.search(effect.table or ""))


def follows_its_arguments(routine: Routine, effect: Effect) -> bool:
    """Whether a routine deletes only what its caller names, as an application's own DELETE does."""
    listed = re.search(r"\((.*)\)", routine.head)
    names = re.findall(r"(?:^|,)\s*(?:in\s+)?\W?(\w+)", listed[1] if listed else "", re.I)
    condition = "".join(re.split(r"(?i)\bwhere\b", effect.code)[1:])
    return effect.kind is Kind.ROWS and bool(
        re.search("|".join([r"[$@] \w", *(rf"\b{n}\b" for n in names)]), condition)
    )
