"""Cheap signs that a file, or an edit to it, is worth parsing."""

import re

_PROGRAM = re.compile(
    r"drop(?:[\s_]*(?:table|column|collection|schema|database|db|all|if|create|and))|(?:\.|::|->)drop\("
    r"|alter\s+table|truncate"
    r"|flush_?(?:all|db)|de(?:lete|stroy)(?:_?(?:all|many|database)|\s+from|\(\s*\{)|sync\(\s*\{|ensuredeleted"
    r"|synchronize\(true|update \S+ set (?![^;]{0,300}where)"
    r"|\)\s*(?:\.|->)del(?:ete)?\(\)|execute\(delete\(|repo\w*(?:\(\w+\))?\.clear\(|indices\.delete"
    r"|executedelete|destructivemigration|remove(?:range|all)|rm(?:tree|_rf|sync)|call_command\(.flush"
    r"|(?:reset|wipe|purge|recreate|clear)_?(?:db|database|tables|schema|all|data)"
)
SHELL = re.compile(
    r"(?i)drop|truncate|delete|destroy|flush|reset|purge|prune|wipe|fresh|clean|down|rollback|revert|undo|uninstall"
    r"|remove"
    r"|taint|-replace|absent|mkfs|\b(rm|rb|del|dd|shred|zero|update|alter|push|unlink)\b|db:|schema:|fixtures:"
    r"|\.(sql|sh|py|rb"
    r"|[jt]s)\b"
    r"|(bin|scripts?)/"
)
_DEFINITION = re.compile(
    r"(?m)^[ \t]*(?:(?:export|async|pub|public|private|protected|static|override) )*"
    r"(?:(?:defp?|function|func(?: \([^()]*\))?|fn|fun|void|task) (?:self\.)?(\w+)|const (\w+) = (?:async )?\("
    r"|(\w+)\(.*\) \{$)"
)
_CONTEXT = 200  # Characters around a function's head and its sign: a decorator, or the rest of a statement.


def in_program(text: str) -> re.Match[str] | None:
    return _PROGRAM.search(text.lower())


def is_near_one(old: str, new: str, added: str) -> bool:
    """Whether an edit changes a function that has a sign, on the way to that sign, or names such a function."""
    signs = [sign.end() for sign in _PROGRAM.finditer(new.lower())]
    heads = list(_DEFINITION.finditer(new)) if signs else []
    for sign in signs:
        head = next((each for each in reversed(heads) if each.start() < sign), None)
        if new[max(head.start() - _CONTEXT, 0) if head else 0 : sign + _CONTEXT] not in old:
            return True
        if head and re.search(rf"\b{''.join(head.groups(''))}\b", added):
            return True
    return False
