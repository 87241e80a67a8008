"""Lands the commits of a real repository as lanes, and compares each line's lane with `git blame` on the original."""

from collections import Counter
from pathlib import Path

from benchmarks.provenance.histories import blamed_commits
from relay_events.errors import Refused
from relay_events.git import history
from relay_events.git.program import Git
from relay_events.provenance.footprint import StepRef
from relay_events.provenance.trace import Traced, trace
from tests.support.landings import Project

_SAME = "same lane as `git blame`"


def replay(repository: Path, count: int, folder: Path) -> tuple[Counter[str], list[str]]:
    """How many lines fall under each verdict, and the lines on which the two differ."""
    original, project = Git(repository), Project(folder)
    base, *commits = original("rev-list", "--first-parent", "--reverse", f"-{count + 1}", "HEAD").split()
    project.git("fetch", "--quiet", "--update-shallow", str(repository.resolve()), "HEAD")
    for commit in (base, *commits):
        project.git("read-tree", "--reset", "-u", commit)
        parent, step = project.head, project.commit({})
        if commit != base:
            project.land_steps(parent, [StepRef(1, step, parent)])
    # The new history is whole, whatever the original is.
    (project.folder / ".git" / "shallow").unlink(missing_ok=True)
    first = project.git("rev-parse", f"HEAD~{len(commits)}")
    lanes = {commit: lane for lane, commit in enumerate(commits, 1)}

    verdicts, differences = Counter[str](), []
    for path in history.files(project.git, "HEAD"):
        try:
            traced = trace(project.git, project.index, path, "HEAD", None, earlier=False)
        except Refused:
            continue
        plain, moved = (
            [lanes.get(commit, 0) for commit in blamed_commits(original, "HEAD", path, "--first-parent", *options)]
            for options in ((), ("-w", "-M", "-C"))
        )
        for line, blamed, followed in zip(traced, plain, moved, strict=True):
            if line.text.strip():
                verdicts[verdict := _verdict(line, blamed, followed, first)] += 1
                if verdict != _SAME:
                    lane = line.origin.lane if line.origin else 0
                    differences.append(
                        f"{verdict}: {path}:{line.line} lane {lane}, blame {blamed}: {line.text.strip()}"
                    )
    return verdicts, differences


def _verdict(line: Traced, blamed: int, followed: int, first: str) -> str:
    """Lane 0 is the history before the first lane."""
    lane = line.origin.lane if line.origin else 0
    if lane == blamed:
        return _SAME
    if not line.origin and not (line.sure and line.commit == first):
        return "no lane named"
    if lane == followed:
        return "same lane as `git blame -w -M -C`"
    if not lane:
        return "the history before the first lane"
    return "an earlier lane" if lane < blamed else "a later lane"
