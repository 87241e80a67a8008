"""What must hold after a storm. Each check yields its breaches, and asks someone other than the runner."""

import hashlib
import json
import subprocess
import tempfile
from collections import Counter
from contextlib import suppress

import psutil

from relay_events.projections.catalogue import view_projections
from tests.support.chaos.sorts import sort_of


def breaches(storm):
    return {check.__name__.replace("_", " "): list(check(storm)) for check in CHECKS}


def no_acknowledged_answer_is_lost(storm):
    """People's own notes, against the stream on NATS and the files on the base."""
    events = [event for raw in storm.relay.journal.source() for event in json.loads(raw)["events"]]
    stored = Counter((event["type"], event["stream"]) for event in events)
    yield from (f"{kind} of {stream} is not on the log" for kind, stream in storm.people.acknowledged - stored)
    for lane, label in storm.people.standing.items():
        if (landed := storm.project.landed(f"done/{lane}.txt")) != label:
            yield f"lane {lane} was answered {label} and landed {landed}"


def each_lane_lands_once_or_was_cancelled(storm):
    """Git's trailers and files, against what people did and what Relay says."""
    project = storm.project
    commits = Counter(map(int, project.git("log", "--format=%(trailers:key=Relay-Lane,valueonly)", "main").split()))
    files = project.git("ls-tree", "-r", "--name-only", "main").split()
    for row in project.json("lanes"):
        lane = row["lane"]
        found = (row["state"], commits[lane], f"done/{lane}.txt" in files)
        if found != ("landed", 1, True) and not (found == ("cancelled", 0, False) and lane in storm.people.cancelled):
            yield f"lane {lane} ({sort_of(lane)}) is {row['state']} with {commits[lane]} commits: {row['reason']}"


def nothing_irreversible_lands_unconfirmed(storm):
    """Every commit of the base, against the confirmations that people typed."""
    for path in storm.project.git("log", "-SDROP TABLE", "--format=", "--name-only", "main").split():
        if int(path.removeprefix("db/").removesuffix(".sql")) not in storm.people.confirmed:
            yield f"{path} landed, and nobody confirmed it"


def the_base_was_always_green(storm):
    """The suite, run afresh on every tip in git's reflog."""
    for tip in storm.project.git("reflog", "--format=%H", "main").split():
        with tempfile.TemporaryDirectory() as folder:
            line = 'git -C "$0" archive "$1" | tar -x && sh test.sh'
            if subprocess.run(["sh", "-c", line, storm.project.root, tip], cwd=folder, capture_output=True).returncode:
                yield f"the suite fails at {tip}"


def nothing_is_left_behind(storm):
    """The process table, the disk and git."""
    project = storm.project
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd().startswith(str(project.home)):
                yield f"the process {process.cmdline()}"
    yield from (
        f"the folder {path}"
        for path in project.home.glob("*/worktrees/*")
        if not path.match("spare-*") and not path.match("bench-*")
    )
    yield from (f"the worktree {line}" for line in project.git("worktree", "list").splitlines()[1:])
    refs = project.git("for-each-ref", "refs/relay/clashes", "refs/relay/landing", "refs/heads/relay/*--*")
    yield from (f"the ref {line}" for line in refs.splitlines())
    yield from (f"the lock {path}" for path in (project.root / ".git").glob("*.lock"))
    yield from (f"in the checkout: {line}" for line in project.git("status", "--porcelain").splitlines())


def the_log_verifies(storm):
    """The chain hashed here from the stream's bytes, then Relay's own audit of evidence and anchors."""
    before = "0" * 64
    for raw in storm.relay.journal.source():
        if (commit := json.loads(raw))["prev"] != before:
            yield f"commit {commit['seq']} does not follow the one before"
        before = hashlib.sha256(raw).hexdigest()
    if (audit := storm.project.relay("audit", "verify", code=None)).code:
        yield audit.out + audit.err


def rebuilt_projections_equal_the_live_ones(storm):
    def tables():
        names = ["tracking", *(table for each in view_projections() for table in each.tables)]
        return {table: Counter(storm.relay.views.database.rows(f"SELECT * FROM {table}")) for table in names}

    storm.relay.follower.catch_up()
    live = tables()
    storm.project.relay("audit", "rebuild")
    yield from (f"the table {table} differs" for table, rows in tables().items() if rows != live[table])


def no_server_fails_by_itself(storm):
    yield from storm.surprises


CHECKS = (
    no_acknowledged_answer_is_lost,
    each_lane_lands_once_or_was_cancelled,
    nothing_irreversible_lands_unconfirmed,
    the_base_was_always_green,
    nothing_is_left_behind,
    the_log_verifies,
    rebuilt_projections_equal_the_live_ones,
    no_server_fails_by_itself,
)
