"""Turns views into lines for the terminal."""
