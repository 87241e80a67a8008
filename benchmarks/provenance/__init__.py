"""Measures how well, and how fast, lines are traced. Run `python -m benchmarks.provenance --help`."""
