"""Rules and offers."""

from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import As, AsJson

commands, group = typer.Typer(), typer.Typer()
commands.add_typer(group, name="rules", epilog="Examples: `relay rules`, `relay rules accept L1`")
Id = Annotated[str, typer.Argument(metavar="ID", help="The rule, such as L1.")]


@group.callback(invoke_without_command=True)
def rules(context: typer.Context, as_json: AsJson = False) -> None:
    """List the rules, and those that Relay offers."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    rows = session.views().rules()
    if as_json:
        output.emit(rows)
        return
    switches = [kind for kind, asks in session.relay().settings().ask if not asks]
    for row in rows:
        uses = output.count(row["uses"], "time")
        record = f"from {', '.join(row['sources'])} · used {uses} · {row['overturns']} overturned"
        hint = f"`relay rules accept {row['id']}`" if row["state"] == "offered" else row["reason"]
        output.say(
            output.wrapped(row["text"], 14, output.paint(f"{row['id']:<5}{row['state']:<9}", "bold")),
            output.paint(" " * 14 + " · ".join(filter(None, (record, hint))), "dim"),
        )
    output.say(*(f"Switched off in relay.toml: Relay takes the recommendation on {kind.title()}." for kind in switches))
    if not rows and not switches:
        output.say("No rules yet. Relay offers one when people give the same answer twice.")


@group.command(epilog="Example: `relay rules accept L1`")
def accept(name: Id, as_: As = None, as_json: AsJson = False) -> None:
    """Switch on a rule that Relay offers."""
    from relay_events.application import rules

    session.do(rules.accept, name := name.upper())
    output.report(as_json, {"id": name, "state": "active"}, f"{name} is active. Each use leaves a note.")


@group.command(epilog="Example: `relay rules delete L1`")
def delete(name: Id, as_: As = None, as_json: AsJson = False) -> None:
    """Delete a rule, or decline an offer."""
    from relay_events.application import rules

    session.do(rules.delete, name := name.upper())
    output.report(as_json, {"id": name, "state": "deleted"}, f"{name} is deleted. Relay asks again.")


@group.command(epilog="Example: `relay rules restore L1`")
def restore(name: Id, as_: As = None, as_json: AsJson = False) -> None:
    """Undo the deletion of a rule or an offer."""
    from relay_events.application import rules

    session.do(rules.restore, name := name.upper())
    state = next(row["state"] for row in session.views().rules() if row["id"] == name)
    output.report(as_json, {"id": name, "state": state}, f"{name} is {state} again.")
