"""Adding, looking at and steering lanes."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session, spoken
from chatops.cli.arguments import Number
from chatops.cli.render import lanes as render
from chatops.cli.session import As, AsJson
from chatops.phrases import correction_text
from relay_events.errors import Refused

if TYPE_CHECKING:
    from relay_events.aggregates.lane.events import Brought

commands = typer.Typer()


@commands.command(epilog='Examples: `relay add "Retry a failed payment twice" --after 3`, `relay add 128`')
def add(
    prompt: Annotated[
        str | None, typer.Argument(help="What you want, or a ticket's number or address. `-` reads stdin.")
    ] = None,
    audio: spoken.Audio = None,
    code: spoken.HeardCode = None,
    after: Annotated[
        list[str] | None, typer.Option(metavar="N", help="Wait until that lane, such as 3 or api#3, has landed.")
    ] = None,
    backlog: Annotated[bool, typer.Option("--backlog", help="Do nothing until `relay start`.")] = False,
    from_: Annotated[
        str | None, typer.Option("--from", metavar="BRANCH", help="Check and land this branch, in place of a Build.")
    ] = None,
    worker: Annotated[str | None, typer.Option(metavar="NAME", help="Run it only on that worker.")] = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Add a lane. `relay run` or `relay serve` works on it."""
    from chatops.tickets import with_ticket
    from relay_events.application.lanes import commands as lanes
    from relay_events.application.lanes import elsewhere

    if [prompt, audio, code].count(None) != 2:
        raise Refused("usage", 'Give one of a prompt, as in `relay add "Add a flag"`, --audio FILE and --heard CODE.')
    session.check_has_commit()
    actor = session.person()
    brought = _brought(from_) if from_ else None
    heard = spoken.accepted(audio, code, "", as_json) if prompt is None else None
    words, ticket = with_ticket(session.relay(), heard.words if heard else session.text_or_stdin(prompt or ""))
    # A runner on another machine must not look for the commit before it is pushed.
    sync = session.relay().runner.commit_sync if brought else None
    held = sync is not None and sync.remote_of() is not None
    command = partial(
        lanes.add,
        prompt=words,
        after=after or (),
        backlog=backlog or held,
        worker=worker,
        brought=brought,
        ticket=ticket,
    )
    number = spoken.store().accept(heard, actor, command) if heard else session.do(command)
    if sync and held and brought and brought.commit:
        sync.push(number, brought.commit)
        if not backlog and session.relay().settings().auto_plan:
            session.do(lanes.start, number)
    for wait in session.relay().views.waits_elsewhere() if after else ():
        elsewhere.announce(session.relay().siblings, wait.project)
    output.report(as_json, {"lane": number}, f"Added lane {number}.")


def _brought(name: str) -> "Brought":
    """Pin the branch as it is now: this clone's, else the remote's."""
    from relay_events.aggregates.lane.events import Brought
    from relay_events.runner.changes.receiving import start_of

    relay = session.relay()
    tip = relay.repo.resolve(name) or relay.runner.taken_branch.on_remote(name)
    start_of(relay.repo, name, tip, relay.bases.newest_tip(), relay.bases.current.branch)
    return Brought(branch=name, commit=tip)


