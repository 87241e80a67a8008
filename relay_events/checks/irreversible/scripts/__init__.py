"""Code that runs at a deploy or a start without being a migration: scripts, seeds and start-up code."""
