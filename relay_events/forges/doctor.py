"""Tries what landing by pull request needs, and changes nothing."""

from collections.abc import Iterator
from datetime import UTC, datetime

from relay_events.errors import RelayError
from relay_events.forges.address import connect
from relay_events.git.base import Base
from relay_events.git.program import complaint, operand
from relay_events.git.remotes import NETWORK_SECONDS
from relay_events.git.repo import Repo
from relay_events.settings import Settings

_TRIAL = "relay/doctor"


def examine(repo: Repo, settings: Settings) -> list[tuple[bool, str]]:
    """Whether each part works, with a sentence that says how to mend it. Empty unless lanes land by pull request."""
    if settings.land.via != "pull-request":
        return []
    found: list[tuple[bool, str]] = []
    try:
        found += _findings(repo, settings)  # Those before an error stay.
    except RelayError as error:
        found.append((False, error.message))
    return found


def _findings(repo: Repo, settings: Settings) -> Iterator[tuple[bool, str]]:
    forge, remote = connect(repo, settings.land), settings.land.remote or ""
    about, name = forge.about(), forge.repository
    yield True, f"{forge.name} at {forge.api} accepts the token for {name}."
    if about.archived or not about.has_pull_requests:
        yield False, f"{name} takes no pull requests. Unarchive it, or switch them on in its settings."
    if about.can_push is False:
        yield False, f"The token's account may only read {name}. Give it the right to write."

    tip = Base(repo, settings.base or repo.default_base(remote), remote).tip(fetch=True)
    list(forge.pulls_from(_TRIAL, datetime.now(UTC)))
    forge.checks(tip)
    yield True, "The token can read pull requests and checks."

    words = ("push", "--dry-run", "--force", operand(remote), f"{tip}:refs/heads/{_TRIAL}")
    pushed = repo.git.attempt(*words, timeout=NETWORK_SECONDS)
    if pushed.returncode:
        yield False, f"git cannot push to {remote} ({complaint(pushed)}). Give git a login that may push branches."
    else:
        yield True, f"git can push to {remote}."
