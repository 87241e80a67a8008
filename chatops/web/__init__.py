"""The track: Relay's web page."""
