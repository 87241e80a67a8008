"""Running stages for a server on another machine."""

import typer

commands = typer.Typer()
