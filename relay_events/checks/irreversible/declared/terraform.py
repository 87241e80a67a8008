"""The stores that a folder of Terraform, OpenTofu or Terragrunt declares, through its variables and local modules."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from relay_events.checks.irreversible import documents
from relay_events.checks.irreversible.declared import hcl, resources
from relay_events.checks.irreversible.declared.resources import Resource
from relay_events.checks.irreversible.effects import Effect
from relay_events.checks.irreversible.tree import DiffSide
from relay_events.diff import FileChange

_SOURCES = (".tf", ".tofu", "terragrunt.hcl")
_DEEPEST = 4
_MOST_INSTANCES = 1000


def losses(changes: Sequence[FileChange], before: DiffSide, after: DiffSide) -> Iterator[tuple[str, Effect]]:
    """Each folder has a state of its own, and each file of variables is an environment."""
    targets: dict[tuple[str, str | None], str] = {}
    for path in (path for change in changes for path in change.paths):
        folder = posixpath.dirname(path)
        while path.endswith(".tfvars") and folder and not _sources(before, folder):
            folder = posixpath.dirname(folder)
        targets.setdefault((folder, path if path.endswith(".tfvars") else None), path)
    for (folder, variables), path in targets.items():
        if variables and not (before.text(variables) and after.text(variables)):
            continue
        old = list(_Module(before, folder, _given(before, folder, variables)).stores())
        if not old:
            continue
        moved_to = _moved_folder(folder, changes, before, after)
        module = _Module(after, moved_to, _given(after, moved_to, variables))
        old = [moved for each in old if (moved := module.after_moves(each))]
        changed = {each for change in changes for each in change.paths}
        for where, effect in resources.compare(old, list(module.stores())):
            yield where if where in changed else path, effect


def _sources(files: DiffSide, folder: str) -> dict[str, str]:
    return files.texts(path for path in files.paths(folder) if path.endswith(_SOURCES))


def _moved_folder(folder: str, changes: Sequence[FileChange], before: DiffSide, after: DiffSide) -> str:
    """Where the folder is now. It may move if its state is in a backend or belongs to its callers."""
    renamed = (c.path for c in changes if c.renamed_from and posixpath.dirname(c.renamed_from) == folder)
    target = posixpath.dirname(next(renamed, f"{folder}/"))
    if _sources(after, folder) or _sources(before, target):
        return folder
    backend = r"\b(?:backend\s+\S+|cloud)\s*\{[^}]*\}"
    was, now = (re.findall(backend, "".join(_sources(*each).values())) for each in ((before, folder), (after, target)))
    return target if was == now and (was or "module" in folder) else folder


def _given(files: DiffSide, folder: str, chosen: str | None) -> dict[str, Any]:
    automatic = re.compile(re.escape(posixpath.join(folder, "")) + r"(terraform|[^/]*\.auto)\.tfvars")
    texts = [
        *files.texts(filter(automatic.fullmatch, files.paths(folder))).values(),
        files.text(chosen) if chosen else "",
    ]
    return {key: value for text in texts for key, value in hcl.parse(text).values(lambda _: None).items()}


class _Module:
    def __init__(self, files: DiffSide, folder: str, given: dict[str, Any], depth: int = _DEEPEST) -> None:
        self._files, self._folder, self._given, self._depth = files, folder, given, depth
        self._parsed = {path: hcl.parse(text) for path, text in _sources(files, folder).items()}
        self._blocks = [block for file in self._parsed.values() for block in file.blocks]
        self._pending: set[str] = set()
        self._lookup = cache(self._value_of)

    def _value_of(self, reference: str) -> Any:
        kind, _, name = reference.partition(".")
        if kind == "var" and name in self._given:
            return self._given[name]
        if kind == "var":
            nodes = (b.attributes.get("default") for b in self._blocks if (b.kind, b.labels) == ("variable", (name,)))
        else:
            nodes = (b.attributes.get(name) for b in self._blocks if b.kind == "locals" and kind == "local")
        node = next(filter(None, nodes), None)
        if node is None or reference in self._pending:
            return None
        self._pending.add(reference)
        return hcl.value(node, self._lookup)

    def stores(self) -> Iterator[Resource]:
        for path, file in self._parsed.items():
            for block in file.blocks:
                if block.kind == "terraform" and "source" in block.attributes:
                    inputs = documents.mapping(file.values(self._lookup).get("inputs"))
                    yield from self._called(path, self._folder, block.written("source"), inputs)
                elif (block.kind, len(block.labels)) in (("resource", 2), ("module", 1)):
                    yield from self._declared(path, block)

    def _declared(self, path: str, block: hcl.HclBlock) -> Iterator[Resource]:
        kind, address = block.labels[0], ".".join(block.labels)
        product = block.written("chart") or block.written("plan").partition(":")[0]
        if block.kind == "resource" and not (
            resources.holds_data(kind)
            or resources.is_guarded_as_a_store(block.attributes)
            or kind.endswith("lifecycle_configuration")
            or (kind in ("helm_release", "heroku_addon") and resources.is_named_as_a_store(product))
        ):
            return
        values = block.values(self._lookup)
        if block.kind == "module":
            found = list(self._called(path, f"module.{address}", block.written("source"), values))
        else:
            ignored = " ".join(each.written("ignore_changes") for each in block.inner("lifecycle"))
            heeded = {key: value for key, value in values.items() if not re.search(rf"\b({key}|all)\b", ignored)}
            found = [resources.described(path, address, heeded, kept=values.get("skip_destroy") == "true")]
            if kind.endswith("lifecycle_configuration"):
                # Rules are declared apart from their bucket, and so are read as part of it.
                found = [Resource(path, address, expiries=found[0].expiries, kept=True)]
        if instances := _instances(values):
            yield from (replace(each, parts=each.parts | instances) for each in found)

    def _called(self, path: str, address: str, source: str, given: dict[str, Any]) -> Iterator[Resource]:
        folder = re.sub(r"^\.$", "", posixpath.normpath(posixpath.join(self._folder, source)))
        if source.startswith(".") and self._depth and _sources(self._files, folder):
            for each in _Module(self._files, folder, given, self._depth - 1).stores():
                yield replace(each, path=path, name=f"{address}.{each.name}")
        elif not any(
            value == "false"
            for key, value in given.items()
            if re.fullmatch(r"create(_\w*(db|bucket|table|instance|cluster))?|enabled", key)
        ):
            product = re.sub(r"\?.*|/(aws|google|azurerm)$|\.git\b", "", source).rpartition("/")[2]
            if resources.is_named_as_a_store(product) or (
                resources.is_named_as_a_store(address) and not re.search(r"security|iam|vpc|alarm|label", product)
            ):
                yield resources.described(path, address, given)
            elif not resources.is_named_as_stateless(product) and not resources.is_named_as_stateless(address):
                yield Resource(path, address, unknown=True)

    def after_moves(self, old: Resource) -> Resource | None:
        """An earlier resource under the address that `moved` gives it. None if `removed` lets it live on."""
        for block in self._blocks:
            origin, _, key = block.written("from").partition("[")
            if block.kind in ("moved", "removed") and f"{old.name}.".startswith(f"{origin}."):
                if block.kind == "moved":
                    target = re.sub(r"\[.*?\]", "", block.written("to"))
                    parts = frozenset() if key or "[" in block.written("to") else old.parts
                    old = replace(old, name=target + old.name[len(origin) :], parts=parts)
                elif any(each.written("destroy") == "false" for each in block.inner("lifecycle")):
                    return None
        return old


def _instances(values: dict[str, Any]) -> frozenset[str]:
    """The key of each instance. Terraform takes a lone resource and the first of a count for the same."""
    if "for_each" in values:
        each = values["for_each"]
        keys = map(documents.flat, each) if isinstance(each, list | dict) else [each]
        return frozenset(f"[{key}]" for key in keys)
    count = documents.flat(values.get("count", "1"))
    if not count.isdecimal():
        return frozenset([f"count = {count}"])
    return frozenset(f"[{index}]" for index in range(min(int(count), _MOST_INSTANCES)))
