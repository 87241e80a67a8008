"""Finds the secrets that a change would bring into git, and makes a tree without them.

It reads what git stores, so a file that a filter encrypts holds no secret. A file in LFS is read from LFS's store.
"""

import codecs
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from relay_events.diff import FileChange
from relay_events.git.program import records
from relay_events.git.repo import Repo
from relay_events.secrets import masking, words
from relay_events.secrets.archives import unpacked
from relay_events.secrets.masking import Masker
from relay_events.secrets.shapes import Found
from relay_events.settings_file import FILE_NAME

MARK = re.compile(r"\[secret removed by Relay - ([\w .-]*)\]")
LARGEST_IN_LFS = 100_000_000
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d+)\n")
_TOO_LARGE = re.compile(rb"\0([0-9a-f]{40}|[0-9a-f]{64})")


@dataclass(frozen=True)
class Leak:
    """Where a secret is, or the mark of one that was `removed`. No field holds the secret."""

    path: str
    line: int | None
    kind: str
    removed: bool = False


class Scanner:
    """Judges changes against one base. A secret that the base holds already is a fixture, and may be used again.

    `asked` is what people told the lane, whose words it may use.
    """

    def __init__(self, repo: Repo, masker: Masker, base: str, asked: str = "") -> None:
        self._repo, self._masker, self._base, self._asked = repo, masker, base, asked
        self._on_base: dict[str, bool] = {}
        self._is_word = self._words_of(list)
        masker.refresh()

    def leaks(self, changes: list[FileChange]) -> list[Leak]:
        """The secrets that the changes add, and the marks that they add in place of one."""
        self._is_word = self._words_of(lambda: changes)
        return self._leaks(changes)

    def _leaks(self, changes: list[FileChange]) -> list[Leak]:
        found = []
        for change, before, after, _ in self._texts(changes):
            path = self._cleaned(change.path, _old_path(change))
            found += [Leak(path, None, each.kind) for each in self._new(change.path, _old_path(change))]
            found += [Leak(path, _line(after, each.start), each.kind) for each in self._new(after, before)]
            found += [Leak(path, None, mark[1], True) for mark in _new_marks(change.path, _old_path(change))]
            found += [Leak(path, _line(after, mark.start()), mark[1], True) for mark in _new_marks(after, before)]
        return list(dict.fromkeys(found))

    def paths_with_secrets(self, tree: str) -> set[str]:
        """The files in which a tree adds a secret to the base."""
        changes = self._repo.changes(self._base, tree)
        self._is_word = self._words_of(lambda: changes)
        return {change.path for change in changes if not all(leak.removed for leak in self._leaks([change]))}

    def without_secrets(self, commit: str) -> str | None:
        """The commit's tree with a mark in place of each new secret. None if it has none."""
        git, entries, changes = self._repo.git, [], self._repo.changes(self._base, commit)
        self._is_word = self._words_of(lambda: changes)
        for change, before, after, encoding in self._texts(changes):
            path, text = self._cleaned(change.path, _old_path(change)), self._cleaned(after, before)
            if (path, text) != (change.path, after):
                mode, _, blob = git("ls-tree", commit, "--", change.path).split()[:3]
                if text != after:
                    marks = "".join(f"{mark[0]}\n" for mark in _new_marks(text, after))
                    content = text.encode(encoding, _errors(encoding)) if encoding else marks.encode()
                    blob = git("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
                entries += [f"0 {'0' * len(blob)}\t{change.path}", f"{mode} {blob}\t{path}"]
        if not entries:
            return None
        with tempfile.TemporaryDirectory() as folder:
            git = replace(git, index=Path(folder, "index"), settings=("core.splitIndex=false",))
            git("read-tree", commit)
            git("update-index", "-z", "--index-info", stdin=records(entries))
            return git("write-tree")

    def first_leak(self, head: str, *known: str) -> tuple[str, Leak] | None:
        """The oldest commit with a secret in its files or its message, of those that the base and `known` lack."""
        stops = (f"^{commit}" for commit in (self._base, *known))
        options = ("-z", "--reverse", "--no-show-signature", "--format=%H %P%n%an <%ae>%n%B")
        for entry in self._repo.git.fields("log", *options, head, *stops, "--"):
            ids, _, message = entry.partition("\n")
            commit, *parents = ids.split()
            if found := self._certain(message, ""):
                return commit, Leak("its message", None, found[0].kind)
            self._is_word = self._words_of(partial(self._repo.changes, self._base, commit))
            # A merge adds only what none of its parents had.
            added = [self._leaks(self._repo.changes(parent, commit)) for parent in parents or [self._base]]
            for leak in added[0]:
                if not leak.removed and all(leak in others for others in added[1:]):
                    return commit, leak
        return None

    def _cleaned(self, text: str, before: str) -> str:
        return masking.replace(text, self._new(text, before), _mark)

    def _new(self, text: str, before: str) -> list[Found]:
        found = self._certain(text, before)
        unnamed = ((each, text[each.start : each.end]) for each in self._masker.find_unnamed(text) if each not in found)
        return found + [each for each, value in unnamed if value not in before and not self._is_word(value)]

    def _certain(self, text: str, before: str) -> list[Found]:
        found = self._masker.find(text)
        old = self._secrets_in(before) if found else set()
        values = ((each, text[each.start : each.end]) for each in found)
        return [each for each, value in values if _bare(value) not in old and not self._is_fixture(value)]

    def _words_of(self, work: Callable[[], list[FileChange]]) -> Callable[[str], bool]:
        """Make the test of whether a password is a word that the base, people or the lane's whole `work` use."""

        def is_word(value: str) -> bool:
            if words.uses_as_word(self._asked.lower(), value.lower()) or self._on_base_in(value, "-i"):
                return True
            texts = (f"/{change.path}/\n{after}" for change, _, after, _ in self._texts(work()))
            return any(words.uses_as_name(text, value) for text in texts)

        return cache(is_word)

    def _on_base_in(self, text: str, *options: str) -> list[str]:
        """The base's files that have it. Relay's own settings do not count: a secret in them must not spread."""
        search = ("grep", "-l", "-z", "-F", *options, "--no-color", "-f", "-", self._base, "--")
        listing = self._repo.git.attempt(*search, stdin=text.encode(errors="replace")).stdout
        paths = (name.partition(":")[2] for name in os.fsdecode(listing).split("\0")[:-1])
        return [path for path in paths if path != FILE_NAME]

    def _is_fixture(self, value: str) -> bool:
        if value not in self._on_base:
            piece = max(re.split(r"\\[nr]|[\s\"']", value), key=len)
            texts = (self._read(self._repo.read(self._base, path))[0] for path in self._on_base_in(piece))
            self._on_base[value] = any(_bare(value) in self._secrets_in(text) for text in texts)
        return self._on_base[value]

    def _secrets_in(self, text: str) -> set[str]:
        return {_bare(text[each.start : each.end]) for each in self._masker.find(text)}

    def _texts(self, changes: list[FileChange]) -> Iterator[tuple[FileChange, str, str, str | None]]:
        for change in changes:
            if change.after is not None:
                yield change, self._read(change.before)[0], *self._read(change.after)

    def _read(self, content: bytes | None) -> tuple[str, str | None]:
        """A file's text, and the encoding that turns it back into the same bytes. A compressed file has none."""
        content = content or b""
        if large := _TOO_LARGE.fullmatch(content):
            content = self._repo.git.raw("cat-file", "blob", large[1].decode())
        elif (pointer := _LFS_POINTER.fullmatch(content)) and int(pointer[2]) <= LARGEST_IN_LFS:
            store, name = self._repo.config().get("lfs.storage", "lfs"), pointer[1].decode()
            file = self._repo.common_dir / store / "objects" / name[:2] / name[2:4] / name
            content = file.read_bytes() if file.is_file() else content
        if inner := unpacked(content):
            return inner.decode(errors="replace"), None
        wide = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
        encoding = wide.get(content[:2], "utf-8") if len(content) % 2 == 0 else "utf-8"
        return content.decode(encoding, _errors(encoding)), encoding


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def _old_path(change: FileChange) -> str:
    return "" if change.before is None else change.renamed_from or change.path


def _mark(found: Found) -> str:
    return f"[secret removed by Relay - {re.sub(r'[^A-Za-z0-9_ .-]', '', found.kind)[:80]}]"


def _new_marks(text: str, before: str) -> list[re.Match[str]]:
    return [mark for mark in MARK.finditer(text) if text.count(mark[0]) > before.count(mark[0])]


def _bare(value: str) -> str:
    """A key is the same however its lines are broken, indented or quoted."""
    return re.sub(r"\\[nr]|[\s\"'+,]", "", value)


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
