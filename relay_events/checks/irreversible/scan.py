"""What a diff would destroy for good, and a fingerprint of it that a confirmation can be tied to."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from relay_events.checks.irreversible import migrations, readers
from relay_events.checks.irreversible.declared import find as declared
from relay_events.checks.irreversible.effects import Effect, Forward, Kind
from relay_events.checks.irreversible.findings import Loss, Scan
from relay_events.checks.irreversible.resolve import Resolver
from relay_events.checks.irreversible.scripts import find as scripts
from relay_events.checks.irreversible.tree import Tree, sides
from relay_events.diff import FileChange, beyond

# Steps that decide which data is copied or deleted: queries, conditions and variables.
_STEERS_DATA = re.compile(
    r"(?<![a-z])(select|(?<!on )update|where|filter|exclude|save|unless|if(?! (not )?exists))(?![a-z])"
    r"|RunPython|^((const|let|var|\$) )*\w+ (: [^=]+)?= (?!\[$)",
    re.IGNORECASE,
)


def scan(
    changes: Sequence[FileChange], always: Callable[[str], bool] = lambda path: False, tree: Tree | None = None
) -> Scan:
    """`always(path)` says whether any change to that path needs Confirm. `tree` is what the changes were made to."""
    changes = sorted(changes, key=lambda change: change.path)
    before, after = sides(changes, tree)
    forwards = {change.path: forward for change in changes if (forward := readers.read(change.path, change.after))}
    new_files = [change.path for change in changes if change.before is None and change.path in forwards]
    resolver = Resolver(before, after, [column for path in new_files for column in forwards[path].columns])
    losses: list[Loss] = []
    added: list[tuple[str, str]] = []
    configured, codes = [], []
    for change in changes:
        if path := next(filter(always, change.paths), None):
            losses.append(Loss(change.path, None, f"{_verb(change)} `{path}`, which always needs confirming"))
            configured.append([change.paths, change.after is not None and _hash(change.after), change.mode_changed])
        if change.path in forwards:
            effects = _new_effects(change, resolver.resolve(change.path, forwards[change.path]), resolver)
        else:
            effects = list(scripts.losses(change, before, after))
        for effect in effects:
            if effect.kind is Kind.NEW_TABLE:
                added += [(change.path, effect.name)] if effect.name else []
            else:
                losses.append(Loss(change.path, effect.line, effect.message, effect.name, effect.table))
                # A migration's own steps are in the fingerprint anyway.
                if effect.kind is Kind.INDIRECT or change.path not in forwards:
                    codes.append([change.path, effect.code])
    migrated = "\n".join(after.text(path) for path in new_files if migrations.is_versioned(path))
    for path, effect in declared.losses(changes, before, after, migrated):
        losses.append(Loss(path, None, effect.message, effect.name, effect.table))
        codes.append([path, effect.message])
    parts = [configured, codes, _bearing_on(losses, forwards)]
    fingerprint = _hash(json.dumps(parts).encode()) if losses else None
    return Scan(tuple(dict.fromkeys(losses)), tuple(dict.fromkeys(added)), fingerprint)


def _verb(change: FileChange) -> str:
    if change.after is None:
        return "Deletes"
    return "Renames" if change.renamed_from else "Adds" if change.before is None else "Changes"


def _new_effects(change: FileChange, now: Forward, resolver: Resolver) -> list[Effect]:
    """What the change adds. An old loss counts again if the steps that choose its data have changed."""
    before = readers.read(change.renamed_from or change.path, change.before) or Forward()
    before = Forward() if _runs_again(change) else resolver.resolve(change.path, before)
    steered = _steering(before) != _steering(now)
    # In a program, any line that was there may be part of the query that picks the rows.
    rewritten = not change.path.lower().endswith(".sql") and not set(before.steps) <= set(now.steps)
    known = (
        effect
        for effect in before.effects
        if effect.kind is Kind.NEW_TABLE or not (steered or (rewritten and effect.kind is Kind.ROWS))
    )
    return beyond(sorted(now.effects, key=lambda effect: effect.line), known, Effect.identity)


def _runs_again(change: FileChange) -> bool:
    """Tools know a migration by its name (Prisma by its folder's), and rerun a repeatable one whenever it changes."""
    path = PurePosixPath(change.path)
    if change.renamed_from and PurePosixPath(change.renamed_from).parts[-2:] != path.parts[-2:]:
        return True
    if path.name.startswith("R__") or b"runOnChange" in (change.after or b""):
        return change.before != change.after
    return _change_sets(change.before) - _change_sets(change.after) != set()


def _change_sets(content: bytes | None) -> set[str]:
    """Liquibase knows a change by its id, not by its file."""
    text = migrations.text_of(content or b"")
    return set(re.findall(r"(?:--\s*changeset\s|changeSet\b[^>]*?\bid\W+)([\w:.-]+)", text))


def _steering(forward: Forward) -> list[str]:
    return [step.strip() for step in forward.steps if _STEERS_DATA.search(step.strip())]


def _bearing_on(losses: list[Loss], forwards: dict[str, Forward]) -> dict[str, list[str]]:
    """The forward part of each migration that loses something, or that names what is lost and so may copy it."""
    paths = {loss.path for loss in losses}
    names = {name.lower() for loss in losses for name in (loss.subject, loss.table) if name}
    return {
        path: forward.steps
        for path, forward in forwards.items()
        if path in paths
        or (_steering(forward) and any(name in step.lower() for step in forward.steps for name in names))
    }


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
