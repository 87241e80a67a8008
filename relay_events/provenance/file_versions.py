"""The versions of files that one question needs."""

from collections.abc import Iterable, Mapping

from relay_events.git import history
from relay_events.git.history import ON_DISK
from relay_events.git.program import Git
from relay_events.provenance.align import Alignment, Diff
from relay_events.provenance.fingerprints import FileVersion
from relay_events.provenance.tokens import syntax_of


class FileVersions:
    """Reads, fingerprints and aligns each version of a file once."""

    def __init__(self, git: Git, unsaved: Mapping[str, bytes] | None = None) -> None:
        """`unsaved` contents stand in for those files in the working folder."""
        self.git, self._unsaved = git, unsaved or {}
        self._objects: dict[str, tuple[str, bytes] | None] = {}
        self._sources: dict[tuple[str, str], FileVersion] = {}
        self._alignments: dict[tuple[FileVersion, FileVersion], Alignment] = {}

    def fetch(self, names: Iterable[str | None]) -> None:
        """Reads blobs, by id or as `commit:path`, in one process."""
        wanted = [name for name in names if name and name != ON_DISK and name not in self._objects]
        found = history.objects(self.git, wanted, "blob")
        self._objects.update({name: found.get(name) for name in wanted})
        self._objects.update({blob[0]: blob for blob in found.values()})

    def get(self, name: str | None, path: str) -> FileVersion:
        """A file that does not exist has no lines, and no blob id."""
        self.fetch([name])
        blob, content = (ON_DISK, b"") if name == ON_DISK else self._objects.get(name or "") or ("", b"")
        if (blob, path) not in self._sources:
            on_disk = self._working(path) if blob == ON_DISK else content
            self._sources[blob, path] = FileVersion("" if on_disk is None else blob, on_disk or b"", syntax_of(path))
        return self._sources[blob, path]

    def at(self, commit: str | None, path: str) -> FileVersion:
        return self.get(f"{commit}:{path}" if commit else ON_DISK, path)

    def aligned(self, old: FileVersion, new: FileVersion) -> Alignment:
        if (old, new) not in self._alignments:
            stored = old.texts and new.texts and new.blob != ON_DISK
            kept = history.kept_lines(self.git, old.blob, new.blob, len(new.texts)) if stored else {}
            diff = Diff(old.texts, new.texts, kept)
            self._alignments[old, new] = Alignment(old.lines, new.lines, edges=bool(old.blob), diff=diff)
        return self._alignments[old, new]

    def _working(self, path: str) -> bytes | None:
        return self._unsaved[path] if path in self._unsaved else history.on_disk(self.git, path)
