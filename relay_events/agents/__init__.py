"""Runs agents: one small adapter per program, and the briefs that they are given."""
