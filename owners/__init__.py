"""CODEOWNERS and the people directory. Every module is private."""
