"""Confines runs in containers of the project's own image, by podman or Docker."""
