"""The commands of `sh dev`."""
