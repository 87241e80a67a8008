"""Finds the matches of lines that could have another origin, so that no lane is credited wrongly."""
