"""Reads history: commits, what they changed, file contents and blame. Each call is one git process."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from relay_events.errors import Refused
from relay_events.git.program import Git, records

ON_DISK = "disk"
"""In place of a blob id: the file as it is in the working folder."""

Blamed = dict[int, tuple[str, str, int]]
"""For each line (from 0), the commit that last changed its bytes, and its path and number there."""

_RAW = ("-r", "-z", "--raw", "--no-abbrev", "-M", "--ignore-submodules")
_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.*)\n", re.MULTILINE)
_HUNK = re.compile(rb"^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class GitCommit:
    id: str
    parents: tuple[str, ...]
    author: str
    authored: int
    message: str


@dataclass(frozen=True)
class Changed:
    """One file of a diff. A side on which the file does not exist has no blob."""

    old_path: str
    old_blob: str | None
    path: str
    blob: str | None


def whole_repository(git: Git) -> Git:
    """Git at the top of a repository that has all its history."""
    done = git.attempt("rev-parse", "--is-shallow-repository", "--show-cdup")
    if done.returncode:
        raise Refused("no_repository", f"{git.folder} is not in a git repository. Run this inside the project.")
    shallow, _, up = done.stdout.decode().partition("\n")
    if shallow == "true":
        raise Refused(
            "shallow_clone", "This clone is shallow, so lines cannot be traced. Run `git fetch --unshallow` first."
        )
    return replace(git, folder=git.folder / up.strip())


def resolve(git: Git, rev: str) -> str | None:
    """The commit that a revision names, if any."""
    if "\0" in rev or rev.startswith("^"):
        return None
    done = git.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{rev}^{{commit}}")
    return None if done.returncode else done.stdout.decode().strip()


def commits(git: Git, ids: Iterable[str]) -> list[GitCommit]:
    found = []
    for id_, body in objects(git, ids).values():
        head, _, message = body.decode(errors="replace").partition("\n\n")
        author = re.search(r"^author (.*?) ?<.*> (\d+)", head, re.MULTILINE)
        name, time = author.groups() if author else ("", "0")
        found.append(GitCommit(id_, tuple(re.findall(r"^parent (\w+)", head, re.MULTILINE)), name, int(time), message))
    return found


def objects(git: Git, names: Iterable[str], kind: str | None = None) -> dict[str, tuple[str, bytes]]:
    """The id and content of each name (an id, or `commit:path`) that exists and is of that kind."""
    asked = list(dict.fromkeys(names))
    if not asked:
        return {}
    output = git.raw("cat-file", "--batch", "--buffer", "-z", stdin=records(asked))
    found, at = {}, 0
    for name in asked:
        if output.startswith(missing := os.fsencode(name) + b" missing\n", at):
            at += len(missing)
            continue
        start = output.index(b"\n", at) + 1
        id_, its_kind, *size = output[at:start].decode().split()
        at = start + int(size[0]) + 1 if size else start  # Newer gits name a submodule without content.
        if kind in (None, its_kind):
            found[name] = (id_, output[start : at - 1])
    return found


def on_disk(git: Git, path: str) -> bytes | None:
    """A working file as git would store it: a symbolic link is its target's name."""
    file = git.folder / path
    try:
        return os.fsencode(Path.readlink(file)) if file.is_symlink() else file.read_bytes() if file.is_file() else None
    except OSError as error:
        raise Refused("unreadable_file", f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def diffs(git: Git, pairs: Sequence[tuple[str, str]]) -> list[list[Changed]]:
    """For each (old, new) pair of commits, the files that differ."""
    if not pairs:
        return []
    # Git echoes a line that is no commit, which marks where each diff ends.
    asked = "".join(f"{new} {old}\n/\n" for old, new in pairs)
    return _parse_raw(git.raw("diff-tree", "--stdin", "--no-commit-id", *_RAW, stdin=asked.encode()))[:-1]


def uncommitted(git: Git, head: str) -> list[Changed]:
    """The tracked files that may differ between a commit and the working folder."""
    changes = _parse_raw(git.raw("diff-index", *_RAW, head, "--"))[0]
    return [replace(changed, blob=changed.blob and ON_DISK) for changed in changes]


def _parse_raw(output: bytes) -> list[list[Changed]]:
    groups: list[list[Changed]] = [[]]
    fields = iter(os.fsdecode(output).split("\0"))
    for field in fields:
        groups.extend([] for _ in range(field.count("/\n")))
        if ":" in field:
            old_mode, mode, old_blob, blob, status = field.partition(":")[2].split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            groups[-1].append(Changed(old_path, old_blob if int(old_mode) else None, path, blob if int(mode) else None))
    return groups


def blame(git: Git, commit: str, path: str, spans: Iterable[range], since: str | None = None) -> Blamed:
    """With `since`, a line that is older than that commit is given as it stood there."""
    if since == commit:
        return {line: (commit, path, line) for span in spans for line in span}
    asked = [*(f"-L{span.start + 1},{span.stop}" for span in spans), commit, *([f"^{since}"] if since else [])]
    output = git.raw("blame", "--incremental", "--no-textconv", "--no-ignore-revs-file", *asked, "--", path)
    found: Blamed = {}
    for id_, old, first, count, name in _BLAMED.findall(output):
        old_path = os.fsdecode(codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name)
        found |= {int(first) - 1 + n: (id_.decode(), old_path, int(old) - 1 + n) for n in range(int(count))}
    return found


def kept_lines(git: Git, old_blob: str, blob: str, length: int) -> dict[int, int]:
    """The old number of each of a blob's `length` lines that git's diff, the one that blame uses, leaves alone."""
    plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--text", "--inter-hunk-context=0")
    output = git.raw("diff", "-U0", "--diff-algorithm=myers", "--indent-heuristic", *plain, old_blob, blob)
    kept, at, shift = dict[int, int](), 0, 0
    for hunk in _HUNK.findall(output):
        removed, first, added = (int(number or 1) for number in hunk)
        start = first - bool(added)
        kept |= {line: line + shift for line in range(at, start)}
        at, shift = start + added, shift + removed - added
    return kept | {line: line + shift for line in range(at, length)}


def added_in(git: Git, commit: str, path: str) -> str | None:
    """The latest commit that made a file at this path, perhaps by a rename."""
    options = ("--format=%H", "--no-patch", "--no-renames", "--no-follow", "--no-show-signature", "--diff-filter=A")
    return git("log", "-1", *options, commit, "--", path) or None


def edits(git: Git, commit: str, path: str) -> list[str]:
    """The commits that changed the file at this path, newest first."""
    return git("rev-list", "--topo-order", commit, "--", path).split()


def files(git: Git, commit: str) -> list[str]:
    return git.fields("ls-tree", "-r", "-z", "--name-only", commit)


def files_holding(git: Git, commit: str, words: Iterable[str]) -> list[str]:
    """The text files that hold any of the words, which are letters, digits and underscores."""
    pattern = "|".join(sorted(words)).encode()
    if not pattern:
        return []
    done = git.attempt("grep", "-lzIE", "--no-color", "--no-recurse-submodules", "-f", "-", commit, stdin=pattern)
    return [name.removeprefix(f"{commit}:") for name in os.fsdecode(done.stdout).split("\0")[:-1]]


def common_ancestor(git: Git, ids: Iterable[str]) -> str | None:
    """None if the commits have none, or one of them is no longer in the repository."""
    done = git.attempt("merge-base", "--octopus", *ids)
    return None if done.returncode else done.stdout.decode().strip()


def is_ancestor(git: Git, commit: str, of: str) -> bool:
    """False too when `of` is no longer in the repository."""
    return git.attempt("merge-base", "--is-ancestor", commit, of).returncode == 0


def lanes_named(message: str) -> set[int]:
    """The lanes in a message's trailers, also where a squash has indented them."""
    return {int(lane) for lane in re.findall(r"^\s*Relay-Lane: (\d{1,18})\s*$", message, re.MULTILINE)}


def logs_named(message: str) -> set[str]:
    """The ids of the logs in a message's trailers."""
    return set(re.findall(r"^\s*Relay-Log: (\w{1,64}):", message, re.MULTILINE | re.ASCII))


def index_paths(git: Git) -> None:
    """Has git note in its commit graph which paths each commit changed, so that blame can pass over most commits.

    The graph is only a cache, so a repository that cannot be written to does without.
    """
    git.attempt("commit-graph", "write", "--reachable", "--changed-paths", "--max-new-filters=100000")


def lanes_after(git: Git, commit: str, tip: str) -> set[int]:
    """The lanes named by a commit's descendants, up to `tip` or any ref."""
    later = ("--ancestry-path", "--all", tip, f"^{commit}")
    return lanes_named(git("rev-list", "--format=%B", "--grep=Relay-Lane: ", *later, "--"))
