"""Measures what Plan asks: on tasks with hidden gaps, and on clear ones."""
