"""Runs agents: for a lane's stages, for a Pick's forks, and to talk to people."""
