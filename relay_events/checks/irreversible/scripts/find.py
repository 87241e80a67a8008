"""What a change adds to scripts, seeds, start-up code and settings that would destroy data."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from relay_events.checks.irreversible import helpers, migrations, overwrites, readers, throwaway
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.scripts import embedded_commands, orm_settings, prefilter
from relay_events.checks.irreversible.tree import DiffSide
from relay_events.diff import FileChange, beyond

_DEEPEST = 2
_RUNS_WHOLE = re.compile(
    r"(?i)(?<![a-z])(seed(s|ers?)?|(pre|post)?deploy|release|backfill|data_?fix\w*|one_?off|fabfile)(?![a-z])[^/]*$"
    r"|(^|/)(seed(s|ers?)?|deploy|one_?off|data_?fix\w*)/|(^|/)(scripts?|bin|ops)/[^/]*$|(?-i:Seed(er|Data)\w*\.)"
)
_ENTRY = re.compile(
    r"(?i)(^|/)(main|__main__|apps|application|server|start_?up|boot(strap)?|[aw]sgi|program)\.(py|[cm]?[jt]s|rb"
    r"|php|cs|exs?)$"
    r"|^([^/]+/)?(app\.(py|[jt]s|rb)|__init__\.py|index\.[jt]s)$"
)
_OTHER_LANGUAGES = {".kt": "kotlin", ".ex": "elixir", ".scala": "scala", ".swift": "swift"}
_APPLICATION = re.compile(r"(?i)(^|/)(controllers?|models?|views?|components?|routes?|pages|api|handlers?|services?)/")
_CONFIGURATION = (".properties", ".yaml", ".yml", ".json", ".xml", ".env", ".conf", ".toml", ".groovy", ".production")


def losses(change: FileChange, before: DiffSide, after: DiffSide) -> Iterator[Effect]:
    """The losses that the file has and did not have, or that it now gives to the start-up code that calls it."""
    path, was = change.path, change.paths[-1]
    has_settings = _language(path) or path.endswith(_CONFIGURATION)
    if change.after is None or _is_rehearsal(path) or not (has_settings or embedded_commands.is_one(path)):
        return
    old, text = "" if _is_rehearsal(was) else before.text(was), after.text(path)
    if "\0" in text or (_language(path) and migrations.is_bundle(text)):
        return
    added = "\n".join(sorted(set(text.splitlines()) - set(old.splitlines())))
    found = beyond(list(orm_settings.read(text)), orm_settings.read(old), Effect.identity) if has_settings else []
    if was != path or not _language(path) or _may_matter(path, old, added, after):
        now = _read(path, text)
        earlier = _read(was, old) if old and (now.effects or now.uses) else Forward()
        known = {(use.name, use.files) for use in earlier.uses}
        uses = [use for use in now.uses if (use.name, use.files) not in known]
        new = Forward(beyond(now.effects, earlier.effects, Effect.identity), uses=uses)
        found += _followed(path, new, after, _DEEPEST)
    yield from found
    if not found and _language(path) and (sign := prefilter.in_program(added)):
        line = text.count("\n", 0, max(text.lower().find(sign[0]), 0)) + 1
        yield from (replace(effect, line=line) for effect in _at_start_up(path, before, after))


def _may_matter(path: str, old: str, added: str, files: DiffSide) -> bool:
    """Most edits to most programs are settled without a parser."""
    if _is_deployed(path) or prefilter.is_near_one(old, files.text(path), added):
        return True
    if not _ENTRY.search(path) or not re.search(r"import|require|using|use |[A-Z]\w+\.", files.text(path)):
        return False
    uses = helpers.Imports(files.text(path), _language(path) or "").mentioned_in(added)
    sources = (helpers.locate(use, path, files, anywhere=False) for use in uses)
    return any(prefilter.in_program(files.text(source)) for source in sources if source)


def _at_start_up(path: str, before: DiffSide, after: DiffSide) -> Iterator[Effect]:
    """What the unchanged entry points above a file now destroy through it."""
    stem = PurePosixPath(path).stem.replace("_", "").lower()
    for entry, text in after.texts(filter(_ENTRY.search, after.around(path))).items():
        if entry != path and stem in text.replace("_", "").lower() and before.text(entry) == text:
            uses = Forward(uses=[use for use in _read(entry, text).uses if use.name in after.text(path)])
            now, earlier = (_followed(entry, uses, files, 1) for files in (after, before))
            for effect in beyond(list(now), earlier, Effect.identity):
                yield replace(effect, detail=f"{effect.message}, which `{entry}` runs")


def _is_rehearsal(path: str) -> bool:
    """A pipeline called `ci` may deploy too, and its jobs say whether it does."""
    return throwaway.is_placed_as_one(re.sub(r"(?i)\bci\b", "", path) if embedded_commands.is_pipeline(path) else path)


def _language(path: str) -> str | None:
    return migrations.language(path) or _OTHER_LANGUAGES.get(PurePosixPath(path).suffix)


def _is_deployed(path: str) -> bool:
    return bool(_RUNS_WHOLE.search(path)) and not _APPLICATION.search(path)


def _followed(path: str, found: Forward, files: DiffSide, depth: int) -> Iterator[Effect]:
    """The effects, with those of the scripts and helpers that are run in the place of the steps that run them."""
    for effect in found.effects:
        if effect.kind is not Kind.SCRIPT:
            yield effect
            continue
        script = depth and files.nearest(re.sub(r"^.*\.\./|^\.?/(app/)?", "", effect.code), path)
        if script and script != path and not migrations.is_versioned(script) and not _is_rehearsal(script):
            inner = _read(script, files.text(script), called=not _ENTRY.search(script))
            yield from (_through(script, effect.line, each) for each in _followed(script, inner, files, depth - 1))
    if depth and found.uses:
        yield from _helpers(path, found, files)


def _read(path: str, text: str, *, called: bool = False) -> Forward:
    """A file's own losses, and the scripts and helpers that it runs."""
    found = _parsed(path, text, called=called)
    lost = (write for write in found.writes if overwrites.discards(write.value))
    effects = [effect for effect in found.effects if effect.kind is not Kind.NEW_TABLE]
    effects += map(overwrites.effect, filter(overwrites.loses_values, lost))
    return Forward(effects, uses=[use for use in found.uses if use.kind == "function"])


