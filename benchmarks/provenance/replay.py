"""Lands the commits of a real repository as lanes, and compares each line's lane with `git blame`."""

import re
from functools import cache, partial
from pathlib import Path

from benchmarks.provenance.histories import DISTINCTIVE_LENGTH, Score, blamed_commits
from relay_events.errors import Refused
from relay_events.git import history
from relay_events.git.program import Git
from relay_events.provenance.footprint import StepRef, footprint
from relay_events.provenance.trace import Traced, trace
from tests.support.landings import Project

_DATED = {"GIT_AUTHOR_DATE": "1700000000 +0000", "GIT_COMMITTER_DATE": "1700000000 +0000"}


def replay(repository: Path, count: int, folder: Path) -> Score:
    """Scores the distinctive lines on which `git blame` and `git blame -w -M -C` agree, in the files that changed."""
    project, score = Project(folder), Score()
    commits = _land(project, Git(repository), count)
    git, lanes = project.git, {commit: lane for lane, commit in enumerate(commits)}
    removed = cache(partial(_removed, git))
    [changed] = history.diffs(git, [(commits[0], commits[-1])])
    for path in (file.path for file in changed if file.blob):
        try:
            traced = trace(git, project.index, path, commits[-1], None, earlier=False)
        except Refused:
            continue
        plain, moved = (blamed_commits(git, commits[-1], path, *options) for options in ((), ("-w", "-M", "-C")))
        for line, blamed, followed in zip(traced, plain, moved, strict=True):
            if blamed == followed and len(line.text.strip()) >= DISTINCTIVE_LENGTH:
                new = lanes[blamed] > 0 and _letters(line.text) not in removed(blamed)
                _judge(score, line, lanes[blamed], f"{repository} {path}:{line.line}", new=new)
    project.database.close()
    return score


def _land(project: Project, original: Git, count: int) -> list[str]:
    """The commit that stands for all earlier history, and then each lane's."""
    objects = original("rev-parse", "--path-format=absolute", "--git-path", "objects")
    (project.folder / ".git/objects/info/alternates").write_text(f"{objects}\n")
    trees = original("log", "--first-parent", "--reverse", "--format=%T", f"-{count + 1}").split()
    commits = [project.git("commit-tree", "-m", "Start", trees[0], env=_DATED)]
    for lane, tree in enumerate(trees[1:], 1):
        parent = commits[-1]
        commit = project.git("commit-tree", "-p", parent, "-m", f"Lane\n\nRelay-Lane: {lane}", tree, env=_DATED)
        lines = footprint(project.git, parent=parent, commit=commit, steps=[StepRef(1, commit, parent)])
        project.add(lane, lane, commit, lines)
        commits.append(commit)
    return commits


def _removed(git: Git, commit: str) -> str:
    """The letters and digits of the lines that a commit removed, in which any that it moved or re-wrapped are found."""
    patch = git("diff", "-U0", "--no-renames", "--no-color", "--no-ext-diff", f"{commit}^", commit)
    return _letters("".join(line for line in patch.split("\n") if line.startswith("-")))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _judge(score: Score, line: Traced, truth: int, where: str, *, new: bool) -> None:
    """Lane 0 is the history before the first lane. A line is `new` if its commit removed no such text."""
    lane = line.origin.lane if line.origin else 0
    verdict = "traced" if lane == truth else "wrong" if lane else "older" if line.sure else "in doubt"
    for kind in ("distinctive", "new")[: 1 + new] if truth else ("old",):
        score.counts.update([kind, f"{kind} {verdict}"])
    if lane != truth:
        said = (
            f"{where} {line.text.strip()[:90]!r}{' (new)' * new}: {f'lane {lane}' if lane else verdict}; by git {truth}"
        )
        (score.wrong if lane else score.missed).append(said)
