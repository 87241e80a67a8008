"""Reads runs of the project's tests, and decides what they prove."""
