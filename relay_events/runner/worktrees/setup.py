"""Names the failure of a set-up."""

from relay_events.runner.worktrees.shell import SetupFailed as SetupFailed
