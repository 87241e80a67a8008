"""Works out which image runs get, from the settings or else from the base's devcontainer.json."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from relay_events.git.repo import Repo
from relay_events.sandbox.container import devcontainer
from relay_events.sandbox.container.devcontainer import Recipe
from relay_events.settings import ContainerTable, Settings

_read = lru_cache(maxsize=16)(devcontainer.read)


@dataclass(frozen=True)
class Plan:
    """What the containers of a project are made from. An `offline` build has no network, as runs have only `hosts`."""

    table: ContainerTable
    recipe: Recipe
    project: str = "project"
    offline: bool = False


def plan_of(settings: Settings, repo: Repo, base_tip: Callable[[], str]) -> Plan:
    table = settings.container
    recipe = Recipe(table.image) if table.image else _read(repo, base_tip())
    return Plan(table, recipe, str(settings.project), offline=settings.access.hosts is not None)