def _parsed(path: str, text: str, *, called: bool) -> Forward:
    if migrations.is_sql(path):
        return readers.read_as_one(path, text)
    if language := _language(path) or _interpreter(text):
        if path.endswith(".d.ts") or migrations.is_bundle(text):
            return Forward()
        from relay_events.checks.irreversible.scripts import programs

        entry = PurePosixPath(path).name if _ENTRY.search(path) else ""
        return programs.read(text, language, deployed=called or _is_deployed(path), entry=entry)
    found = Forward()
    for script in filter(prefilter.SHELL.search, embedded_commands.scripts(path, text)):
        from relay_events.checks.irreversible.scripts import shell

        start = text.find(script.strip().partition("\n")[0][:40])
        found += shell.read(script, 1 if script is text else text.count("\n", 0, max(start, 0)) + 1)
    return found


def _interpreter(text: str) -> str | None:
    found = re.match(r"#!.*\b(python|ruby|node|php)", text)
    return found[1].replace("node", "javascript") if found else None


def _helpers(path: str, found: Forward, files: DiffSide) -> Iterator[Effect]:
    """What a program runs from other files. There only what empties a whole table or store counts."""
    from relay_events.checks.irreversible.scripts import programs

    for use in {(use.name, use.files): use for use in found.uses}.values():
        source = helpers.locate(use, path, files, anywhere=False)
        if source and prefilter.in_program(files.text(source)) and (helper := readers.read_helper(use, path, files)):
            plain = (each for each in helper[1].effects if programs.is_plain(each, wholesale=True))
            yield from (_through(source, use.line, each) for each in plain if each.kind is not Kind.SCRIPT)


def _through(path: str, line: int, effect: Effect) -> Effect:
    return replace(effect, kind=Kind.INDIRECT, line=line, detail=f"{effect.message}, through `{path}`")
