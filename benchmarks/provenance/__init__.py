"""Measures how well lines are traced. Run `python -m benchmarks.provenance --help`."""
