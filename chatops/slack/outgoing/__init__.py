"""From the log to Slack: plan each message, post it once, and keep it up to date."""
