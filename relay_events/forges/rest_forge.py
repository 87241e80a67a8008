"""Makes the calls that GitHub, Gitea and Forgejo have in common."""

from abc import abstractmethod
from collections.abc import Iterator

from pydantic import AliasChoices, Field

from relay_events.forges.forge import Forge
from relay_events.forges.rest import Rest
from relay_events.forges.terms import (
    CheckResult,
    CheckState,
    ForgeModel,
    Pull,
    PullReview,
    Repository,
    ReviewComment,
    T,
    read,
)

_VERDICTS = ("APPROVED", "CHANGES_REQUESTED", "REQUEST_CHANGES", "DISMISSED")
_STATUSES: dict[str, CheckState] = {
    "success": "passed",
    "skipped": "passed",
    "failure": "failed",
    "error": "failed",
    "pending": "running",
}


class _Status(ForgeModel):
    context: str = "default"
    state: str = Field(validation_alias=AliasChoices("state", "status"))
    description: str = ""
    target_url: str = ""

    def result(self) -> CheckResult:
        state = _STATUSES.get(self.state, "inconclusive")
        return CheckResult(name=self.context, state=state, summary=self.description, url=self.target_url)


class RestForge(Forge):
    def __init__(self, rest: Rest, repository: str) -> None:
        self.rest, self.api, self.repository = rest, rest.api, repository
        self._home = f"/repos/{repository}"

    def about(self) -> Repository:
        return read(Repository, self.rest.get(self._home))

    def pull(self, number: int) -> Pull:
        return read(Pull, self.rest.get(f"{self._home}/pulls/{number}"))

    def open(self, branch: str, base: str, title: str, body: str) -> Pull:
        return read(Pull, self.rest.send("POST", f"{self._home}/pulls", head=branch, base=base, title=title, body=body))

    def describe(self, number: int, body: str) -> None:
        self.rest.send("PATCH", f"{self._home}/pulls/{number}", body=body)

    def close(self, number: int) -> None:
        self.rest.send("PATCH", f"{self._home}/pulls/{number}", state="closed")

    def reviews(self, number: int) -> list[PullReview]:
        given = self._each(PullReview, f"pulls/{number}/reviews")
        latest = {review.login: review for review in given if review.user and review.state in _VERDICTS}
        standing = (review for review in latest.values() if not (review.dismissed or review.state == "DISMISSED"))
        return [review for review in standing if self._has_say(review)]

    def comments(self, number: int, review: PullReview) -> list[ReviewComment]:
        return list(self._each(ReviewComment, f"pulls/{number}/reviews/{review.id}/comments"))

    def checks(self, commit: str) -> list[CheckResult]:
        """Read the statuses one by one. The combined state is no use: on GitHub it is "pending" for none."""
        return [status.result() for status in self._each(_Status, f"commits/{commit}/status", "statuses")]

    def details(self, check: CheckResult) -> str:
        return "\n".join(filter(None, (check.name, check.url, check.summary, check.text)))

    def _each(self, shape: type[T], path: str, key: str | None = None, **query: str) -> Iterator[T]:
        return (read(shape, item) for item in self.rest.pages(f"{self._home}/{path}", key, **query))

    @abstractmethod
    def _has_say(self, review: PullReview) -> bool: ...
