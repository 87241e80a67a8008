"""Keeps a command that runs in a worktree from using the code in the person's checkout."""
