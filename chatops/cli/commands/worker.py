"""Running stages for a server on another machine."""

from typing import Annotated

import typer

from chatops.cli import session
from relay_events.errors import Refused

commands = typer.Typer()

NAME_CHARACTERS = 200


@commands.command(epilog="Example: `relay worker --name build-1 --parallel 4`")
def worker(
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What lanes are pinned to. Default: your own name.")
    ] = None,
    parallel: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Runs at once. Default: `parallel` in relay.toml.")
    ] = None,
    only_pinned: Annotated[bool, typer.Option("--only-pinned", help="Take only lanes pinned to this worker.")] = False,
) -> None:
    """Run agents and checks for the project's server until stopped."""
    import logging

    from chatops import hosting, logs
    from relay_events.application import limits
    from relay_events.runner.workers.dispatcher import check_settings

    logs.configure(logging.INFO)
    with logs.reporting_errors():
        session.check_outside_lane()
        relay = session.relay()
        if not relay.settings().workers.enabled:
            raise Refused("workers_off", "Workers are switched off. Set enabled = true under [workers] in relay.toml.")
        with hosting.starting():
            check_settings(relay.journal, relay.settings, relay.machine)
        name = session.whoami()[0] if name is None else limits.checked(name, "worker's name", NAME_CHARACTERS)
        relay.follower.catch_up()
        session.check_may_steer()
        hand = relay.worker(name, parallel or relay.settings().parallel, only_pinned=only_pinned)
        with hosting.stopping_on_signals() as stop:
            hand.work(stop)
