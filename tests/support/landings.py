"""A real repository in which people commit and lanes land, with the index of their footprints."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from relay_events.aggregates.terms import Link
from relay_events.git.program import Git
from relay_events.projections.database import Database
from relay_events.projections.provenance import Provenance
from relay_events.provenance.footprint import StepRef, footprint
from relay_events.provenance.index import Index, add
from relay_events.provenance.trace import Traced, trace

Files = Mapping[str, str | bytes | None]
"""New contents by path; None deletes."""

_CONFIG = """\
[user]
name = engineer
email = engineer@example.com
[commit]
gpgSign = false
[core]
autocrlf = false
[merge]
directoryRenames = false
[maintenance]
auto = false
[gc]
auto = 0
packRefs = false
"""


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder / "repository"
        self.folder.mkdir(parents=True)
        self.git = Git(self.folder)
        self.database = Database(folder / "lines.db", lambda: [Provenance])
        self.index = Index(self.database.rows)
        self.lanes = 0
        self._clock = 1_700_000_000
        self.git("init", "--quiet", "--initial-branch=main", "--template=", env={"GIT_DEFAULT_REF_FORMAT": "files"})
        with (self.folder / ".git" / "config").open("a") as config:
            config.write(_CONFIG)
        self.root = self._commit_staged("Start")

    def run(self, *args: str) -> str:
        """Git, a minute after its last run."""
        self._clock += 60
        date = f"{self._clock} +0000"
        return self.git(*args, env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date, "GIT_EDITOR": "true"})

    @property
    def head(self) -> str:
        """Read from the branch's file, which is never packed: starting git is most of what a test costs."""
        branch = (self.folder / ".git/HEAD").read_text().split()[1]
        return (self.folder / ".git" / branch).read_text().strip()

    def write(self, files: Files) -> None:
        for path, content in files.items():
            file = self.folder / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files: Files, message: str = "Edit") -> str:
        self.write(files)
        self.git("add", "--all")
        return self._commit_staged(message)

    def _commit_staged(self, message: str, *options: str) -> str:
        self.run("commit", "--quiet", "--allow-empty", *options, "--message", message)
        return self.head

    def step(self, number: int, files: Files, links: Sequence[Link] = ()) -> StepRef:
        parent = self.head
        return StepRef(number, self.commit(files, f"Step {number}"), parent, tuple(links))

    def gate(self, parent: str, steps: Sequence[StepRef]) -> tuple[str, bytes]:
        """Makes the checked-out tree the next lane's one commit on `parent`, and gives its footprint."""
        self.lanes += 1
        self.git("reset", "--quiet", "--soft", parent)
        message = f"Lane {self.lanes}\n\nRelay-Lane: {self.lanes}"
        commit = self._commit_staged(message, "--author=Relay <relay@example.com>")
        return commit, footprint(self.git, parent=parent, commit=commit, steps=steps)

    def add(self, lane: int, position: int, commit: str, blob: bytes) -> None:
        self.database.write(lambda db: add(db, lane, position, commit, blob))

    def land_steps(self, parent: str, steps: Sequence[StepRef]) -> str:
        commit, blob = self.gate(parent, steps)
        self.add(self.lanes, self.lanes * 10, commit, blob)
        return commit

    def land(self, *steps: Files, links: Sequence[Link] = ()) -> str:
        """Lands the next lane; its last step declares `links`."""
        made = [self.step(n, files, links if n == len(steps) else ()) for n, files in enumerate(steps, 1)]
        return self.land_steps(made[0].parent, made)

    def squash(self, onto: str, message: str = "Squash") -> str:
        self.git("reset", "--quiet", "--soft", onto)
        return self._commit_staged(message)

    def forget(self) -> None:
        """Drops every commit that no branch holds."""
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("gc", "--quiet", "--prune=now")

    def trace(self, path: str, rev: str | None = "HEAD") -> list[Traced]:
        return trace(self.git, self.index, path, rev, None)

    def owners(self, path: str, rev: str | None = "HEAD") -> str:
        """One character for each line that is not blank: its lane, or a dot."""
        return "".join(
            str(line.origin.lane) if line.origin else "." for line in self.trace(path, rev) if line.text.strip()
        )
