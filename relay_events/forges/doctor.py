"""Tries what pull requests and tickets need, and changes nothing."""

from collections.abc import Iterator
from datetime import UTC, datetime

from relay_events.errors import RelayError
from relay_events.forges.address import connect
from relay_events.forges.forge import Forge
from relay_events.forges.tickets import with_remote
from relay_events.git.base import Base
from relay_events.git.program import complaint, operand
from relay_events.git.remotes import NETWORK_SECONDS
from relay_events.git.repo import Repo
from relay_events.settings import Settings

_TRIAL = "relay/doctor"


def examine(repo: Repo, settings: Settings) -> list[tuple[bool, str]]:
    """Whether each part works, with a sentence that says how to mend it. Empty if the forge is not in use."""
    if settings.land.via != "pull-request" and not settings.tickets.label:
        return []
    found: list[tuple[bool, str]] = []
    try:
        found += _findings(repo, settings)  # Those before an error stay.
    except RelayError as error:
        found.append((False, error.message))
    return found


def _findings(repo: Repo, settings: Settings) -> Iterator[tuple[bool, str]]:
    forge = connect(repo, with_remote(settings.land))
    about, name = forge.about(), forge.repository
    yield True, f"{forge.name} at {forge.api} accepts the token for {name}."
    if label := settings.tickets.label:
        yield True, f"Open issues with the label {label}: {len(forge.labelled(label))}."
    if settings.land.via != "pull-request":
        return
    if about.archived or not about.has_pull_requests:
        yield False, f"{name} takes no pull requests. Unarchive it, or switch them on in its settings."
    if about.can_push is False:
        yield False, f"The token's account may only read {name}. Give it the right to write."
    yield from _for_pull_requests(forge, repo, settings)


def _for_pull_requests(forge: Forge, repo: Repo, settings: Settings) -> Iterator[tuple[bool, str]]:
    remote = settings.land.remote or ""
    base = Base(repo, settings.base or repo.default_base(remote), remote)
    tip = base.tip(fetch=True)
    if (login := forge.account()) and settings.directory.holders([f"@{login}"]):
        yield True, f"The token is {login}'s own, who cannot review what it opens. Give Relay an account or an app."
    list(forge.pulls_from(_TRIAL, datetime.now(UTC)))
    forge.checks(tip)
    yield True, "The token can read pull requests and checks."
    protection = forge.protection(base.branch)
    if protection.required:
        yield True, f"{base.branch} requires {', '.join(protection.required)}. No other check sends a lane back."
    if protection.has_queue:
        yield True, f"{base.branch} has a merge queue, which land.auto_merge joins."

    words = ("push", "--dry-run", "--force", operand(remote), f"{tip}:refs/heads/{_TRIAL}")
    pushed = repo.git.attempt(*words, timeout=NETWORK_SECONDS)
    if pushed.returncode:
        yield False, f"git cannot push to {remote} ({complaint(pushed)}). Give git a login that may push branches."
    else:
        yield True, f"git can push to {remote}."
