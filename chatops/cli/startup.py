"""Sets the interpreter up for a command. It changes the whole process, so only the `relay` program calls it."""

import atexit
import gc

from relay_events import pydantic_plugins


def prepare() -> None:
    # Most objects are modules and models that never die. Searching them for garbage costs a sixth of a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    pydantic_plugins.disable()
