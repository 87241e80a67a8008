"""Copies for folds: a mapping without some keys, and a quicker `dataclasses.replace`.

The standard one runs `__init__` for each copy, which makes a rebuild of the views a fifth slower. This one skips it,
so it suits only a dataclass without slots or `__post_init__`. mypy sees the standard one, and checks each call as such.
"""

from collections.abc import Container
from typing import TYPE_CHECKING, Any, TypeVar

__all__ = ["replace", "without"]

K = TypeVar("K")
V = TypeVar("V")

if TYPE_CHECKING:
    from dataclasses import replace
else:

    def replace(original: Any, /, **changes: Any) -> Any:
        copy = object.__new__(type(original))
        object.__setattr__(copy, "__dict__", original.__dict__ | changes)
        return copy


def without(mapping: dict[K, V], keys: Container[K]) -> dict[K, V]:
    return {key: value for key, value in mapping.items() if key not in keys}
