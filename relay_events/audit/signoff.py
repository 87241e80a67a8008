"""Signing off a release, from any face."""

from relay_events.aggregates.base import Actor
from relay_events.application import auditing
from relay_events.application.core import Application
from relay_events.audit import story
from relay_events.audit.release import release
from relay_events.git.repo import Repo
from relay_events.projections.shapes import Json


def sign_off(app: Application, repo: Repo, actor: Actor, commits: str, meaning: str) -> Json:
    """`commits` is a range such as `v1..v2`. Returns the sign-off, whose `statement` is the hash that was signed."""
    app.follower.catch_up()
    it = release(repo, app.views, app.journal.log_id(), commits)
    signed = app.do(actor, auditing.sign, it.name, it.old, it.new, it.commits, it.lanes, meaning)
    return {**story.signoff(next(app.views.events(stream=f"signoff:{signed.signoff}"))), "lanes": it.lanes}
