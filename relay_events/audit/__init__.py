"""Verify, replay and export the log, and explain a line."""
