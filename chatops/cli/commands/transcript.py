"""Reading what a lane's agents did."""

from dataclasses import asdict
from typing import Annotated

import typer

from chatops.cli import output, session
from chatops.cli.arguments import Number
from chatops.cli.session import AsJson

commands = typer.Typer()
LOOK_SECONDS = 0.3


@commands.command(epilog="Example: `relay transcript 4 --follow`")
def transcript(
    number: Number,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the lane has ended.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Show briefs and all output too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what each of a lane's runs did, with its time and cost. With `--follow --json`, print each as it ends."""
    from chatops.cli.render.transcript import TranscriptLines
    from chatops.transcripts import agent_runs, ending_of, steps_of

    views, relay = session.views(), session.relay()
    lines, ended = TranscriptLines(full), set[str]()
    while True:
        head = relay.follower.catch_up(sync=False)
        is_last = views.lane(number)["column"] == "done" or not follow
        runs = [run for run in agent_runs(relay, number) if run.run not in ended]
        over = [run for run in runs if run.transcript or is_last]
        ended.update(run.run for run in over)
        if as_json:
            found = [{**asdict(run), "steps": [step._asdict() for step in steps_of(relay, run)]} for run in over]
            for each in found if follow else [found]:
                output.emit(each)
        else:
            for run in runs:
                output.say(*lines.news(run, steps_of(relay, run), over=run in over, ending=ending_of(relay, run)))
            output.say(*[f"No agent has run for lane {number}."] if is_last and not ended else [])
        if is_last:
            return
        relay.follower.wait(head, LOOK_SECONDS)
