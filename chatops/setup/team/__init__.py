"""Sets a team's server up, and starts it."""
