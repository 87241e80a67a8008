"""Loads all of Relay and builds its models, once, in the process from which `forking.py` forks each `relay`."""

import gc
import importlib
import pkgutil

from pydantic import BaseModel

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
gc.freeze()
gc.enable()
