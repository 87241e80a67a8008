"""A repository's commits and refs. Nothing here touches a checkout's files."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

from relay_events.diff import FileChange
from relay_events.errors import Refused
from relay_events.git import compare, history, lineage, listings
from relay_events.git.outline import Outline, Outlines
from relay_events.git.program import Git, GitError, complaint, operand, records
from relay_events.git.refs import FULL_ID, loose_target, named_by_head
from relay_events.git.remotes import Remotes
from relay_events.git.tree import RevisionTree

_SIGNING_SECONDS = 60.0
_CONFIG_SECONDS = 5
_DESCRIBED = re.compile(r"-g[0-9a-fA-F]{4,}$")
_IDENTITY = {"user.name": "Relay", "user.email": "relay@localhost"}


@dataclass(frozen=True)
class Merged:
    """The result of a merge. Files in conflict are in the tree with their markers."""

    tree: str
    conflicts: tuple[str, ...]


class Repo:
    """One repository, seen from one of its checkouts. Threads may share it."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.main_root = common_dir.parent if git_dir != common_dir and common_dir.name == ".git" else root
        self.git = Git(root)
        # With no checkout and no index to find attributes in, git judges what is text by content alone.
        plain = (f"core.attributesFile={os.devnull}", f"core.bigFileThreshold={compare.LARGEST_FILE}")
        self._plain = Git(git_dir, git_dir, index=git_dir / "relay-no-index", settings=plain)
        self._config: tuple[tuple[int, float] | None, dict[str, str]] = (None, {})
        self.remotes = Remotes(self.git, root, common_dir, self.config)
        self._changes_of_ids = lru_cache(maxsize=2)(partial(compare.changes, self._plain))
        self._tree_of_id = lru_cache(maxsize=1024)(self._tree)
        self._outlines = Outlines(self._plain)
        self.listings: listings.Known = {}

    @classmethod
    def discover(cls, cwd: Path) -> Self:
        """The repository that holds a folder."""
        places = ("--show-toplevel", "--git-dir", "--git-common-dir")
        done = Git(cwd).attempt("rev-parse", "--path-format=absolute", *places)
        found = [Path(line) for line in os.fsdecode(done.stdout).split("\n")[:-1]]
        if done.returncode or len(found) != len(places):
            message = f"{cwd} is not in a git checkout ({complaint(done)}). Go to one, or run `git init`."
            raise Refused("not_a_repository", message)
        return cls(*found)

    def config(self) -> dict[str, str]:
        """Git's settings. A change to the repository's own shows at once, any other within seconds."""
        stamp = ((self.common_dir / "config").stat().st_mtime_ns, time.monotonic() // _CONFIG_SECONDS)
        if self._config[0] != stamp:
            entries = (entry.partition("\n") for entry in self.git.fields("config", "--list", "-z"))
            self._config = (stamp, {key: value if given else "true" for key, given, value in entries})
        return self._config[1]

    def enabled(self, setting: str) -> bool:
        """Whether a setting, named in lower case, is true."""
        return self.config().get(setting, "").lower() not in ("", "false", "no", "off", "0")

    def user_email(self) -> str | None:
        """The address of the person at this checkout."""
        return self.config().get("user.email", "").strip() or None

    def default_base(self, remote: str | None) -> str:
        """The remote's HEAD as last fetched, else the current branch."""
        named = remote and self.remote_url(remote)  # A path or an address has no refs here.
        if named and (head := self.git.ask("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD")):
            return head.removeprefix(f"refs/remotes/{remote}/")
        if loose_target(self.common_dir, ref := named_by_head(self.git_dir)):
            return ref.removeprefix("refs/heads/")
        head = self.git.ask("symbolic-ref", "-q", "HEAD")
        if head is None:
            raise Refused("detached_head", "No branch is checked out. Check one out, or set `base` in relay.toml.")
        if self.resolve(head) is None:
            raise Refused("no_commit", "This branch has no commit yet. Make a first commit, then try again.")
        return head.removeprefix("refs/heads/")

    def resolve(self, rev: str) -> str | None:
        """The commit that a revision names."""
        ref = named_by_head(self.git_dir) if rev == "HEAD" else rev
        return loose_target(self.common_dir, ref) or history.resolve(self.git, rev)

    def has_all(self, commits: Iterable[str]) -> bool:
        """Whether each of these is a commit here, in one call however many there are."""
        asked = records(f"{commit}^{{commit}}" for commit in commits)
        return not asked or b"missing" not in self.git.raw("cat-file", "--batch-check", "-z", stdin=asked)

    def tree(self, commit: str) -> str:
        """A commit's tree. That of a full id never changes, so it is remembered."""
        return self._tree_of_id(commit) if FULL_ID.fullmatch(commit) else self._tree(commit)

    def read(self, rev: str, path: str) -> bytes | None:
        """A file's content, or None. An unknown revision is an error, lest it pass for one without the file."""
        asked = records([f"info {operand(rev)}^{{tree}}", f"contents {rev}:{path}"])
        tree, _, answer = self.git.raw("cat-file", "--batch-command", "-z", stdin=asked).partition(b"\n")
        if not re.fullmatch(rb"[0-9a-f]+ tree \d+", tree):
            raise Refused("bad_revision", f"There is no revision {rev!r} in this repository. Check it, or fetch it.")
        header, _, content = answer.partition(b"\n")
        return content[:-1] if re.fullmatch(rb"[0-9a-f]+ blob \d+", header) else None

    def files(self, rev: str) -> list[str]:
        """Every path in a revision."""
        return list(self.outline(rev).files)

    def outline(self, rev: str, near: str | None = None) -> Outline:
        """A revision's paths. They are found sooner with `near`, a revision that differs little from it."""
        return self._outlines.of(self.tree(rev), near and self.tree(near))

    def contents(self, rev: str) -> RevisionTree:
        """A revision's files, to be read when they are needed."""
        return RevisionTree(self._plain, rev)

    def merge_base(self, a: str, b: str) -> str | None:
        """The best common ancestor, if the two have one."""
        return self.git.ask("merge-base", operand(a), operand(b))

    def is_ancestor(self, a: str, b: str) -> bool:
        """Whether `a` is `b` or lies in its history."""
        return self.git.ask("merge-base", "--is-ancestor", operand(a), operand(b)) is not None

    def first_parent_commits(self, old: str, new: str) -> list[str]:
        """The commits that lead from `old` to `new`, oldest first."""
        return lineage.between(self.git, old, new, first_parent=True)

    def changes(self, old: str, new: str) -> list[FileChange]:
        """Both versions of each changed file. A submodule's content is its commit id."""
        if FULL_ID.fullmatch(old) and FULL_ID.fullmatch(new):
            # Test, the gate and the train ask for the same trees, each by commits of its own.
            return list(self._changes_of_ids(self.tree(old), self.tree(new)))
        return compare.changes(self._plain, old, new)

    def edits(self, old: str, new: str) -> list[compare.Edit]:
        """Every touched path with its two sides. A rename is a deletion and an addition."""
        return compare.edits(self._plain, old, new)

    def changed_paths(self, old: str, new: str) -> list[str]:
        """Every touched path, with both names of a rename."""
        return [edit.new.path for edit in self.edits(old, new)]

    def uncommitted(self) -> list[str]:
        """List the tracked files of this checkout with changes that are not committed."""
        return [entry[3:] for entry in self.git.fields("status", "-z", "--no-renames", "-uno")]

    def patch(self, old: str, new: str, paths: Iterable[str] = ()) -> str:
        """A unified diff, from which no .gitattributes can hide text."""
        return compare.patch(self._plain, old, new, paths)

    def edit_digests(self, old: str, new: str) -> dict[str, str]:
        """For each touched path, a hash of its edit that survives a clean rebase."""
        return compare.edit_digests(self._plain, old, new)

    def grep(self, rev: str, word: str) -> list[tuple[str, int, str]]:
        """Path, line number and text wherever a text file has the whole word."""
        if not word.strip() or "\n" in word or "\0" in word:
            return []
        return self._search(rev, ("-F", "-w", "-e", word), ())

    def lines_with(self, rev: str, words: Iterable[str]) -> list[tuple[str, str]]:
        """Path and text of each line that has any of the whole words."""
        patterns = [part for word in words if word.strip() and word.isprintable() for part in ("-e", word)]
        found = self._search(rev, ("-F", "-w", *patterns), ()) if patterns else []
        return [(path, text) for path, _, text in found]

    def files_with(self, rev: str, word: str) -> Iterator[tuple[str, bytes]]:
        """Path and content of each text file that has the whole word."""
        for path in dict.fromkeys(path for path, _, _ in self.grep(rev, word)):
            yield path, self.read(rev, path) or b""

    def conflict_markers(self, commit: str, paths: Iterable[str]) -> list[tuple[str, int]]:
        """Where a conflict opens or closes. A row of `=` alone is left out: it also underlines headings."""
        paths = tuple(paths)
        found = self._search(commit, ("-E", "-e", "^(<{7}|>{7})([[:space:]]|$)"), paths) if paths else []
        return [(path, line) for path, line, _ in found]

    def commit(
        self, tree: str, parents: Iterable[str], message: str, author: tuple[str, str] | None = None, sign: bool = False
    ) -> str:
        """Make a commit and move no ref. With `sign` it is signed where commit.gpgsign asks for that."""
        config = self.config()
        identity = (f"{key}={value}" for key, value in _IDENTITY.items() if not config.get(key))
        signed = sign and self.enabled("commit.gpgsign")
        done = replace(self.git, settings=(*identity, "i18n.commitEncoding=UTF-8")).attempt(
            "commit-tree",
            "-S" if signed else "--no-gpg-sign",
            *(word for parent in parents for word in ("-p", parent)),
            operand(tree),
            stdin=(message.replace("\0", "").rstrip("\n") + "\n").encode(errors="replace"),
            env={"GIT_AUTHOR_NAME": author[0].strip() or author[1], "GIT_AUTHOR_EMAIL": author[1]} if author else None,
            timeout=_SIGNING_SECONDS if signed else None,
        )
        if done.returncode and signed:
            advice = "Unlock the signing key, or set commit.gpgsign to false."
            raise GitError("signing_failed", f"The commit could not be signed ({complaint(done)}). {advice}")
        if done.returncode:
            raise GitError("git_failed", f"git commit-tree failed: {complaint(done)}")
        return done.stdout.decode().strip()

    def merge(self, ours: str, theirs: str) -> Merged:
        """Merge two commits without a worktree."""
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        done = self.git.attempt("merge-tree", *options, operand(ours), operand(theirs))
        if done.returncode not in (0, 1) or not done.stdout:
            raise GitError("git_failed", f"git merge-tree failed: {complaint(done)}")
        tree, *conflicts = os.fsdecode(done.stdout).split("\0")[:-1]
        if done.returncode and not conflicts:
            # Git names no file when it cannot tell where a renamed folder went, yet the merge is not clean.
            conflicts = self.changed_paths(ours, tree) or ["."]
        return Merged(tree, tuple(dict.fromkeys(conflicts)))

    def replay(self, start: str, end: str, onto: str) -> Merged:
        """What changed from `start` to `end`, merged into `onto`, whatever their histories are."""
        if self.tree(onto) == self.tree(start):
            return Merged(self.tree(end), ())
        return self.merge(*(self.commit(self.tree(side), [start], "One side of a merge") for side in (onto, end)))

    def targets(self, *refs: str) -> dict[str, str]:
        """Where each of these refs points, if it is there. `for-each-ref` would read all of their neighbours too."""
        loose = {ref: commit for ref in refs if (commit := loose_target(self.common_dir, ref))}
        if len(loose) == len(refs):
            return loose
        lines = self.git.raw("cat-file", "--batch-check=%(objectname)", "-z", stdin=records(refs)).splitlines()
        found = {ref: line.decode() for ref, line in zip(refs, lines, strict=True) if b" " not in line}
        # Git takes an absent name that ends as the output of `git describe` does for the commit that it mentions.
        return {ref: commit for ref, commit in found.items() if not _DESCRIBED.search(ref) or ref in self.refs(ref)}

    def swap_refs(self, changes: Mapping[str, str | None], expected: Mapping[str, str | None]) -> bool:
        """Change refs of Relay's own together, unless one is no longer as expected. None stands for no ref."""
        absent = "0" * len(next(filter(None, (*changes.values(), *expected.values()))))
        olds = {ref: old or absent for ref, old in expected.items()}
        orders = (f"update {ref}\0{new or absent}\0{olds.get(ref, '')}" for ref, new in changes.items())
        try:
            self._update_refs(changes, "-z", "--stdin", stdin=records(orders))
        except GitError:
            if all(self.targets(ref).get(ref) == old for ref, old in expected.items()):
                raise
            return False
        return True

    def refs(self, *folders: str) -> list[str]:
        """The refs that have these names, or lie below them."""
        return self.git("for-each-ref", "--format=%(refname)", *map(operand, folders)).splitlines()

    def set_ref(self, ref: str, commit: str) -> None:
        """Point a ref of Relay's own at a commit. One that was made an alias of another branch is not followed."""
        self._update_refs([ref], operand(ref), operand(commit))

    def delete_ref(self, ref: str) -> None:
        """Delete a ref of Relay's own, if it is there."""
        self._update_refs([ref], "-d", operand(ref))

    def remote_url(self, remote: str) -> str | None:
        """A remote's address as it was configured, with any credentials."""
        return self.config().get(f"remote.{remote}.url")

    def _tree(self, commit: str) -> str:
        return self.git("rev-parse", "--verify", f"{operand(commit)}^{{tree}}")

    def _update_refs(self, refs: Iterable[str], *words: str, stdin: bytes = b"") -> None:
        git = replace(self.git, settings=("core.filesRefLockTimeout=1000",))
        if (done := git.attempt("update-ref", "--no-deref", *words, stdin=stdin)).returncode:
            if taken := re.search(r"'refs/heads/(relay\S*)' exists; cannot create '\S+'", complaint(done)):
                cause = f"Your branch {taken[1]} is in the way: git cannot keep it beside lanes' branches, relay/1-…."
                raise GitError("branch_in_the_way", f"{cause} Rename it with `git branch -m {taken[1]} NEW-NAME`.")
            # Git holds a ref's lock for an instant. One that outlasted the wait was left by a crash.
            for ref in refs if ".lock': File exists" in complaint(done) else ():
                if ref.startswith(("refs/relay/", "refs/heads/relay/")):
                    (self.common_dir / f"{ref}.lock").unlink(missing_ok=True)
            git("update-ref", "--no-deref", *words, stdin=stdin)

    def _search(self, rev: str, pattern: Iterable[str], paths: Iterable[str]) -> list[tuple[str, int, str]]:
        options = ("-I", "-n", "-z", "--no-color", "--no-column")
        output = self._plain.ask("grep", *options, *pattern, operand(rev), "--", *paths) or ""
        return [
            (path.removeprefix(f"{rev}:"), int(line), os.fsencode(text).decode(errors="replace").removesuffix("\r"))
            for path, line, text in re.findall(r"([^\0]+)\0(\d+)\0([^\n]*)\n?", output)
        ]
