"""What makes a command start sooner. It changes the whole interpreter, so only the `relay` program calls it."""

import atexit
import gc
import importlib
import sys
from types import ModuleType

_PLUGIN_LOADER = "pydantic.plugin._loader"


def hasten() -> None:
    # Most objects are modules and models that never die. Searching them for garbage costs a sixth of a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    sys.modules.setdefault(_PLUGIN_LOADER, _NoPlugins(_PLUGIN_LOADER))


class _NoPlugins(ModuleType):
    """A pydantic plugin would see every text before it is masked, and looking for them costs an eighth of a command.

    PYDANTIC_DISABLE_PLUGINS saves little of that, and would reach the project's own tests.
    """

    @staticmethod
    def get_plugins() -> tuple[()]:
        return ()

    def __getattr__(self, name: str) -> object:
        """A later pydantic that wants more of its loader gets the real one."""
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(_PLUGIN_LOADER) is self:
            del sys.modules[_PLUGIN_LOADER]
        return getattr(importlib.import_module(_PLUGIN_LOADER), name)
