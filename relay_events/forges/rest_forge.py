"""Makes the calls that GitHub, Gitea and Forgejo have in common."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Literal
from urllib.parse import quote

from pydantic import AliasChoices, Field

from relay_events.forges.forge import Forge
from relay_events.forges.rest import Rest
from relay_events.forges.terms import (
    Account,
    CheckResult,
    CheckState,
    ForgeModel,
    Issue,
    IssueEvent,
    Profile,
    Pull,
    PullReview,
    Remark,
    Repository,
    T,
    Team,
    ignoring,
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
    page_size: ClassVar[tuple[str, int]]
    only_issues: ClassVar[tuple[tuple[str, str], ...]] = ()

    def __init__(self, rest: Rest, repository: str) -> None:
        self.rest, self.api, self.repository = rest, rest.api, repository
        self._home = f"/repos/{repository}"

    def about(self) -> Repository:
        return read(Repository, self.rest.get(self._home))

    def account(self) -> str | None:
        with ignoring(403):
            return read(Account, self.rest.get("/user")).login
        return None

    def addresses(self, login: str) -> list[str] | None:
        """Read the profile. A stand-in for a hidden address is no address."""
        with ignoring(404):
            profile = read(Profile, self.rest.get(f"/users/{quote(login, safe='')}"))
            shown = [profile.email] if profile.email and "noreply" not in profile.email.rpartition("@")[2] else []
            return shown if profile.type == "User" else None
        return None

    def pull(self, number: int) -> Pull:
        return read(Pull, self.rest.get(f"{self._home}/pulls/{number}"))

    def open(self, branch: str, base: str, title: str, body: str) -> Pull:
        return read(Pull, self.rest.send("POST", f"{self._home}/pulls", head=branch, base=base, title=title, body=body))

    def describe(self, number: int, title: str, body: str) -> None:
        self.rest.send("PATCH", f"{self._home}/pulls/{number}", title=title, body=body)

    def close(self, number: int) -> None:
        self.rest.send("PATCH", f"{self._home}/pulls/{number}", state="closed")

    def reviews(self, number: int) -> list[PullReview]:
        return [review for review in self._verdicts(number) if not _is_dismissed(review) and self._counts(review)]

    def dismissed(self, number: int) -> list[PullReview]:
        return list(filter(_is_dismissed, self._verdicts(number)))

    def ask_again(self, number: int, reviews: Sequence[PullReview]) -> list[str]:
        if logins := [review.login for review in reviews]:
            self.rest.send("POST", f"{self._home}/pulls/{number}/requested_reviewers", reviewers=logins)
        return logins

    def comments(self, number: int, review: PullReview) -> list[Remark]:
        return self._whole(Remark, f"pulls/{number}/reviews/{review.id}/comments")

    def checks(self, commit: str) -> list[CheckResult]:
        """Read the statuses one by one. The combined state is no use: on GitHub it is "pending" for none."""
        return [status.result() for status in self._each(_Status, f"commits/{commit}/status", "statuses")]

    def details(self, check: CheckResult) -> str:
        return "\n".join(filter(None, (check.name, check.url, check.summary, check.text)))

    def remarks(self, number: int) -> list[Remark]:
        return self._whole(Remark, f"issues/{number}/comments")

    def post(self, number: int, body: str, thread: int | None = None) -> None:
        self.rest.send("POST", f"{self._home}/issues/{number}/comments", body=body)

    def edit(self, remark: Remark, body: str) -> None:
        self.rest.send("PATCH", f"{self._home}/issues/comments/{remark.id}", body=body)

    def issue(self, number: int) -> Issue | None:
        with ignoring(404, 410):
            issue = read(Issue, self.rest.get(f"{self._home}/issues/{number}"))
            # GitHub redirects to an issue that has moved to another repository.
            return issue if issue.number == number else None
        self.about()
        return None

    def labelled(self, label: str) -> list[Issue]:
        """Look at each one's labels too: Gitea lists every issue when it does not know the label."""
        listed = self._each(Issue, "issues", None, state="open", labels=label, **dict(self.only_issues))
        found = (issue for issue in listed if label.casefold() in (each.name.casefold() for each in issue.labels))
        return sorted((issue for issue in found if not issue.is_pull), key=lambda issue: issue.number)

    def history(self, number: int) -> list[IssueEvent]:
        return self._whole(IssueEvent, f"issues/{number}/timeline")

    def set_state(self, number: int, state: Literal["open", "closed"]) -> None:
        self.rest.send("PATCH", f"{self._home}/issues/{number}", state=state)

    def _verdicts(self, number: int) -> list[PullReview]:
        given = self._each(PullReview, f"pulls/{number}/reviews")
        return list({review.login: review for review in given if review.user and review.state in _VERDICTS}.values())

    def _each(self, shape: type[T], path: str, key: str | None = None, **query: str) -> Iterator[T]:
        return (read(shape, item) for item in self._pages(path, key, **query))

    def _whole(self, shape: type[T], path: str) -> list[T]:
        """Read a list that not every forge gives in pages."""
        return list(self._each(shape, path))

    def _listed(self, shape: type[T], path: str) -> list[T] | None:
        """Read a list that lies outside the repository, if it is there."""
        with ignoring(404):
            return [read(shape, item) for item in self.rest.pages(path, None, **dict([self.page_size]))]
        return None

    def _writing(self, teams: Iterable[Team]) -> list[str]:
        return [f"{self.repository.partition('/')[0]}/{team.name}" for team in teams if team.writes]

    def _pages(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        return self.rest.pages(f"{self._home}/{path}", key, **query, **dict([self.page_size]))

    @abstractmethod
    def _counts(self, review: PullReview) -> bool: ...


def _is_dismissed(review: PullReview) -> bool:
    return review.dismissed or review.state == "DISMISSED"
