"""Setting Relay up in a repository."""

import typer

commands = typer.Typer()
