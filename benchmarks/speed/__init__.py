"""Relay's speed, each figure beside its yardstick."""
