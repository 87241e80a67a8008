"""Signing off a release, from any face: first the range is worked out and shown, then exactly that is signed."""

import re
from functools import partial

from relay_events.aggregates.base import Actor
from relay_events.application import auditing
from relay_events.application.unit_of_work import Application
from relay_events.audit import story
from relay_events.audit.release import Release, release
from relay_events.git import lineage
from relay_events.git.base import Base
from relay_events.projections.shapes import Json

MOST_LISTED = 20
_REMOTE_TAGS = "refs/relay/remote-tags"


def range_to_sign(app: Application, base: Base, commits: str, *, head_is_base: bool) -> Release:
    """Work out a range such as `v1..v2`, with the base and the tags as the remote has them now."""
    app.follower.catch_up()
    names = [base.branch, f"{base.remote}/{base.branch}"] if base.remote else [base.branch]
    names += ["HEAD", "@"] if head_is_base else []
    tips = dict.fromkeys(names, base.tip(fetch=True))
    if base.remote:
        base.repo.remotes.fetch(base.remote, f"+refs/tags/*:{_REMOTE_TAGS}/*")
    return release(base.repo, app.views, app.journal.log_id(), commits, partial(_locate, base, tips))


def describe(base: Base, it: Release) -> list[str]:
    """A sentence on the range, then its newest commits."""
    size = f"{len(it.commits)} commit{'s' * (len(it.commits) != 1)}"
    start = f"after {it.old[:10]}" if it.old else "from the first"
    lanes = f"Lanes: {', '.join(map(str, it.lanes)) or 'none'}. Commits that no lane landed: {len(it.outside)}."
    later = len(lineage.between(base.repo.git, it.new, base.tip()))
    behind = f" Later commits on {base.branch}, which this leaves out: {later}." if later else ""
    newest = lineage.read(base.repo.git, it.commits[::-1][:MOST_LISTED])
    return [
        f"{it.name} is {size}, {start} up to {it.new[:10]}. {lanes}{behind}",
        *(f"{commit.id[:10]} {''.join(commit.message.splitlines()[:1])}" for commit in newest),
        *([f"and {len(it.commits) - MOST_LISTED} earlier"] if it.commits[MOST_LISTED:] else []),
    ]


def sign_off(app: Application, actor: Actor, it: Release, meaning: str) -> Json:
    """Record the sign-off and return it. Its `statement` is the hash that was signed."""
    signed = app.do(actor, auditing.sign, it.name, it.old, it.new, it.commits, it.lanes, meaning)
    return {**story.signoff(next(app.views.events(stream=f"signoff:{signed.signoff}"))), "lanes": it.lanes}


def _locate(base: Base, tips: dict[str, str], rev: str) -> str:
    name = re.split(r"[~^]", rev)[0]
    tag = base.repo.resolve(f"{_REMOTE_TAGS}/{name}") if base.remote else None
    return (tips.get(name) or tag or name) + rev.removeprefix(name)
