"""The commands: authorise, load, call, save."""
