"""Talks to Gitea and Forgejo, which have no search by branch, and whose reviews say whether they count."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from urllib.parse import quote

from pydantic import AliasPath, Field

from relay_events.forges.rest_forge import RestForge
from relay_events.forges.terms import (
    Account,
    ForgeModel,
    Protection,
    Pull,
    PullReview,
    Remark,
    T,
    Team,
    not_a_forge,
    read,
)

CLOCK_SKEW = timedelta(days=1)


class _Listed(ForgeModel):
    """A listed pull request. Its label keeps a branch's name after the branch is deleted."""

    created_at: datetime
    branch: str | None = Field(None, validation_alias=AliasPath("head", "label"))
    source: int | None = Field(None, validation_alias=AliasPath("head", "repo_id"))
    target: int | None = Field(None, validation_alias=AliasPath("base", "repo_id"))


class _Branch(ForgeModel):
    enable_status_check: bool = False
    status_check_contexts: tuple[str, ...] = ()


class Gitea(RestForge):
    name = "Gitea or Forgejo"
    api_path = "/api/v1"
    page_size = ("limit", 50)
    only_issues = (("type", "issues"),)

    def protection(self, branch: str) -> Protection:
        about = read(_Branch, self.rest.get(f"{self._home}/branches/{quote(branch)}"))
        patterns = about.status_check_contexts if about.enable_status_check else ()
        # A choice such as {a,b} is widened, so that no required check passes for optional.
        return Protection(required=tuple(re.sub(r"\{.*\}", "*", pattern) for pattern in patterns))

    def has_say(self, account: Account | None) -> bool:
        """Go by who can be assigned: its writers, and its teams.

        The call for a permission would not do. Only an admin may make it, and it overlooks a team's right to write.
        """
        return account in self._whole(Account, "assignees")

    def teams(self) -> list[str]:
        """Ask only an organisation: for a person's repository Gitea refuses the call."""
        owner = quote(self.repository.partition("/")[0])
        return [] if self._listed(Team, f"/orgs/{owner}/teams") is None else self._writing(self._whole(Team, "teams"))

    def members(self, team: str) -> list[Account] | None:
        organisation, _, name = team.partition("/")
        for each in self._listed(Team, f"/orgs/{quote(organisation, safe='')}/teams") or ():
            if each.name.casefold() == name.casefold():
                return self._listed(Account, f"/teams/{each.id}/members")
        return None

    def pulls_from(self, branch: str, since: datetime) -> Iterable[Pull]:
        for item in self._pages("pulls", state="all"):
            listed = read(_Listed, item)
            if listed.created_at < since - CLOCK_SKEW:
                return  # The newest come first.
            if listed.branch == branch and listed.source == listed.target:
                yield read(Pull, item)

    def ask_again(self, number: int, reviews: Sequence[PullReview]) -> list[str]:
        """Leave out requests for changes: asking again would make one unofficial, and so let the merge through."""
        return super().ask_again(number, [review for review in reviews if review.approves])

    def merge(self, pull: Pull, message: str) -> bool:
        style, (title, _, body) = self.about().default_merge_style, message.partition("\n")
        words = {"MergeTitleField": title, "MergeMessageField": body.strip()} if style == "squash" else {}
        self.rest.send("POST", f"{self._home}/pulls/{pull.number}/merge", Do=style, head_commit_id=pull.head, **words)
        return False

    def is_queued(self, pull: Pull) -> bool:
        return False

    def dequeue(self, pull: Pull) -> None:
        """There is no queue to leave."""

    def review_remarks(self, number: int) -> list[Remark]:
        reviews = [review for review in self._each(PullReview, f"pulls/{number}/reviews") if review.is_talk]
        return [
            *reviews,
            *(remark for each in reviews if each.comments_count for remark in self.comments(number, each)),
        ]

    def _counts(self, review: PullReview) -> bool:
        return review.official

    def _whole(self, shape: type[T], path: str) -> list[T]:
        """Read it in one piece. Asked for a second page, Gitea would send all of it again.

        Only a timeline has pages, and they tell neither the total nor whether another follows.
        """
        if not isinstance(items := self.rest.get(f"{self._home}/{path}") or [], list):
            raise not_a_forge()
        return [read(shape, item) for item in items]
