"""The log in a SQLite file: the local store, and the mirror of a stream."""
