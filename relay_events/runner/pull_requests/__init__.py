"""Does the runner's work on the forge: it follows pull requests, answers their comments and serves tickets."""
