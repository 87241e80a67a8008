"""The demo's agents: scripts behind the `command` protocol. They start often, so they use only the standard library."""
