"""Runs a builder once: from the files that earlier runs left, to a commit of those that it meant."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from relay_events.agents.agent import AgentOutcome
from relay_events.agents.protocol import InvalidReport, Report
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Work
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.terms import Usage
from relay_events.checks.strays import FileSorter, LeftFiles, listing
from relay_events.git import disk, filters
from relay_events.git.generated import GeneratedFiles
from relay_events.git.repo import Repo
from relay_events.git.survey import FolderChanges
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.changes.steps import describe_step, span
from relay_events.runner.job import Job
from relay_events.runner.services import CurrentSettings, EvidenceKeeper, Machine
from relay_events.runner.stages.agent_run import AgentRunner
from relay_events.runner.stages.request import RequestBuilder
from relay_events.runner.worktrees.unfinished import MOST_NAMES, UnfinishedWork
from relay_events.runner.worktrees.workspace import Workspace
from relay_events.sandbox import scratch
from relay_events.secrets.masking import Masker
from relay_events.secrets.project import copied_files

LARGEST_TEXT = 1 << 20
MOST_SEARCHED = 200


@dataclass(frozen=True)
class BuildOutput:
    """What a run left. `taken` goes into its step. `problems`, each a file and a sentence, stop the lane."""

    taken: FolderChanges = field(default_factory=FolderChanges)
    strays: Sequence[str] = ()
    problems: dict[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def obstacle(self) -> str | None:
        firsts = list(self.problems.items())[:5]
        more = f" So it is with {len(self.problems) - 5:,} more files." if len(self.problems) > 5 else ""
        return " ".join(f"{name} {problem}." for name, problem in firsts) + more or None


@dataclass
class BuildRun:
    """Runs a builder in a worktree, and commits what it meant to leave."""

    repo: Repo
    masker: Masker
    settings: CurrentSettings
    machine: Machine
    evidence: EvidenceKeeper
    unfinished_in: Callable[[Workspace], UnfinishedWork]
    leaks: LeakGuard
    requests: RequestBuilder
    agents: AgentRunner
    job: Job
    workspace: Workspace

    def __post_init__(self) -> None:
        self._tree = self.workspace.tree
        self._sorted: tuple[Report | None, str, BuildOutput] | None = None
        self._copy_notes: Sequence[str] = ()

    def run(self, lane: Lane, budget: Usage, **more: Any) -> tuple[AgentOutcome, RunFinished]:
        """Run the builder. One that passes with a file that cannot land is asked once to see to it."""
        unfinished, asked = self.unfinished_in(self.workspace), list[Report]()

        def check(report: Report) -> None:
            if report.verdict == "pass" and not asked and (obstacle := self._sort(lane, report).obstacle):
                asked.append(report)
                raise InvalidReport(obstacle)

        cut_short = unfinished.cut_short
        left_out = [name for name in self._tree.unfinished.files() if name not in (cut_short or ())][:MOST_NAMES]
        copies = self._copies()
        with scratch.folder() as folder:
            request = self.requests.for_lane(lane, "build", folder, cut_short=cut_short, left_out=left_out, **more)
            result = self.agents.run(self.job, "build", request, self._tree.path, budget, check, unfinished.written)
        self._save_copies(span(lane)[1], {name for name, _ in self._copies().items() - copies.items()})
        return result

    def commit(self, lane: Lane, report: Report | None) -> tuple[Work | None, BuildOutput]:
        """Commit what the builder meant. The rest is kept for the next run, which may find that it is needed."""
        left, root = self._sort(lane, report), self._tree.path
        litter, loose = GeneratedFiles(root), set(left.strays) - set(left.taken.ignored)
        bulky = {name for name in loose if litter.is_compiled(name) or (root / name).lstat().st_size > LARGEST_TEXT}
        kept = [name for name in left.strays if name not in bulky and (name in loose or not litter.is_disposable(name))]
        self._tree.unfinished.put(None, root, [*kept, *left.problems])
        for name in bulky:
            disk.delete_below(root, name)
        left = replace(left, notes=[*left.notes, *self._copy_notes])
        return self._save_work(lane, report, left.taken), left

    def _copies(self) -> dict[str, int]:
        """List what `checks.copy` names in the worktree, each with when it was written."""
        root = self._tree.path
        files = (path for path in copied_files(root, self.settings()) if path.is_file())
        return {path.relative_to(root).as_posix(): path.lstat().st_mtime_ns for path in files if path.resolve() == path}

    def _save_copies(self, head: str, written: set[str]) -> None:
        """Save edits to copied files. The next set-up overwrites them, and the person's own may need the same."""
        root, checkout = self._tree.path, self.machine.checkout
        litter, untracked = GeneratedFiles(root), written - self.repo.outline(head).names
        texts = (name for name in untracked if b"\0" not in disk.start_of(root / name, LARGEST_TEXT))
        meant = (name for name in texts if not (litter.is_cache(name) or litter.is_disposable(name)))
        same = {
            name for name in written if (checkout / name).is_file() and disk.same_content(root / name, checkout / name)
        }
        if names := sorted(set(meant) - same):
            cause = f"The builder changed {listing(names)}, which checks.copy names and no commit holds."
            self._copy_notes = [f"{cause} Your own is as it was. The builder's is in {self._tree.save_files(names)}"]

    def _sort(self, lane: Lane, report: Report | None) -> BuildOutput:
        head = span(lane)[1]
        if not (self._sorted and self._sorted[:2] == (report, head) and not self._sorted[2].problems):
            self._sorted = report, head, self._look(lane, report)
        return self._sorted[2]

    def _look(self, lane: Lane, report: Report | None) -> BuildOutput:
        repo, head, contract, root = self.repo, span(lane)[1], lane.contract, self._tree.path
        found = self._encrypting(lane, self._tree.survey(head, self.workspace.installed))
        withheld, claimed = dict(found.withheld), report.claims.files if report else ()
        if not (ignored := self._not_generated([*found.ignored, *self._in_caches(head, claimed, found)])) + found.new:
            return BuildOutput(found, problems=_problems(withheld))
        made = LeftFiles(
            found.new,
            ignored,
            changed=list(dict.fromkeys((*found.changed, *lane.paths))),
            tracked=repo.outline(head),
            named=(
                *claimed,
                *(link.path for link in (report.links if report else ())),
                *(contract.paths if contract else ()),
            ),
            listed=bool(claimed) or report is None,
            task="\n".join((lane.prompt, *(contract.requirements if contract else ()))),
        )
        sorter = FileSorter(made, GeneratedFiles(root), partial(self._added, lane), partial(self._search, head))
        result = sorter.sort()
        forced = sorted(set(result.meant) & set(ignored))
        withheld |= self._tree.surveyor.exposed(head, forced)
        notes = [
            f"{title}: {listing(names)}."
            for title, names in (
                ("Left out of the commit, as build output or scratch files", sorter.in_short(result.strays)),
                (
                    "Committed although git ignores it, since the change needs it",
                    [n for n in forced if n not in withheld],
                ),
                ("Not committed, since git ignores it", list(result.undecided)),
            )
            if names
        ]
        taken = replace(found, new=[name for name in result.meant if name not in withheld])
        return BuildOutput(taken, result.strays, result.undecided | _problems(withheld), notes)

    def _encrypting(self, lane: Lane, found: FolderChanges) -> FolderChanges:
        """Remove and add again each file that is stored in the clear, which git would take for unchanged."""
        names = sorted(set(lane.paths) - set(found.names))
        clear = filters.stored_in_clear(self.repo, span(lane)[1], names)
        return replace(found, changed=[*found.changed, *clear], gone=[*found.gone, *clear])

    def _in_caches(self, head: str, claimed: Sequence[str], found: FolderChanges) -> list[str]:
        """Find files that the builder names although they lie where only tools write."""
        root, installed = self._tree.path, set(self.workspace.installed)
        names = set(map(os.path.normpath, claimed)) - set(found.names)
        names = {
            name for name in names if name.isprintable() and os.path.lexists(root / name) and (root / name).is_file()
        }
        inside = {name for name in names if not Path(name).is_absolute() and (root / name).resolve() == root / name}
        free = {
            name
            for name in inside
            if installed.isdisjoint((name, *disk.parents(name))) and ".git" not in name.split("/")
        }
        outline = self.repo.outline(head)
        return sorted(name for name in free - outline.names if outline.submodules.keys().isdisjoint(disk.parents(name)))

    def _not_generated(self, ignored: list[str]) -> list[str]:
        """Leave out the ignored files that say that a tool made them, if a set-up can make them again."""
        marks = (b"do not edit", b"@generated", b"generated by", b"auto-generated", b"autogenerated")
        starts = ((name, disk.start_of(self._tree.path / name, 400).lower()) for name in ignored)
        if not self.settings().checks.setup:
            return ignored
        return [name for name, start in starts if not any(mark in start for mark in marks)]

    def _added(self, lane: Lane, name: str) -> str:
        text = disk.start_of(self._tree.path / name, LARGEST_TEXT)
        if b"\0" in text:
            return ""
        before = set((self.repo.read(span(lane)[0], name) or b"").splitlines())
        return b"\n".join(line for line in text.splitlines() if line not in before).decode(errors="replace")

    def _search(self, head: str, names: set[str]) -> str:
        """Find the lines that name these files. Imports give a file without its suffix."""
        words = {Path(name).stem for name in sorted(names)[:MOST_SEARCHED]}
        return "\n".join(text for path, text in self.repo.lines_with(head, words) if not path.endswith("ignore"))

    def _save_work(self, lane: Lane, report: Report | None, files: FolderChanges) -> Work | None:
        """Commit these files of the worktree on top of the lane's head. None if nothing has changed."""
        base, head = span(lane)
        subject = self.masker.mask(report.summary if report else "unfinished").partition("\n")[0][:200]
        commit = self._tree.snapshot(head, f"Lane {lane.number}, step {len(lane.build.steps) + 1}: {subject}", files)
        if commit is None:
            return None
        if cleaned := self.leaks.without_secrets(lane, base, commit):
            self._tree.amend(commit := cleaned)
        return describe_step(
            self.repo, self.evidence, base, head, commit, str(self._tree.path), report.links if report else ()
        )


def _problems(withheld: dict[str, str]) -> dict[str, str]:
    return {
        name: f"{why}, so a lane cannot commit it. Undo that edit, or leave it to a person"
        for name, why in withheld.items()
    }
