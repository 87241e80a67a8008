"""Pure functions from state to what should happen."""
