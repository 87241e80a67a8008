"""What Relay shows in Slack: pure functions from the views to blocks."""
