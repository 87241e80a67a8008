"""Random histories in a real repository, with the true origin of every line known, and the score against it.

Lanes have up to three steps, on a moving base. No copy's original is deleted: a squash of that has a move's trees.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from benchmarks.provenance.codebase import BOILERPLATE, Codebase, Row, Writer
from relay_events.aggregates.terms import Link
from relay_events.git.history import lanes_named
from relay_events.git.program import Git
from relay_events.provenance.trace import trace
from tests.support.landings import Project

Edit = Callable[[Codebase, Writer | None], None]

_WRITING: tuple[Edit, ...] = (Codebase.add_function, Codebase.add_statement, Codebase.change_number)
_LANE_EDITS = (*_WRITING * 4, Codebase.add_file, Codebase.move_function, Codebase.delete_function, Codebase.rename)
_PERSON_EDITS = (
    *_WRITING,
    *(Codebase.space_in_string, Codebase.dedent, Codebase.copy_function, Codebase.move_function) * 2,
    *(Codebase.run_formatter,) * 4,
    *(Codebase.delete_function, Codebase.copy_file, Codebase.rename, Codebase.re_indent, Codebase.switch_line_ends),
)
DISTINCTIVE_LENGTH = 16


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def __add__(self, other: "Score") -> "Score":
        return Score(self.counts + other.counts, self.wrong + other.wrong, self.missed + other.missed)


class History:
    def __init__(self, folder: Path, seed: int) -> None:
        self.seed, self.random = seed, Random(seed)
        self.project, self.code = Project(folder), Codebase(self.random)
        self.states: list[tuple[str, Codebase]] = []
        """Commits that stay in the history, with the truth at each."""
        for _ in range(2):
            self.code.add_file(None)
        self._commit()

    def play(self, episodes: int) -> None:
        plain = (self._lane, self._person)
        rewrites = (self._squash, self._squash, self._fixup, self._rebase, self._cherry_pick, self._revert)
        for _ in range(episodes):
            self.random.choice(plain * 3 + rewrites)()
            self.states.append((self.project.head, self.code.snapshot()))

    def score(self, score: Score) -> None:
        """Traces every line in a fresh clone, at the last commit and at one before it."""
        self.project.forget()
        clone = Git(self.project.folder.with_name("clone"))
        self.project.git("clone", "--quiet", "--no-local", ".", str(clone.folder))
        for commit, code in (self.random.choice(self.states[:-1]), self.states[-1]):
            for path, rows in code.files.items():
                traced = trace(clone, self.project.index, path, commit, None, earlier=False)
                lanes = _blamed_lanes(clone, commit, path)
                for row, line, blamed in zip(rows, traced, lanes, strict=True):
                    origin = line.origin
                    found = Writer(origin.lane, origin.step or 0, origin.decisions) if origin else None
                    where = f"seed {self.seed} {commit[:8]} {path}:{line.line}"
                    _judge(score, row, found, blamed, where)
        self.project.database.close()

    def _save(self) -> None:
        present = {str(file.relative_to(self.project.folder)) for file in self.project.folder.rglob("*.py")}
        self.project.write(dict.fromkeys(present) | self.code.contents())

    def _commit(self) -> str:
        self._save()
        return self.project.commit({})

    def _person(self) -> None:
        for _ in range(self.random.randint(1, 2)):
            self.random.choice(_PERSON_EDITS)(self.code, None)
        self._commit()

    def _lane(self) -> None:
        lane, parent, base = self.project.lanes + 1, self.project.head, self.code.snapshot()
        only_formats = self.random.random() < 0.1
        steps = []
        for number in range(1, self.random.randint(1, 3) + 1):
            writer = Writer(lane, number)
            for _ in range(self.random.randint(1, 3)):
                (Codebase.run_formatter if only_formats else self.random.choice(_LANE_EDITS))(self.code, writer)
            self._save()
            steps.append(self.project.step(number, {}, self._declare(writer)))
            if self.random.random() < 0.25 and (shared := sorted(base.files.keys() & self.code.files.keys())):
                parent = self._move_base(parent, base, self.random.choice(shared))
        self.project.land_steps(parent, steps)

    def _declare(self, writer: Writer) -> list[Link]:
        """Cites a decision for some lines, carelessly: the range takes in lines that the step did not write."""
        path, decision = self.code.any_path(), f"D{writer.lane}{writer.step}"
        rows = self.code.files[path]
        start = self.random.randrange(len(rows))
        cited = writer._replace(decisions=(decision,))
        for at in range(start, min(start + 20, len(rows))):
            rows[at] = replace(rows[at], writers=tuple(cited if w == writer else w for w in rows[at].writers))
        return [Link(path=path, start=start + 1, end=start + 20, decision=decision)]

    def _move_base(self, parent: str, base: Codebase, path: str) -> str:
        """A person edits, and perhaps renames, a file on the base while the lane is under way."""
        row, new_path = Row.by(None, self.code.constant()), self.random.choice((path, self.code.new_path()))
        for code in (base, self.code):
            code.files[new_path] = [row, *code.files.pop(path)]
        lane_tip, lane_code, self.code = self.project.head, self.code, base
        self.project.git("reset", "--quiet", "--hard", parent)
        parent, self.code = self._commit(), lane_code
        self.project.git("reset", "--quiet", "--hard", lane_tip)
        self._commit()
        return parent

    def _mixed(self) -> None:
        for act in self.random.sample((self._lane, self._lane, self._person, self._person), self.random.randint(2, 4)):
            act()

    def _squash(self) -> None:
        onto = self.project.head
        self._mixed()
        messages = self.project.git("log", "--format=%B", f"{onto}..")
        self.project.squash(onto, self.random.choice(("Squash", messages)))

    def _fixup(self) -> None:
        first, second = self.random.sample((self._lane, self._person), 2)
        first()
        kept = self.project.head
        second()
        self.project.git("reset", "--quiet", "--soft", kept)
        self.project.run("commit", "--quiet", "--amend", "--allow-empty", "--no-edit")

    def _elsewhere(self, fork: str) -> tuple[str, str]:
        """Gives the commits since `fork` a newer base to go on; returns their tip and that base."""
        tip, path = self.project.head, f"notes/{self.code.new_path()}"
        self.code.files[path] = [Row.by(None, self.code.constant())]
        self.project.git("reset", "--quiet", "--hard", fork)
        return tip, self.project.commit({path: self.code.contents()[path]})

    def _rebase(self) -> None:
        fork = self.project.head
        self._mixed()
        tip, base = self._elsewhere(fork)
        self.project.git("reset", "--quiet", "--hard", tip)
        self.project.run("rebase", "--quiet", base)

    def _cherry_pick(self) -> None:
        fork = self.project.head
        self._lane()
        tip, _ = self._elsewhere(fork)
        self.project.run("cherry-pick", "--keep-redundant-commits", f"{fork}..{tip}")

    def _revert(self) -> None:
        """Reverts a lane or a person, and mostly applies the change again."""
        before, fork = self.code.snapshot(), self.project.head
        self.random.choice((self._lane, self._lane, self._person))()
        after, tip = self.code, self.project.head
        for code, commit in [(before, fork), (after, tip)][: self.random.choice((1, 2, 2))]:
            self.project.git("read-tree", "--reset", "-u", commit)
            self.code = code
            self.project.commit({}, "Revert")


def _judge(score: Score, row: Row, found: Writer | None, blamed: int | None, where: str) -> None:
    """Lines without a name, number or string have no true writer. One joined from several has none to be named."""
    if not row.writers:
        return
    writers = [writer for writer in row.writers if writer]
    truth = None
    if len(writers) == len(row.writers) and len({writer.lane for writer in writers}) == 1:
        truth = max(writers)
    text = row.text.strip().replace('"', "'")
    score.counts["lines"] += 1
    score.counts["blame wrong"] += blamed is not None and blamed != (truth and truth.lane)
    lane_alone = found and truth and (found.lane, found.step) == (truth.lane, 0)
    if found and found != truth and not lane_alone:
        score.wrong.append(f"{where} {text!r}: {found}, in truth {truth}")
    if truth:
        kind = "distinctive" if len(text) >= DISTINCTIVE_LENGTH and text not in BOILERPLATE else "common"
        score.counts[kind] += 1
        score.counts[f"{kind} traced"] += found == truth
        score.counts[f"{kind} blamed"] += blamed == truth.lane
        if kind == "distinctive" and not found:
            score.missed.append(f"{where} {text!r}: in truth {truth}")


def blamed_commits(git: Git, commit: str, path: str, *options: str) -> list[str]:
    output = git("blame", "--porcelain", *options, commit, "--", path)
    return re.findall(r"^([0-9a-f]{40}) \d+ \d+", output, re.MULTILINE)


def _blamed_lanes(git: Git, commit: str, path: str) -> list[int | None]:
    """What plain `git blame` says: the lane in the trailer of each line's commit, if there is exactly one."""
    commits = blamed_commits(git, commit, path)
    named = {found: lanes_named(git("show", "--no-patch", "--format=%B", found)) for found in set(commits)}
    return [min(named[found]) if len(named[found]) == 1 else None for found in commits]
