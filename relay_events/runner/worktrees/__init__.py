"""Makes, sets up, reuses and removes the worktrees in which agents and commands run."""
