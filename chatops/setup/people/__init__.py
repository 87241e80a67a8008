"""Proposes who a project's people are."""
