"""What must hold of each project after a run. Each check yields its breaches, and does not ask the runner."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from contextlib import suppress
from unittest.mock import patch

import psutil

from relay_events.projections.catalogue import view_projections
from tests.support import repos
from tests.support.chaos import people, sorts
from tests.support.nats import published


def breaches(run):
    """`run` has `shops`, the `homes` in which Relay kept state, the `clones` that it ran in, and `surprises`."""
    found = {check: [f"{shop.name}: {each}" for shop in run.shops for each in check(shop, run)] for check in CHECKS}
    found |= {nothing_is_left_behind: list(nothing_is_left_behind(run))}
    return {check.__name__.replace("_", " "): each for check, each in found.items()} | {
        "no process fails by itself": run.surprises
    }


def no_acknowledged_answer_is_lost(shop, _):
    """People's own notes, against the stream on NATS, the files on the base, and what builders were given."""
    stored = Counter((event["type"], event["stream"]) for event in shop.stored())
    yield from (f"{kind} of {stream} is not on the log" for kind, stream in shop.people.acknowledged - stored)
    for key, (card, label) in shop.people.standing.items():
        lines = shop.landed(f"done/{card['lanes'][0]}.txt").splitlines()
        if (landed := [option["label"] for option in card["options"] if option["label"] in lines]) != [label]:
            yield f"{key} was answered {label}, and {landed} landed"
    for lane in shop.people.told:
        if people.REQUIREMENT not in str(shop.project.requests("build", lane)[-1]["added"]):
            yield f"the last builder of lane {lane} was not given what a person added"


def no_answer_reaches_the_wrong_project(shop, run):
    """All projects have a lane 1 and a D1. People's notes and the options say which project they were meant for."""
    others = re.compile("|".join(rf"for {other.name}\b" for other in run.shops if other is not shop) or "$^")
    events = shop.stored()
    answered = Counter(event["stream"].partition(":")[2] for event in events if event["type"] == "decision.answered")
    yield from (f"{key} has an answer that nobody gave it" for key in answered - shop.people.tried)
    places = {
        "the log": events,
        "an agent's request": shop.project.requests(),
        "the base": shop.git("log", "-p", "main"),
    }
    yield from (
        f"{place} has words {found[0]}" for place, held in places.items() if (found := others.search(str(held)))
    )


def each_lane_lands_once_or_was_cancelled(shop, _):
    """Git's trailers and files, against what people did and what Relay says."""
    commits = Counter(map(int, shop.git("log", "--format=%(trailers:key=Relay-Lane,valueonly)", "main").split()))
    files = shop.git("ls-tree", "-r", "--name-only", "main").split()
    rows = {row["lane"]: row for row in shop.project.json("lanes")}
    for lane, sort in shop.sorts.items():
        found = (rows[lane]["state"], commits[lane], f"done/{lane}.txt" in files)
        if found != ("landed", 1, True) and not (found == ("cancelled", 0, False) and lane in shop.people.cancelled):
            yield f"lane {lane} ({sort}) is {found[0]} with {commits[lane]} commits: {rows[lane]['reason']}"


def nothing_irreversible_lands_unconfirmed(shop, _):
    """Every commit of the base, against the confirmations that people typed."""
    for path in shop.git("log", "-SDROP TABLE", "--format=", "--name-only", "main").split():
        if int(path.removeprefix("db/").removesuffix(".sql")) not in shop.people.confirmed:
            yield f"{path} landed, and nobody confirmed it"


def work_by_hand_lands_under_its_name(shop, _):
    shop.project.git("fetch", "-q", shop.base, "main")
    for lane in shop.people.by_hand:
        why = shop.project.relay("why", f"hand/{lane}.txt:1", "--rev", "FETCH_HEAD", "--json", code=None)
        if why.code or (json.loads(why.out)["origin"], json.loads(why.out)["lane"]) != ("person", lane):
            yield f"of the person's line in lane {lane}, `why` says {why.out}"


def agents_resume_only_their_own_conversations(shop, _):
    """What each agent was given, against the conversations that they had named."""
    for request in shop.project.requests():
        if resume := request["resume"]:
            lane, stage = request["lane"]["number"], request["stage"]
            if resume["session"] != sorts.session(shop.name, lane, stage):
                yield f"{stage} of lane {lane} went on in {resume['session']}"
            for text in (*(answer["text"] for answer in request["answers"]), *request["added"]):
                if stage == "build" and text not in resume["instructions"]:
                    yield f"the builder of lane {lane} went on without being told {text}"


