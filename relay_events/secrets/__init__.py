"""What counts as a secret, and keeping it off the log and out of git."""
