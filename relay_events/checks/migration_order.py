"""Finds migrations that git merges cleanly and their tool refuses: two with one number, or two heads."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from relay_events.aggregates.terms import Finding

CODE = "FAIL_MIGRATION_ORDER"
_FOLDER = re.compile(r"migrat|alembic|evolution|change(log|set)s?$|^(drizzle|versions|upgrades?|ddl|delta)$", re.I)
_SAMPLES = re.compile(r"(^|/)(docs?|fixtures?|testdata|test_data)/", re.I)
_SCRIPT = re.compile(r"\.(sql|cql|py|rb|[cm]?[jt]s|go|rs|php|exs|java|kt|scala|cs|xml|ya?ml|edn|clj|swift)$", re.I)
_NUMBERED = re.compile(r"(?:[VvUm]|Version)?(\d+(?:[._-]\d+)*)(?![^._-])(.*)", re.S)
_FLYWAY = re.compile(r"[VU]\d[\d._]*__")
_DIRECTION = re.compile(r"(^|[._-])(up|down|do|undo|rollback|revert|upgrade|downgrade)(?=$|[._-])", re.I)


class _Numbered(NamedTuple):
    """A migration with its number. `name` is the same for the files of one migration, such as its up and its down."""

    series: str
    number: tuple[int, ...]
    name: str
    path: str


def series_of(path: str) -> str | None:
    """The folder, with its slash, that holds all the migrations among which this file would be one."""
    if numbered := _numbered(path):
        return numbered.series
    *folders, name = path.split("/")
    if not name.endswith(".py") or _SAMPLES.search(path) or not any(map(_FOLDER.search, folders)):
        return None
    return _series(folders, name)


def clashes(
    series: str, files: Iterable[str], added: set[str], read: Callable[[], Mapping[str, bytes]]
) -> list[Finding]:
    """What is wrong in a series because of the `added` files. `read` gives the contents of all its `files`."""
    files = [path for path in files if series_of(path) == series]
    found = list(_shared_numbers([each for each in map(_numbered, files) if each], added))
    if any(path.endswith(".py") and path in added for path in files):
        contents = read()
        modules = {path: _assignments(contents.get(path, b"")) for path in files if path.endswith(".py")}
        found += _shared_revisions(modules, added)
        for heads in (_alembic_heads, _django_heads):
            now, before = heads(modules), heads({path: each for path, each in modules.items() if path not in added})
            if len(now) > max(1, len(before)) and (own := sorted(now & added)):
                cause = f"The migrations in {series} would have {len(now)} heads: {', '.join(sorted(now))}."
                found.append(_finding(f"{cause} Make {own[0]} follow the newest one on the base.", own[0]))
    return found


def _numbered(path: str) -> _Numbered | None:
    """A migration is a numbered file, or a numbered folder of files as with Prisma and Diesel."""
    *folders, name = path.split("/")
    if not _SCRIPT.search(name) or _SAMPLES.search(path):
        return None
    match = _NUMBERED.fullmatch(_SCRIPT.sub("", name))
    if not match and len(folders) > 1 and _FOLDER.search(folders[-2]):
        match = _NUMBERED.fullmatch(folders.pop())
    is_migration = any(map(_FOLDER.search, folders)) or name.lower().endswith(".sql") or _FLYWAY.match(name)
    # Django gives a squashed migration the number of the first one that it replaces.
    if not (match and is_migration) or "_squashed_" in name:
        return None
    number = re.sub(r"([._-]0+)+$", "", match[1])
    label = _DIRECTION.sub("", match[2]).strip("._-").partition(".")[0]
    return _Numbered(_series(folders, name), tuple(map(int, re.split(r"[._-]", number))), label, path)


def _series(folders: list[str], name: str) -> str:
    """Alembic and Flyway look into folders too, which projects name by year or release."""
    if "versions" in folders and name.endswith(".py"):
        folders = folders[: folders.index("versions") + 1]
    while _FLYWAY.match(name) and folders and re.search(r"(^|[_-])[vr]?\d[\d._x]*$", folders[-1], re.I):
        folders = folders[:-1]
    return "".join(f"{folder}/" for folder in folders)


def _shared_numbers(migrations: list[_Numbered], added: set[str]) -> Iterator[Finding]:
    taken: dict[tuple[int, ...], dict[str, str]] = defaultdict(dict)
    for each in migrations:
        if each.path not in added:
            taken[each.number].setdefault(each.name, each.path)
    # Where many share a number, it is a date or a release, and the tool goes by the whole name.
    if sum(len(names) > 1 for names in taken.values()) >= max(2, len(taken) / 5):
        return
    for each in migrations:
        names = taken.get(each.number, {})
        if each.path in added and names and each.name not in names:
            cause = f"{each.path} has the same number as {min(names.values())}, which is on the base."
            yield _finding(f"{cause} Give it the next free number, and make it follow the newest migration.", each.path)


def _shared_revisions(modules: Mapping[str, dict[str, Any]], added: set[str]) -> Iterator[Finding]:
    ids = {path: each["revision"] for path, each in modules.items() if isinstance(each.get("revision"), str)}
    taken = {revision: path for path, revision in ids.items() if path not in added}
    for path, revision in ids.items():
        if path in added and revision in taken:
            yield _finding(f"{path} has the same revision as {taken[revision]}. Give it one of its own.", path)


def _alembic_heads(modules: Mapping[str, dict[str, Any]]) -> set[str]:
    """A revision with a branch label is a head on purpose."""
    revisions = {path: each for path, each in modules.items() if "revision" in each and "down_revision" in each}
    followed = {parent for each in revisions.values() for parent in _strings(each["down_revision"])}
    unlabelled = (path for path, each in revisions.items() if not each.get("branch_labels"))
    return {path for path in unlabelled if followed.isdisjoint(_strings(revisions[path]["revision"]))}


def _django_heads(modules: Mapping[str, dict[str, Any]]) -> set[str]:
    nodes = {path.rpartition("/")[2][:-3]: path for path, each in modules.items() if "dependencies" in each}
    needs = [pair for path in nodes.values() for pair in _pairs(modules[path]["dependencies"])]
    # An app's label need not be its folder's name. It is the one under which its own migrations are named most.
    votes = Counter(app for app, name in needs if name in nodes)
    folders = {folder for path in nodes.values() for folder in path.split("/")}
    label = max(votes, key=lambda app: (votes[app], app in folders), default=None)
    followed = {name for app, name in needs if app == label}
    replaced = {name: {old for _, old in _pairs(modules[path].get("replaces"))} for name, path in nodes.items()}
    heads = set()
    for name in set(nodes).difference(followed, *replaced.values()):
        # Whatever follows a replaced migration follows the squashed one.
        later = (modules[nodes[other]]["dependencies"] for other in set(nodes) - replaced[name] - {name})
        if not any(app == label and old in replaced[name] for each in later for app, old in _pairs(each)):
            heads.add(nodes[name])
    return heads


def _assignments(source: bytes) -> dict[str, Any]:
    """The literal values that a module, or its class `Migration`, gives to names."""
    try:
        body = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError):
        return {}
    classes = (node for node in body if isinstance(node, ast.ClassDef) and node.name == "Migration")
    values = {}
    for node in (*body, *(inner for each in classes for inner in each.body)):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                values[target.id] = _literal(node.value)
    return values


def _literal(node: ast.expr | None) -> Any:
    """None stands for any part that is computed."""
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    return node.value if isinstance(node, ast.Constant) else None


def _strings(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _pairs(value: Any) -> list[tuple[str, str]]:
    return [(pair[0], pair[1]) for pair in map(_strings, value if isinstance(value, list) else ()) if len(pair) == 2]


def _finding(message: str, path: str) -> Finding:
    return Finding(code=CODE, message=message, path=path)
