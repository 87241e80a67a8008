"""Questions from an agent that Relay does not run."""

import typer

commands = typer.Typer()
