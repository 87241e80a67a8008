"""Relay's backend. It knows no Slack, terminal or browser. Every module is private."""
