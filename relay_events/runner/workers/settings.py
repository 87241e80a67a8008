"""Gives a worker the runner's settings, from the log, so that its own relay.toml cannot weaken a check."""

import json
from collections.abc import Callable

from relay_events.aggregates.project import Project
from relay_events.errors import Refused
from relay_events.logged_settings import logged_settings
from relay_events.projections.snapshots import Snapshots
from relay_events.settings import SANDBOXES, Settings


class RunnersSettings:
    """Returns a worker's settings in force when called."""

    def __init__(self, snapshots: Snapshots, own: Callable[[], Settings]) -> None:
        self._snapshots, self._own = snapshots, own
        self._merged: tuple[object, Settings] | None = None

    def __call__(self) -> Settings:
        own, project = self._own(), self._snapshots.find(Project, "this")
        if project is None or not project.settings:
            return own
        stamp = (own.digest, project.settings_digest, project.base)
        if self._merged is None or self._merged[0] != stamp:
            self._merged = stamp, merge(project, own)
        return self._merged[1]


def merge(project: Project, own: Settings) -> Settings:
    """Take the runner's settings, but for the store, remote, each `env`, limits, paths and a stricter sandbox."""
    if project.settings_digest == own.digest:
        return own.model_copy(update={"base": project.base})
    told = project.settings
    if "[masked]" in json.dumps([told["checks"], told["agents"], told.get("mcp")]):
        cause = "A command in the server's relay.toml holds a secret, which the log does not pass on to workers."
        raise Refused("settings_masked", f"{cause} Move it to a copied file, or use the very same relay.toml here.")
    runners = logged_settings(told)
    agents, hosts = {}, runners.access.hosts
    for role in ("plan", "build", "test", "review", "second"):
        agent, ours = runners.agents.for_role(role), own.agents.for_role(role)
        # Whether there is a second reviewer is the runner's to say.
        if role != "second" or runners.agents.second:
            agents[role] = agent.model_copy(update={"env": ours.env if ours.use == agent.use else {}})
    own_env = {name: server.env for name, server in own.mcp.items()}
    # A server that runs in containers chooses the image, also by naming none. The engine and limits are this machine's.
    image = (runners if runners.sandbox == "container" else own).container.image
    return runners.model_copy(
        update={
            "store": own.store,
            "base": project.base,
            "sandbox": max(own.sandbox, runners.sandbox, key=SANDBOXES.index),
            "access": own.access.model_copy(update={"hosts": own.access.hosts if hosts is None else hosts}),
            "container": own.container.model_copy(update={"image": image}),
            "agents": runners.agents.model_copy(update={**agents, "default": None}),
            "mcp": {name: each.model_copy(update={"env": own_env.get(name, {})}) for name, each in runners.mcp.items()},
            "checks": runners.checks.model_copy(update={"parallel": own.checks.parallel}),
            "land": runners.land.model_copy(update={"remote": own.land.remote}),
        }
    )
