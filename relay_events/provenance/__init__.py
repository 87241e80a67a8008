"""Finds the lane and step that wrote a line, whatever happened to the history since."""
