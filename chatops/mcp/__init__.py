"""Relay for an agent that it does not run, over the Model Context Protocol."""
