"""The port that a log sits on: append at an expected place, read from one, wait for more."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from relay_events.errors import RelayError
from relay_events.log.commit import Commit


class Store(Protocol):
    def append(self, commits: Sequence[Commit]) -> bool:
        """Store each at its `seq`, which must be the next free one. False if another writer was first."""

    def read(self, after: int) -> Iterator[bytes]:
        """What is stored after commit `after`, unchecked, up to the end as it was when asked."""

    def watch(self, changed: Callable[[], object]) -> None:
        """From now until it is closed, call `changed` when more may have been stored. That must not block."""

    def close(self) -> None: ...


def diverged(cause: str) -> RelayError:
    return RelayError(
        "log_diverged",
        f"The log on NATS cannot be trusted: {cause}. Relay has stopped, and has kept this machine's mirror. "
        'Check that `store` names the right server, then see "Recovery" in docs/log.md.',
    )
