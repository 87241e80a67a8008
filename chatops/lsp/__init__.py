"""The language server, which tells a line's story in an editor."""
