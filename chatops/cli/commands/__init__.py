"""The commands, a few to a module. Each imports what is heavy only when it runs."""
