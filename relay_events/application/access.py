"""A newcomer asks for access, and an admin grants, declines or revokes it. Nothing else lets anyone in."""

from datetime import timedelta

from owners.directory import VIEWER
from relay_events.aggregates.access import AccessDeclined, AccessGranted, AccessRequested, AccessRevoked, Admitted
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions

AFTER_DECLINING = timedelta(days=1)


def request(unit: Unit, account: str) -> AccessRequested:
    """Ask in the actor's own name. However often they ask, the admins hear of it once."""
    project, directory, name = unit.project, unit.settings.directory, unit.actor.name
    if directory.get(name):
        raise Refused("already_listed", "You have access already.")
    if asked := project.requests.get(account):
        raise Refused("already_asked", f"You have asked already. It waits for {' or '.join(asked.admins)}.")
    if account in project.declined and unit.now - project.declined[account] < AFTER_DECLINING:
        raise Refused("declined", "An admin has declined your request. You can ask again a day after that.")
    if not (admins := directory.with_role("admin")):
        raise Refused("no_admin", "This project has no admin to ask. Ask to be added under [people].")
    unit.emit(project, [asked := AccessRequested(account=account, name=name, admins=admins)])
    return asked


def grant(unit: Unit, account: str, *, viewer: bool = False) -> str:
    """They keep their address as their name, so nobody inherits what was addressed to another's."""
    name = _open_request(unit, account).name
    entry = Admitted(handles=(name,) if "@" in name else (), slack=account, roles=(VIEWER,) if viewer else ())
    directory = unit.settings.directory
    if directory.get(name) or directory.holders(entry.handles) or any(p.slack == account for p in directory.people):
        advice = "That entry has the last word, so change it there, and decline this."
        raise Refused("already_listed", f"[people] has an entry with the address or Slack id of {name}. {advice}")
    unit.emit(unit.project, [AccessGranted(name=name, entry=entry)])
    return name


def decline(unit: Unit, account: str) -> str:
    name = _open_request(unit, account).name
    unit.emit(unit.project, [AccessDeclined(account=account, name=name)])
    return name


def revoke(unit: Unit, name: str) -> None:
    permissions.check_admin(unit.actor, unit.settings, "take access away")
    if name not in unit.project.admitted:
        raise Refused("not_admitted", f"No admin has let {name} in. If [people] lists them, take them out there.")
    unit.emit(unit.project, [AccessRevoked(name=name)])


def _open_request(unit: Unit, account: str) -> AccessRequested:
    permissions.check_admin(unit.actor, unit.settings, "answer a request for access")
    if (asked := unit.project.requests.get(account)) is None:
        raise Refused("not_asked", "That request has been answered already.")
    return asked
