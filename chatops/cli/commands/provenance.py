"""From a line to the decisions behind it."""

import typer

commands = typer.Typer()
