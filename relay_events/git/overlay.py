"""Makes a commit that differs from another in a few files, without a worktree."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from relay_events.git.program import records
from relay_events.git.repo import Repo


def overlay(repo: Repo, commit: str, base: str, files: Mapping[str, bytes | None]) -> str:
    """`commit` with these contents. None stands for the file as `base` has it, which may be not at all."""
    listed = (entry.partition("\t") for entry in repo.git.fields("ls-tree", "-r", "-z", base))
    on_base = {path: about.split()[::2] for about, _, path in listed if path in files}
    entries = []
    for path, content in files.items():
        mode, blob = on_base.get(path, ("0", "0" * len(commit)))
        if content is not None:
            blob = repo.git.raw("hash-object", "-w", "--stdin", stdin=content).decode().strip()
            mode = mode if path in on_base else "100644"
        entries.append(f"{mode} {blob}\t{path}")
    with tempfile.TemporaryDirectory() as folder:
        git = replace(repo.git, index=Path(folder, "index"))
        git("read-tree", commit)
        git.raw("update-index", "-z", "--index-info", stdin=records(sorted(entries)))
        return repo.commit(git("write-tree"), [commit], "Try with files of the base")
