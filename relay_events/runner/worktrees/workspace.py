"""Joins a worktree to the project's set-up: the copied files, and whatever `checks.setup` installs."""

from dataclasses import dataclass

from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from relay_events.runner.changes import encrypted
from relay_events.runner.job import Job
from relay_events.runner.services import CurrentSettings, Machine
from relay_events.runner.worktrees.setup import Setup
from relay_events.runner.worktrees.shell import Shell
from relay_events.secrets.masking import Masker


@dataclass
class Workspace:
    """A named worktree and its set-up."""

    repo: Repo
    masker: Masker
    settings: CurrentSettings
    machine: Machine
    shell: Shell
    name: str

    def __post_init__(self) -> None:
        self.tree = Worktree(self.repo, self.machine.folder / "worktrees" / self.name)
        self.path = self.tree.path
        self.setup = Setup(self.repo, self.masker, self.settings, self.machine, self.shell, self.tree)

    @property
    def installed(self) -> list[str]:
        """What was copied or installed here. It is never committed."""
        return self.setup.installed

    def scrub(self, commit: str) -> None:
        if not self.path.is_dir():
            self.setup.forget()
        self.tree.scrub(commit, self.setup.reusable)

    def set_up(self, job: Job, commit: str, lane: int) -> None:
        encrypted.learn(self.repo, self.masker, self.path)
        self.setup.run(job, commit, lane)

    def remove(self, *, save: bool = True) -> str | None:
        saved = self.tree.remove(self.installed if save else ["*"])
        self.setup.forget()
        return saved
