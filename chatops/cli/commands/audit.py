"""Checking, replaying and exporting the log."""

import typer

commands = typer.Typer()
