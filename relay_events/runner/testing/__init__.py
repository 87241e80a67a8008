"""Runs the project's own commands on a commit, and judges what they show."""
