"""Says what Relay asks of a forge."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import ClassVar, Literal, Protocol

from relay_events.forges.rest import Rest
from relay_events.forges.terms import (
    Account,
    CheckResult,
    Issue,
    IssueEvent,
    Protection,
    Pull,
    PullReview,
    Remark,
    Repository,
)


class Forge(Protocol):
    """Reads and changes one repository's pull requests and issues. A self-hosted one has its API at `api_path`."""

    name: ClassVar[str]
    api_path: ClassVar[str]
    api: str
    repository: str

    def __init__(self, rest: Rest, repository: str) -> None: ...
    def about(self) -> Repository: ...
    def protection(self, branch: str) -> Protection: ...

    def account(self) -> str | None:
        """Name the token's account, if the token may ask. An app's may not."""

    def has_say(self, account: Account | None) -> bool:
        """Whether this is a person of the project, who may steer its lanes."""

    def teams(self) -> list[str]:
        """List the teams that may write to the repository, as `organisation/team`."""

    def members(self, team: str) -> list[Account] | None:
        """List the people of `organisation/team`, or return None if the token sees no such team."""

    def addresses(self, login: str) -> list[str] | None:
        """List the e-mail addresses that the forge vouches for, or return None if no person has this login."""

    def pull(self, number: int) -> Pull: ...
    def open(self, branch: str, base: str, title: str, body: str) -> Pull: ...
    def describe(self, number: int, title: str, body: str) -> None: ...
    def close(self, number: int) -> None: ...
    def comments(self, number: int, review: PullReview) -> list[Remark]: ...

    def reviews(self, number: int) -> list[PullReview]:
        """List the standing verdict of each person who has a say in the repository."""

    def dismissed(self, number: int) -> list[PullReview]:
        """List each person's last verdict, where that was dismissed."""

    def ask_again(self, number: int, reviews: Sequence[PullReview]) -> list[str]:
        """Request a new review of those who gave these, and return the logins that were asked."""

    def checks(self, commit: str) -> list[CheckResult]:
        """List the latest result of each check."""

    def details(self, check: CheckResult) -> str:
        """Return all that the forge can tell of a check, with what matters most at the end."""

    def pulls_from(self, branch: str, since: datetime) -> Iterable[Pull]:
        """List at least those opened since then from this repository's branch, whether open or not."""

    def merge(self, pull: Pull, message: str) -> bool:
        """Merge if the head is still that commit, within the branch's protection. `message` is for a squash.

        True says that it has joined a merge queue instead.
        """

    def is_queued(self, pull: Pull) -> bool: ...
    def dequeue(self, pull: Pull) -> None: ...

    def remarks(self, number: int) -> list[Remark]:
        """List the comments under an issue or a pull request, oldest first."""

    def review_remarks(self, number: int) -> list[Remark]:
        """List what reviewers wrote, on lines too, but for requests for changes."""

    def post(self, number: int, body: str, thread: int | None = None) -> None:
        """Comment on an issue or a pull request, in that thread on a line if the forge can."""

    def edit(self, remark: Remark, body: str) -> None: ...

    def issue(self, number: int) -> Issue | None:
        """Return None if the repository is there and the issue is not."""

    def labelled(self, label: str) -> list[Issue]:
        """List the open issues that have this label, oldest first."""

    def history(self, number: int) -> list[IssueEvent]: ...
    def set_state(self, number: int, state: Literal["open", "closed"]) -> None: ...
