"""Whether Relay is working."""

import typer

commands = typer.Typer()
