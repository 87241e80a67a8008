"""Joins the checkout's settings to the base's, so that nothing that guards the base is weaker than the base says."""

from collections.abc import Iterator
from typing import Any

from owners.directory import Directory
from relay_events.settings import EditedChecks, Member, Section, Settings

_REVIEWS = ("never", "others", "always")
_TABLES = ("checks", "owners", "land", "ask", "access", "container")


def merge_settings(own: Settings, unedited: Settings, base: Settings) -> Settings:
    """Work out the settings in force.

    What differs between `own` and `unedited` is the person's edit. The rest came with a branch, and gives way.
    """
    tables = {name: edited_table(*(getattr(each, name) for each in (own, unedited, base))) for name in _TABLES}
    plain = {name: getattr(_chosen(name, own, unedited, base), name) for name in ("strict", "specs", "sandbox")}
    edited = own.model_copy(update={**tables, **plain})
    review = max(edited.owners.review, base.owners.review, key=_REVIEWS.index)
    second = own.agents.second or (base.agents.second and base.agents.for_role("second"))
    joined: dict[str, Any] = {
        "strict": edited.strict or base.strict,
        "sandbox": "container" if base.sandbox == "container" else edited.sandbox,
        "specs": _union(base.specs, edited.specs),
        "checks": _checks(edited, base),
        "owners": edited.owners.model_copy(update={"review": review, "dialect": base.owners.dialect}),
        "land": _land(edited, base),
        "people": _people(own, unedited, base),
        "team": base.team,
        "agents": own.agents.model_copy(update={"second": second}),
    }
    return edited.changed(**joined)


def ignored_edits(own: Settings, unedited: Settings, in_force: Settings) -> list[str]:
    """List the keys whose edits the base overrules."""
    mine, before, now = (dict(flattened(each.for_the_log())) for each in (own, unedited, in_force))
    edits = (key for key in {**before, **mine} if mine.get(key) != before.get(key))
    return [
        key
        for key in edits
        if mine.get(key) != now.get(key) and not _only_adds(mine.get(key), before.get(key), now.get(key))
    ]


def _only_adds(mine: Any, before: Any, now: Any) -> bool:
    return all(isinstance(each, list) for each in (mine, before, now)) and set(before) <= set(mine) <= set(now)


def flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Give each value with its dotted key."""
    for key, value in table.items():
        yield from flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _chosen(key: str, own: Section, unedited: Section, base: Section) -> Section:
    return own if getattr(own, key) != getattr(unedited, key) else base


def edited_table(own: Section, unedited: Section, base: Section) -> Section:
    """Take each key from `own` where that is an edit, and else from the base."""
    keys = type(own).model_fields
    return own.model_copy(update={key: getattr(_chosen(key, own, unedited, base), key) for key in keys})


def _checks(edited: Settings, base: Settings) -> EditedChecks:
    """A command can be added or replaced, but not taken away. The gate also runs the base's test, build and lint."""
    ours, theirs = edited.checks, base.checks
    joined: dict[str, Any] = {
        **dict(ours),
        **{name: getattr(ours, name) or getattr(theirs, name) for name in ("build", "lint", "facts", "app")},
        **{name: getattr(theirs, name) or getattr(ours, name) for name in ("heavy", "rubric")},
        **{name: _union(getattr(theirs, name), getattr(ours, name)) for name in ("irreversible", "risky")},
        "network": ours.network and theirs.network,
        "test_agent": "always" if "always" in (ours.test_agent, theirs.test_agent) else "auto",
    }
    return EditedChecks.model_construct(**joined, on_base=theirs)


def _land(edited: Settings, base: Settings) -> Section:
    ours, theirs = edited.land, base.land
    update: dict[str, object] = {"signoff": ours.signoff or theirs.signoff}
    if theirs.via == "pull-request":
        forge = {name: getattr(ours, name) or getattr(theirs, name) for name in ("remote", "api_url", "repository")}
        update["ignore_checks"] = theirs.ignore_checks
        update |= {**forge, "via": theirs.via, "auto_merge": ours.auto_merge and theirs.auto_merge}
    elif ours.via == "pull-request":
        update["remote"] = ours.remote or theirs.remote or "origin"
    return ours.model_copy(update=update)


def _people(own: Settings, unedited: Settings, base: Settings) -> dict[str, Member]:
    """On a team's log only the base says who is who."""
    people = dict(base.people)
    if own.store != "local":
        return people
    for name, member in own.people.items():
        if member != unedited.people.get(name):
            people[name] = _member(member, base.people.get(name), base.directory, strict=base.strict)
    return people


def _member(edited: Member, known: Member | None, directory: Directory, *, strict: bool) -> Member:
    """An edit can give out only the handles, roles and Slack ids that the base gives to nobody."""
    handles = directory.unmapped(edited.handles)
    roles = tuple(role for role in edited.roles if role != "viewer" and not directory.with_role(role))
    slack = None if any(person.slack == edited.slack for person in directory.people) else edited.slack
    if known is None:
        # A newcomer may always be a viewer. To make one of somebody else would take an owner out of reviews.
        kept = tuple(role for role in edited.roles if role == "viewer" or role in roles)
        return edited.model_copy(update={"handles": handles, "roles": kept, "slack": slack})
    if strict:
        # One more address would be one more way to pass for this person.
        return known.model_copy(update={"watches": edited.watches})
    held = {"handles": _union(known.handles, handles), "roles": _union(known.roles, roles)}
    return edited.model_copy(update={**held, "slack": slack or known.slack})


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