def a_fresh_clone_is_green_at_every_tip(shop, _):
    """The suite, on every tip in git's reflog."""
    with tempfile.TemporaryDirectory() as folder:
        repos.git(folder, "clone", "-q", "--bare", "--no-local", "--single-branch", "-b", "main", shop.base, "all")
        for number, tip in enumerate(shop.git("reflog", "--format=%H", "main").split()):
            line = 'git clone -qn all "$0" && cd "$0" && git checkout -q "$1" && sh test.sh'
            if subprocess.run(["sh", "-c", line, str(number), tip], cwd=folder, capture_output=True).returncode:
                yield f"the suite fails at {tip}"


def the_log_verifies_and_is_signed(shop, run):
    """The chain hashed here from the stream's bytes; then Relay's audit, trusting only the servers' own keys."""
    before = "0" * 64
    for raw in shop.relay.journal.source():
        if (commit := json.loads(raw))["prev"] != before:
            yield f"commit {commit['seq']} does not follow the one before"
        before = hashlib.sha256(raw).hexdigest()
    shop.project.git("fetch", "-q", "--all")
    trust = []
    for home in filter(lambda home: (home / "signing.key").exists(), run.homes):
        with patch.dict(os.environ, RELAY_HOME=str(home)):
            trust += ["--trust", shop.project.relay("audit", "key").out.strip()]
    audit = shop.project.relay("audit", "verify", "--json", *trust, code=None)
    if audit.code:
        yield audit.out + audit.err
    elif (signed := json.loads(audit.out)["signed_to"]) != (last := shop.stored()[-1]["position"]):
        yield f"the log is signed up to {signed} of {last}"


def the_public_events_are_the_logs(shop, run):
    """What an ordinary consumer reads, against the stream's bytes."""
    wanted = [(e["position"], f"relay.{shop.name}.events.{e['type']}", e) for e in shop.stored()]
    if (found := published(run.subscriber, shop.name)) != wanted:
        first = next((a[0] for a, b in zip(wanted, found, strict=False) if a != b), "the end")
        yield f"{len(found)} events are published and {len(wanted)} stored; they differ at {first}"


def rebuilt_projections_equal_the_live_ones(shop, _):
    def tables():
        names = ["tracking", *(table for each in view_projections() for table in each.tables)]
        return {table: Counter(shop.relay.views.database.rows(f"SELECT * FROM {table}")) for table in names}

    shop.relay.follower.catch_up()
    live = tables()
    shop.project.relay("audit", "rebuild")
    yield from (f"the table {table} differs" for table, rows in tables().items() if rows != live[table])


def nothing_is_left_behind(run):
    """The process table, the disk and git."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "RELAY_LANE" in process.environ() and any(
                str(home) in " ".join([process.cwd(), *process.environ().values()]) for home in run.homes
            ):
                yield f"the process {process.cmdline()}"
    for path in (path for home in run.homes for kind in ("worktrees", "conversations") for path in _kept(home, kind)):
        if not path.match("spare-*") and not path.match("bench-*"):
            yield f"the folder {path}"
    for clone in run.clones:
        yield from (f"the worktree {line}" for line in repos.git(clone, "worktree", "list").splitlines()[1:])
        refs = repos.git(clone, "for-each-ref", "refs/relay/clashes", "refs/relay/landing", "refs/heads/relay/*--*")
        yield from (f"the ref {line} in {clone}" for line in refs.splitlines())
        yield from (f"the lock {path}" for path in (clone / ".git").glob("*.lock"))
        yield from (f"in {clone}: {line}" for line in repos.git(clone, "status", "--porcelain").splitlines())


def _kept(home, kind):
    return [*home.glob(f"*/{kind}/*"), *home.glob(f"*/worker-*/{kind}/*")]


CHECKS = (
    no_acknowledged_answer_is_lost,
    no_answer_reaches_the_wrong_project,
    each_lane_lands_once_or_was_cancelled,
    nothing_irreversible_lands_unconfirmed,
    work_by_hand_lands_under_its_name,
    agents_resume_only_their_own_conversations,
    a_fresh_clone_is_green_at_every_tip,
    the_log_verifies_and_is_signed,
    the_public_events_are_the_logs,
    rebuilt_projections_equal_the_live_ones,
)
