"""Views of the log in SQLite. Delete them and they are rebuilt."""
