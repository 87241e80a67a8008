"""Says which settings a push to the base may change on a machine where nobody has pulled."""

from typing import Any, get_args

from relay_events.policy.base_settings import edited_table, flattened
from relay_events.settings import SANDBOXES, Agents, Role, Settings

_PLAIN = ("undo_seconds", "auto_plan", "auto_build")
_TABLES = ("limits", "tickets", "slack", "workers")


def as_pulled(own: Settings, start: Settings, base: Settings) -> Settings:
    """Take up what is the team's and no guard. What the checkout has changed since `start` stays."""
    plain = {key: getattr(base, key) for key in _PLAIN if getattr(own, key) == getattr(start, key)}
    tables = {key: edited_table(*(getattr(each, key) for each in (own, start, base))) for key in _TABLES}
    servers = {
        name: (base if own.mcp.get(name) == start.mcp.get(name) else own).mcp.get(name)
        for name in {**own.mcp, **base.mcp}
    }
    mcp = {name: server for name, server in servers.items() if server}
    return own.changed(**plain, **tables, mcp=mcp, agents=_with_models(own.agents, start.agents, base.agents))


def _with_models(own: Agents, start: Agents, base: Agents) -> Agents:
    """Let each role's model follow the base, where this machine runs the program that the base names."""
    roles: list[Role] = [role for role in get_args(Role) if role != "second" or own.second]
    agents = {role: own.for_role(role) for role in roles}
    for role, mine in agents.items():
        before, theirs = start.for_role(role), base.for_role(role)
        if mine.use == theirs.use and mine.model == before.model != theirs.model:
            agents[role] = mine.model_copy(update={"model": theirs.model})
    if all(agent == own.for_role(role) for role, agent in agents.items()):
        return own
    return Agents.model_validate({role: dict(agent) for role, agent in agents.items()})


def with_machines_own(joined: Settings, own: Settings) -> Settings:
    """Keep a push from opening this machine up: its sandbox, its files, and where its code and tokens go."""
    read, write = (
        tuple(path for path in getattr(joined.access, key) if path in getattr(own.access, key))
        for key in ("read", "write")
    )
    return joined.changed(
        sandbox=max(joined.sandbox, own.sandbox, key=SANDBOXES.index),
        access=joined.access.model_copy(update={"read": read, "write": write}),
        container=own.container.model_copy(update={"image": joined.container.image}),
        land=joined.land.model_copy(update={"remote": own.land.remote, "api_url": own.land.api_url}),
        checks=joined.checks.model_copy(update={"parallel": own.checks.parallel, "browser": own.checks.browser}),
    )


def waiting_for_a_pull(own: Settings, start: Settings, base: Settings, in_force: Settings) -> list[str]:
    """List the keys that the base has changed, that the checkout has not, and that are not in force."""
    mine, before, theirs, now = (_comparable(each) for each in (own, start, base, in_force))
    return [
        key
        for key, value in theirs.items()
        if value not in (before.get(key), now.get(key)) and mine.get(key) == before.get(key) == now.get(key)
    ]


def _comparable(settings: Settings) -> dict[str, Any]:
    agents = {role: settings.agents.for_role(role).model_dump(exclude={"env"}) for role in get_args(Role)[:-1]}
    return dict(flattened({**settings.for_the_log(), "agents": agents}))
