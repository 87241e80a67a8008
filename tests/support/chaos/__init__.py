"""Lanes of every sort, driven to their end while the server, its agents and NATS are killed."""
