"""Talks to Gitea and Forgejo, which have no search by branch, and whose reviews say whether they count."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from pydantic import AliasPath, Field

from relay_events.forges.rest_forge import RestForge
from relay_events.forges.terms import ForgeModel, Pull, PullReview, read

CLOCK_SKEW = timedelta(days=1)


class _Listed(ForgeModel):
    """A listed pull request. Its label keeps a branch's name after the branch is deleted."""

    created_at: datetime
    branch: str | None = Field(None, validation_alias=AliasPath("head", "label"))
    source: int | None = Field(None, validation_alias=AliasPath("head", "repo_id"))
    target: int | None = Field(None, validation_alias=AliasPath("base", "repo_id"))


class Gitea(RestForge):
    name = "Gitea or Forgejo"
    api_path = "/api/v1"

    def pulls_from(self, branch: str, since: datetime) -> Iterable[Pull]:
        for item in self.rest.pages(f"{self._home}/pulls", state="all"):
            listed = read(_Listed, item)
            if listed.created_at < since - CLOCK_SKEW:
                return  # The newest come first.
            if listed.branch == branch and listed.source == listed.target:
                yield read(Pull, item)

    def merge(self, number: int, head: str, message: str) -> None:
        style, (title, _, body) = self.about().default_merge_style, message.partition("\n")
        words = {"MergeTitleField": title, "MergeMessageField": body.strip()} if style == "squash" else {}
        self.rest.send("POST", f"{self._home}/pulls/{number}/merge", Do=style, head_commit_id=head, **words)

    def _has_say(self, review: PullReview) -> bool:
        return review.official
