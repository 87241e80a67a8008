"""Says what Relay asks of a forge."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar, Protocol

from relay_events.forges.rest import Rest
from relay_events.forges.terms import CheckResult, Pull, PullReview, Repository, ReviewComment


class Forge(Protocol):
    """Reads and changes one repository's pull requests. A self-hosted one has its API at `api_path`."""

    name: ClassVar[str]
    api_path: ClassVar[str]
    api: str
    repository: str

    def __init__(self, rest: Rest, repository: str) -> None: ...
    def about(self) -> Repository: ...
    def pull(self, number: int) -> Pull: ...
    def open(self, branch: str, base: str, title: str, body: str) -> Pull: ...
    def describe(self, number: int, body: str) -> None: ...
    def close(self, number: int) -> None: ...
    def comments(self, number: int, review: PullReview) -> list[ReviewComment]: ...

    def reviews(self, number: int) -> list[PullReview]:
        """List the standing verdict of each person who has a say in the repository."""

    def checks(self, commit: str) -> list[CheckResult]:
        """List the latest result of each check."""

    def details(self, check: CheckResult) -> str:
        """Return all that the forge can tell of a check, with what matters most at the end."""

    def pulls_from(self, branch: str, since: datetime) -> Iterable[Pull]:
        """List at least those opened since then from this repository's branch, whether open or not."""

    def merge(self, number: int, head: str, message: str) -> None:
        """Merge if the head is still that commit, within the branch's protection. `message` is for a squash."""
