"""A worktree with the project's set-up: the copied files, and whatever `checks.setup` installs."""

from relay_events.git.worktree import Worktree
from relay_events.runner.changes import encrypted
from relay_events.runner.job import Job
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees.setup import Setup


class Workspace:
    def __init__(self, place: Workplace, name: str) -> None:
        self._place = place
        self.tree = Worktree(place.repo, place.folder / "worktrees" / name)
        self.path = self.tree.path
        self.setup = Setup(place, self.tree)

    @property
    def installed(self) -> list[str]:
        """What was copied or installed here. It is never committed."""
        return self.setup.installed

    def scrub(self, commit: str) -> None:
        if not self.path.is_dir():
            self.setup.forget()
        self.tree.scrub(commit, self.setup.reusable)

    def set_up(self, job: Job, commit: str, lane: int) -> None:
        encrypted.learn(self._place, self.path)
        self.setup.run(job, commit, lane)

    def remove(self, *, save: bool = True) -> str | None:
        saved = self.tree.remove(self.installed if save else ["*"])
        self.setup.forget()
        return saved
