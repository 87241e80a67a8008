"""Follows a lane's pull request on the forge until it is merged or closed."""
