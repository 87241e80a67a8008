"""Loads all of Relay and builds its models and schemas, once, in the process from which each `relay` is forked."""

import gc
import importlib
import pkgutil
from typing import get_args

from pydantic import BaseModel

from relay_events.agents.schema import report_outline
from relay_events.aggregates.catalogue import AGGREGATES
from relay_events.aggregates.terms import AgentStage

PACKAGES = ("relay_events", "chatops.cli", "chatops.slack", "chatops.web")


def _build(model):
    if model.__module__.startswith(PACKAGES):
        model.model_rebuild(raise_errors=False)
    for subclass in model.__subclasses__():
        _build(subclass)


gc.disable()
for package in map(importlib.import_module, PACKAGES):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
_build(BaseModel)
for aggregate in AGGREGATES.values():
    aggregate._adapter()
for stage in get_args(AgentStage):
    report_outline(stage)
gc.freeze()
gc.enable()
