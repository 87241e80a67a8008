"""Boxes and text to a PNG, with nothing but the standard library."""
