"""Makes a commit that differs from another in a few files, without a worktree."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import NamedTuple

from relay_events.git import disk
from relay_events.git.program import records
from relay_events.git.repo import Repo


class TreeEntry(NamedTuple):
    mode: str
    id: str


def overlay(repo: Repo, commit: str, base: str, files: Mapping[str, bytes | None]) -> str:
    """`commit` with these contents. None stands for the file as `base` has it, which may be not at all."""
    on_base = entries(repo, base, files)
    changed = dict.fromkeys(files, TreeEntry("0", "0" * len(commit))) | on_base
    for path, content in files.items():
        if content is not None:
            changed[path] = new_entry(repo, on_base[path].mode if path in on_base else "100644", content)
    return repo.commit(with_entries(repo, commit, changed), [commit], "Try with files of the base")


def entries(repo: Repo, rev: str, paths: Container[str]) -> dict[str, TreeEntry]:
    listed = (entry.partition("\t") for entry in repo.git.fields("ls-tree", "-r", "-z", rev))
    return {path: TreeEntry(*about.split()[::2]) for about, _, path in listed if path in paths}


def new_entry(repo: Repo, mode: str, content: bytes) -> TreeEntry:
    return TreeEntry(mode, repo.git("hash-object", "-w", "--no-filters", "--stdin", stdin=content))


def with_entries(repo: Repo, rev: str, changed: Mapping[str, TreeEntry]) -> str:
    """Write the tree of `rev` with these entries. Mode 0 deletes a path, and is applied first."""
    lines = sorted(f"{mode} {blob}\t{path}" for path, (mode, blob) in changed.items())
    with disk.scratch(repo.common_dir / "index") as index:
        git = replace(repo.git, index=index, settings=("core.splitIndex=false", "core.sparseCheckout=false"))
        git("read-tree", rev)
        git("update-index", "-z", "--index-info", stdin=records(lines))
        return git("write-tree")