@commands.command("lanes", epilog="Example: `relay lanes --search payment`")
def list_lanes(
    search: Annotated[str | None, typer.Option(metavar="TEXT", help="Only lanes that hold these words.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the lanes."""
    rows = session.views().lanes(search)
    if as_json:
        output.emit(rows)
    elif rows:
        output.say(*(line for row in rows for line in render.lane_lines(row)))
    else:
        output.say("No lane holds those words." if search else 'No lanes yet. `relay run "your prompt"` starts one.')


@commands.command(epilog="Example: `relay lane 4 --follow`")
def lane(
    number: Number,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the lane has ended.")] = False,
    evidence: Annotated[bool, typer.Option("--evidence", help="Show all raw output.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show its change too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Tell one lane's story. With `--follow --json`, print the lane again whenever it changes."""
    from chatops import story
    from chatops.cli.render.lane_story import story_lines
    from relay_events.aggregates.lane import Lane
    from relay_events.projections.lanes import lane_detail
    from relay_events.projections.snapshots import Snapshots

    views, follower, seen = session.views(), session.relay().follower, 0
    doing = None
    while True:
        head = follower.catch_up(sync=False)
        state = Snapshots(views.database).get(Lane, number)
        entries = list(views.events(lane=number, after=seen))
        did, doing = doing, views.lane(number, activity=True)["activity"]
        if as_json and (entries or doing != did):
            output.emit(lane_detail(state, doing))
        elif entries:
            if not seen:
                blocked = story.blockage(session.relay(), views.lane(number))
                output.say(*render.lane_heading(lane_detail(state, doing), blocked), "", output.paint("Story", "bold"))
            output.say(*story_lines(entries, evidence))
            if diff and not seen:
                patch, _ = story.change_of(session.relay(), state)
                output.say("", output.paint("Diff", "bold"), *render.quoted(patch or "There is none.", 2))
        if doing and doing != did and seen and not as_json:
            output.say(output.paint(output.wrapped(doing, 11, " " * 9 + "▸ "), "dim"))
        if not (follow and state.live):
            return
        seen = entries[-1]["position"] if entries else seen
        follower.wait(head, 1)


@commands.command(epilog="Example: `relay notes`")
def notes(as_json: AsJson = False) -> None:
    """Worth knowing: what never needed a sign-off."""
    found = session.views().notes()
    if as_json:
        output.emit(found)
    else:
        output.say(*map(render.note_line, found) if found else ["Nothing worth knowing yet."])


@commands.command(epilog="Example: `relay start 4`")
def start(number: Number, as_: As = None, as_json: AsJson = False) -> None:
    """Start a lane that is in the backlog or paused."""
    from relay_events.application.lanes import commands as lanes

    session.do(lanes.start, number)
    _steered(number, as_json, "is started")


@commands.command(epilog='Examples: `relay tell 4 "Log each retry too"`, `relay tell 4 --back A1`')
def tell(
    number: Number,
    text: Annotated[str | None, typer.Argument(help="The requirement. `-` reads standard input.")] = None,
    back: Annotated[str | None, typer.Option(metavar="ID", help="Take one back. `relay lane` gives its id.")] = None,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Add a requirement to a lane, or take an added one back."""
    from relay_events.application.lanes import commands as lanes

    if text is not None and back is None:
        added = session.do(lanes.tell, number, session.text_or_stdin(text))
        _steered(number, as_json, f"has the new requirement, as {added}")
    elif back is not None and text is None:
        gone = session.do(lanes.withdraw_requirement, number, back)
        _steered(number, as_json, f"no longer has the requirement “{output.one_line(gone)}”")
    else:
        raise Refused("usage", f'Give either a requirement, as in `relay tell {number} "Log it too"`, or --back A1.')


@commands.command(epilog='Example: `relay correct 4 G1 "Keep them for 90 days"`')
def correct(
    number: Number,
    name: Annotated[str, typer.Argument(metavar="ID", help="The assumption. `relay lane` gives its id.")],
    text: Annotated[str, typer.Argument(help="What is right instead. `-` reads standard input.")],
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Correct what an agent assumed. An unlanded lane gets a requirement; a landed one gets a follow-up lane."""
    from relay_events.application.lanes import commands as lanes

    assumed = session.do(lanes.correct, number, name, session.text_or_stdin(text)).model_dump(mode="json")
    output.report(as_json, {"lane": number, **assumed}, correction_text(number, assumed))


@commands.command(epilog="Example: `relay pause 4`")
def pause(number: Number, as_: As = None, as_json: AsJson = False) -> None:
    """Stop a lane for now. Its work is kept."""
    from relay_events.application.lanes import commands as lanes

    session.do(lanes.pause, number)
    _steered(number, as_json, "is paused")


@commands.command(epilog="Example: `relay retry 4`")
def retry(number: Number, as_: As = None, as_json: AsJson = False) -> None:
    """Let a blocked lane go on, with fresh limits. For one that waits for a review, look its owners up again."""
    from relay_events.application.lanes import commands as lanes

    session.do(lanes.retry, number)
    _steered(number, as_json, "goes on")


@commands.command(epilog="Example: `relay cancel 4`")
def cancel(number: Number, as_: As = None, as_json: AsJson = False) -> None:
    """End a lane without landing it. Its branch is kept."""
    from relay_events.application.lanes import commands as lanes

    session.do(lanes.cancel, number)
    _steered(number, as_json, "is cancelled, and its branch is kept under refs/relay/")


def _steered(number: int, as_json: bool, now: str) -> None:
    row = session.relay().views.lane(number, activity=True)
    still = f" It cannot move yet: {output.one_line(row['reason'], 1000)}"
    stuck = row["state"] in ("blocked", "waiting")
    output.report(as_json, row, f"Lane {number} {now}.{still if stuck else ''}")
