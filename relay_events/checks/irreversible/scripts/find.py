"""What a change adds to scripts, seeds, start-up code and settings that would destroy data."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from relay_events.checks.irreversible import migrations, overwrites, rehearsal
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.scripts import hosts
from relay_events.checks.irreversible.tree import Files
from relay_events.diff import FileChange

_DEEPEST = 2
_RUNS_WHOLE = re.compile(
    r"(?i)(?<![a-z])(seed(s|ers?)?|(pre|post)?deploy|release|backfill|data_?fix\w*|one_?off|fabfile)(?![a-z])[^/]*$"
    r"|(^|/)(seed(s|ers?)?|deploy|one_?off|data_?fix\w*)/|(^|/)(scripts?|bin|ops)/[^/]*$|(?-i:Seed(er|Data)\w*\.)"
)
_APPLICATION = re.compile(r"(?i)(^|/)(controllers?|models?|views?|components?|routes?|pages|api|handlers?|services?)/")
# Cheap signs that a file is worth parsing.
_PROGRAM_SIGN = re.compile(
    r"(?i)drop|truncate|flush_?(all|db)|(delete|destroy)[_\s]*(all|many|from|database)|(all\(\)|query\(\w+\))\.delete"
    r"|\)(\.|->)del(ete)?\(\)|\bsync\(|(Ensure|Execute)Delete|Destructive|RemoveRange|rmtree|rm_rf|rmSync|RemoveAll"
    r"|\.destroy\(\s*\{"
    r"|(reset|wipe|purge|recreate|clear)_?(db|database|tables|schema|all|data)|call_command\(.flush"
)
_SHELL_SIGN = re.compile(
    r"(?i)drop|truncate|delete|destroy|flush|reset|purge|prune|wipe|fresh|clean|down|rollback|revert|undo|uninstall"
    r"|remove"
    r"|absent|mkfs|\b(rm|rb|del|dd|shred|zero|update|alter|push|unlink)\b|db:|schema:|fixtures:|\.(sql|sh|py|rb"
    r"|[jt]s)\b"
    r"|(bin|scripts?)/"
)
_SETTING = re.compile(
    r"(?im)^(?![ \t]*(?:#|//|\*|<!--)).{0,200}?(?:(?:ddl[-_.]?auto|hbm2ddl[._]auto|dbCreate|database\.(?:generation"
    r"|action))"
    r"\W{1,6}(?:value\W+)?(?:\w+:)?(?:create|drop)|(?:\b|typeorm_)(?:drop_?schema|synchronize|drop-?first"
    r"|clean-?on-?validation-?error"
    r"|(?:erase|delete)\w+(?:SchemaChange|MigrationNeeded))\W{1,5}true|\bmigrate:\s*['\"](?:drop|alter)).{0,80}"
)
_CONFIGURATION = (".properties", ".yaml", ".yml", ".json", ".xml", ".env", ".conf", ".toml", ".groovy", ".production")


def losses(change: FileChange, before: Files, after: Files) -> Iterator[Effect]:
    """The losses that the file has and did not have."""
    if change.after is None or rehearsal.is_placed_as_one(change.path):
        return
    if now := list(_effects(change.path, after, _DEEPEST)):
        old = change.paths[-1]
        earlier = () if rehearsal.is_placed_as_one(old) else _effects(old, before, _DEEPEST)
        known = Counter((effect.kind, effect.name, effect.code) for effect in earlier)
        for effect in now:
            known[effect.kind, effect.name, effect.code] -= 1
            if known[effect.kind, effect.name, effect.code] < 0:
                yield effect


def _effects(path: str, files: Files, depth: int, *, called: bool = False) -> Iterator[Effect]:
    language = migrations.language(path)
    if not (language or hosts.is_one(path) or path.endswith(_CONFIGURATION) or (called and migrations.is_sql(path))):
        return
    text = files.text(path)
    if "\0" in text:
        return
    if language or path.endswith(_CONFIGURATION):
        yield from _settings(text)
    found = _read(path, text, called=called)
    for effect in found.effects:
        if effect.kind is Kind.SCRIPT:
            script = depth and files.nearest(re.sub(r"^.*\.\./|^\.?/(app/)?", "", effect.code), path)
            if script and script != path and not migrations.is_versioned(script):
                inner = _effects(script, files, depth - 1, called=True)
                yield from (_through(script, effect.line, each) for each in inner)
        elif effect.kind is not Kind.NEW_TABLE:
            yield effect
    for write in filter(overwrites.loses_values, found.writes):
        if overwrites.is_constant(write.value) or overwrites.cuts(write.value):
            yield overwrites.effect(write)
    if depth and found.uses:
        yield from _helpers(path, found, files)


def _read(path: str, text: str, *, called: bool) -> Forward:
    if migrations.is_sql(path):
        return migrations.read_as_one(path, text)
    if language := migrations.language(path) or _interpreter(text):
        deployed = called or bool(_RUNS_WHOLE.search(path) and not _APPLICATION.search(path))
        if path.endswith((".min.js", ".d.ts")) or not (deployed or _PROGRAM_SIGN.search(text)):
            return Forward()
        from relay_events.checks.irreversible.scripts import programs

        return programs.read(text, language, deployed=deployed)
    found = Forward()
    for script in filter(_SHELL_SIGN.search, hosts.scripts(path, text) if _SHELL_SIGN.search(text) else ()):
        from relay_events.checks.irreversible.scripts import shell

        start = text.find(script.strip().partition("\n")[0][:40])
        found += shell.read(script, 1 if script is text else text.count("\n", 0, max(start, 0)) + 1)
    return found


def _interpreter(text: str) -> str | None:
    found = re.match(r"#!.*\b(python|ruby|node|php)", text)
    return found[1].replace("node", "javascript") if found else None


def _helpers(path: str, found: Forward, files: Files) -> Iterator[Effect]:
    """What the program runs from other files, where the name gives cause to look."""
    from relay_events.checks.irreversible import helpers
    from relay_events.checks.irreversible.scripts import programs

    for use in dict.fromkeys(found.uses):
        alarming = re.search(r"(?i)reset|wipe|purge|recreate|clear|clean|drop|truncate|seed", use.name)
        if alarming and (helper := helpers.read(use, path, files)):
            plain = (each for each in helper[1].effects if programs.is_plain(each, wholesale=True))
            yield from (_through(helper[0], use.line, each) for each in plain if each.kind is not Kind.SCRIPT)


def _through(path: str, line: int, effect: Effect) -> Effect:
    return replace(effect, kind=Kind.INDIRECT, line=line, detail=f"{effect.message}, through `{path}`")


def _settings(text: str) -> Iterator[Effect]:
    """Settings with which an ORM drops tables or columns at every start."""
    if not re.search(
        r"ddl|DDL|dbCreate|database\.|drop|DROP|ynchronize|SYNCHRONIZE|clean|Migration|Schema|migrate:", text
    ):
        return
    for found in _SETTING.finditer(text):
        if "synchronize" not in found[0] or re.search(r"(?i)typeorm|entities|DataSource", text):
            profile = re.findall(r"(?m)on-profile\W+(\w+)|^%(\w+)\.", text[: found.end()].rpartition("\n---")[2])
            if not (profile and rehearsal.is_named_as_one("".join(profile[-1]))) and ":mem" not in text:
                yield Effect(Kind.SETTING, text.count("\n", 0, found.start()) + 1, found[0].strip())
