"""From Slack to the log: keep what people send, acknowledge it, then act on it once."""
