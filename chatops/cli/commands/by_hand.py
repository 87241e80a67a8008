"""Taking a lane over, giving it back, and backing a landed one out."""

import shlex
import time
from typing import TYPE_CHECKING, Annotated

import typer

from chatops.cli import output, session
from chatops.cli.arguments import Number
from chatops.cli.session import As, AsJson
from relay_events.errors import Refused, RelayError

if TYPE_CHECKING:
    from relay_events.aggregates.lane import Lane

commands = typer.Typer()
PATIENCE_SECONDS = 120


@commands.command(epilog="Example: `relay take 4`")
def take(number: Number, as_: As = None, as_json: AsJson = False) -> None:
    """Stop a lane's agents, and get its branch to work on by hand. `relay give` gives it back."""
    from relay_events.application.lanes import by_hand
    from relay_events.runner.stages.continuity import by_hand as conversation_of

    checkout = session.relay().checkout  # With no clone of its project, the lane is not taken.
    session.do(by_hand.take, number)
    relay, taken = session.relay(), _handed_out(number).waits.taken
    assert taken is not None and taken.head is not None
    steps = [f"git switch {shlex.quote(taken.branch)}", *_catching_up(taken.branch, taken.head)]
    conversation = conversation_of(relay.machine, relay.settings(), number)
    lines = [f"Lane {number} is yours, and its agents have stopped.", *(f"  {step}" for step in steps)]
    lines[1:1] = [f"  cd {shlex.quote(str(checkout))}"] if output.project else []
    if taken.remote:
        lines.append(f"The branch is on {taken.remote} too. In another clone, get it so, and push your commits to it:")
        lines.append(f"  git fetch {shlex.quote(taken.remote)} && {steps[0]}")
    if conversation:
        lines += ["To go on in a copy of the builder's conversation there:", f"  {conversation}"]
    lines.append(f"Commit your work, and `relay give {number}` sends it to Test.")
    given = {"branch": taken.branch, "head": taken.head, "remote": taken.remote, "conversation": conversation}
    output.report(as_json, {**relay.views.lane(number), **given}, "\n".join(lines))


def _handed_out(number: int) -> "Lane":
    """Wait until the runner has readied the branch, or do that here if there is none."""
    from relay_events.aggregates.lane import Lane
    from relay_events.projections.views import Task
    from relay_events.runner.job import Job
    from relay_events.runner.leader import has_runner

    relay, deadline = session.relay(), time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        head = relay.follower.catch_up()
        lane = relay.app.snapshots.get(Lane, number)
        if lane.waits.blocked or not (lane.live and lane.waits.taken):
            raise RelayError(
                "not_handed_out", f"Lane {number} was not handed out. {relay.views.lane(number)['reason']}"
            )
        if lane.waits.taken.head:
            return lane
        if has_runner(relay.app.snapshots, relay.journal, relay.machine, relay.writer):
            relay.follower.wait(head, 1)
        else:
            relay.runner.hand_out(Job(Task(lane.stream, "hand_out", "")))
    cause = f"Lane {number} is yours, but the Relay that runs the project has not readied its branch."
    raise RelayError("not_handed_out", f"{cause} See that it is running, then run `relay take {number}` again.")


def _catching_up(name: str, head: str) -> list[str]:
    """Bring this clone's branch to the lane's head. Returns the command for it, where that is the person's to run."""
    from relay_events.git.branch import Branch

    relay = session.relay()
    branches, repo = relay.runner.taken_branch, relay.repo
    if not repo.resolve(head):
        branches.on_remote(name)
    tip, branch = branches.here(name), Branch(repo, name)
    if tip and repo.is_ancestor(head, tip):
        return []
    if branch.is_checked_out() or (tip and not repo.is_ancestor(tip, head)):
        return [f"git merge {head[:12]}"]
    repo.swap_refs({branch.ref: head}, {branch.ref: tip})
    return []


@commands.command(epilog="Example: `relay give 4`")
def give(number: Number, as_: As = None, as_json: AsJson = False) -> None:
    """Give a taken lane back. What you committed on its branch goes to Test, under your name."""
    from relay_events.aggregates.lane import Lane
    from relay_events.application.lanes import by_hand
    from relay_events.git.branch import Branch

    relay, commit = session.relay(), None
    session.person()  # Before anything is pushed.
    session.views().lane(number)
    if taken := relay.app.snapshots.get(Lane, number).waits.taken:
        if left := Branch(relay.repo, taken.branch).uncommitted():
            cause = f"{taken.branch} has changes that are not committed: {', '.join(left[:5])}."
            raise Refused("uncommitted", f"{cause} Commit or stash them, then give the lane back.")
        if (commit := relay.runner.taken_branch.here(taken.branch)) and commit != taken.head:
            _check_holds_pushed(taken.branch, commit, taken.head)
            relay.runner.commit_sync.push(number, commit)
    session.do(by_hand.give, number, commit)
    lane, row = relay.app.snapshots.get(Lane, number), session.views().lane(number)
    onward = "any new commits go to Test"
    if lane.waits.questions or lane.inputs.answered_late:
        onward = "a builder applies the answers on top of any new commits"
    waits = f"{row['reason']} Then" if row["waits_for"] in ("decision", "lanes") else "Next,"
    sentence = f"Lane {number} is Relay's again. {waits} {onward}, with `relay run` or `relay serve`."
    output.report(as_json, row, sentence)


def _check_holds_pushed(name: str, commit: str, handed_out: str | None) -> None:
    """Refuse to give one of two branches that have each gone their own way."""
    relay = session.relay()
    pushed, holds = relay.runner.taken_branch.on_remote(name), relay.repo.is_ancestor
    if pushed and pushed != handed_out and not (holds(pushed, commit) or holds(commit, pushed)):
        cause = f"The remote's {name} has commits that yours lacks, and yours has others."
        raise Refused("diverged", f"{cause} Pull them, or push yours by force, then give the lane back.")


@commands.command(epilog='Example: `relay revert 4 --reason "It charges twice"`')
def revert(
    number: Number,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes in the commit, and to those who are told.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what a revert would mean.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="At a terminal, do not ask before going on.")] = False,
    as_: As = None,
    as_json: AsJson = False,
) -> None:
    """Back a landed lane out, by a lane that reverts it. It says first what built on it, and what stays."""
    from chatops.reverting import preview_revert
    from relay_events.application.lanes import reverts

    session.views().lane(number)
    impact, warnings = preview_revert(session.relay(), number)
    if not as_json:
        output.say(*(output.wrapped(line, 2, "- ") for line in warnings))
        if any(impact) and session.at_terminal() and not (yes or dry_run):
            typer.confirm(f"Revert lane {number} all the same?", abort=True)
    added = None if dry_run else session.do(reverts.revert, number, reason)
    told = {**impact._asdict(), "built_on": [each._asdict() for each in impact.built_on]}
    sentence = f"Added lane {added}, which reverts lane {number}." if added else "Nothing was added."
    output.report(as_json, {"lane": added, "reverts": number, **told}, sentence)
