"""The track in Chromium. It is a package, so that all of its tests share one browser."""
