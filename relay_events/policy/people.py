"""Works out who a project's people are: the shared list, the project's own entries, and those let in from chat."""

from collections.abc import Mapping

from owners.directory import unique
from relay_events.settings import Member, Settings, directory_of


def with_shared(settings: Settings, shared: Mapping[str, Member]) -> dict[str, Member]:
    """Narrow the shared list to `team.only`, and lay the project's entries over it.

    An entry with a shared person's name keeps them in. It adds its handles, and replaces the other keys that it sets.
    A viewer stays one.
    """
    everyone, only = directory_of(shared), settings.team.only
    wanted = set(shared) if only is None else {*only, *everyone.holders(only), *settings.people}
    people = {name: member for name, member in shared.items() if name in wanted}
    for name, own in settings.people.items():
        if known := people.get(name):
            changes = {key: getattr(own, key) for key in own.model_fields_set}
            changes["handles"] = unique((*known.handles, *own.handles))
            own = known.model_copy(update=changes | ({"roles": known.roles} if "viewer" in known.roles else {}))
        people[name] = own
    return people


def with_admitted(listed: Mapping[str, Member], admitted: Mapping[str, Member]) -> dict[str, Member]:
    """Add those whom an admin let in. A file that lists the same name, Slack id or address has the last word."""
    directory, ids = directory_of(listed), {member.slack for member in listed.values()} - {None}
    newcomers = {
        name: member
        for name, member in admitted.items()
        if name not in listed and member.slack not in ids and not directory.holders(member.handles)
    }
    return {**listed, **newcomers}
