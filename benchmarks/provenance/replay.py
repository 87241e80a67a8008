"""Lands the commits of a real repository as lanes, and compares each line's lane with `git blame`."""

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
    [changed] = history.diffs(git, [(commits[0], commits[-1])])
    for path in (file.path for file in changed if file.blob):
        try:
            traced = trace(git, project.index, path, commits[-1], None, earlier=False)
        except Refused:
            continue
        plain, moved = (blamed_commits(git, commits[-1], path, *options) for options in ((), ("-w", "-M", "-C")))
        for line, blamed, followed in zip(traced, plain, moved, strict=True):
            if blamed == followed and len(line.text.strip()) >= DISTINCTIVE_LENGTH:
                _judge(score, line, lanes[blamed], f"{repository} {path}:{line.line}")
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


def _judge(score: Score, line: Traced, truth: int, where: str) -> None:
    """Lane 0 is the history before the first lane."""
    lane = line.origin.lane if line.origin else 0
    score.counts["lines"] += 1
    score.counts["distinctive"] += truth > 0
    score.counts["distinctive traced"] += lane == truth > 0
    score.counts["in doubt"] += truth > 0 and not line.sure
    if lane != truth:
        said = f"{where} {line.text.strip()[:90]!r}: lane {lane}{'' if line.sure else ', in doubt'}; by git {truth}"
        (score.wrong if lane else score.missed).append(said)
