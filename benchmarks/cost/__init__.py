"""Counts what ordinary prompts cost in model runs, cold starts and characters."""
