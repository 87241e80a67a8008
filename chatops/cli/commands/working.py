"""Working on lanes until nothing can move."""

from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.session import As, AsJson

commands = typer.Typer()


@commands.command(epilog='Example: `relay run "Retry a failed payment" "Show the order total in the header"`')
def run(
    prompts: Annotated[list[str] | None, typer.Argument(metavar="[PROMPT]...", help="Lanes to add first.")] = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Add lanes, then work until nothing can move.

    In a terminal it shows the lanes live and asks in place; `?` lists the keys.
    Exits 3 if a lane waits for a person, else 1 if one is blocked, else 0.
    """
    from chatops import hosting, logs
    from chatops.cli import running
    from chatops.tickets import with_ticket
    from relay_events.application.lanes import commands as lanes

    logs.configure()
    relay = session.relay()
    session.check_has_commit()
    actor, since = session.person(), relay.follower.catch_up().position
    with hosting.starting():
        hosting.check_ready(relay)
    relay.app.do(actor, lanes.add_all, [with_ticket(relay, session.text_or_stdin(prompt)) for prompt in prompts or ()])
    with hosting.stopping_on_signals() as stop:
        if live := session.at_terminal() and not as_json:
            from chatops.tui.app import run_live

            run_live(relay, stop, lambda _: actor, session.person_in)
        else:
            running.with_progress(relay, stop, since)
    rows = running.lanes_since(relay, since)
    if as_json:
        output.emit(rows)
    else:
        output.say(*running.summary(relay, rows, actor.name))
    code = running.exit_code(rows)
    left_early = live and code == 0 and running.unfinished(relay, rows)
    raise typer.Exit(130 if stop.is_set() or left_early else code)
