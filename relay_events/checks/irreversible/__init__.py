"""Finds what a diff would destroy: dropped tables and columns, deleted rows, configured paths."""
