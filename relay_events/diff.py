"""A change to one file, as git hands it to the checks, and what it adds."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class FileChange:
    """Both whole versions of a file. `before` is None for a new file, `after` for a deleted one."""

    path: str
    before: bytes | None
    after: bytes | None
    renamed_from: str | None = None
    mode_changed: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        """Every path that the change touches: a rename touches two."""
        return (self.path, self.renamed_from) if self.renamed_from else (self.path,)


def beyond(now: Sequence[T], earlier: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    """The items that are new. Each earlier one accounts for one item with its key, and is read only if there is any."""
    known, new = Counter(map(key, earlier if now else ())), []
    for item in now:
        known[key(item)] -= 1
        if known[key(item)] < 0:
            new.append(item)
    return new
