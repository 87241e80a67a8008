"""Lanes of every sort in several projects, driven to their end while processes are killed and networks are cut."""
