"""Defines what a forge says about a pull request or an issue, in the same words for every forge."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, ValidationError, model_validator

from relay_events.errors import RelayError

CheckState = Literal["passed", "failed", "inconclusive", "running"]
_COMMIT = r"^[0-9a-f]{40,64}$"
_Address = Annotated[str, Field(validation_alias="html_url", pattern=r"^https?://[!-~]+$")]
_MARK = re.compile(r"^<!-- relay:([\w-]+) -->\s*\Z", re.MULTILINE)


class ForgeError(RelayError):
    """The forge failed or refused. The message is the same each time, so that a repeat is not news."""

    def __init__(self, code: str, message: str, *, status: int = 0, said: str = "", retry_after: float = 0) -> None:
        super().__init__(code, message)
        self.status, self.said, self.retry_after = status, said, retry_after


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    """Leave the block if the forge refuses with one of these. A rate limit has no status, and is never ignored."""
    try:
        yield
    except ForgeError as error:
        if error.status not in statuses:
            raise


class ForgeModel(BaseModel):
    """Part of a response. Forges send null, "" or nothing for an absent value."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v not in (None, "")} if isinstance(data, dict) else data


class Account(ForgeModel):
    login: str
    type: str = "User"


class Profile(Account):
    """An account with the address that it shows."""

    email: str | None = None


class Team(ForgeModel):
    """A team. CODEOWNERS knows it by its slug on GitHub, and by its name on Gitea."""

    id: int
    name: str = Field(validation_alias=AliasChoices("slug", "name"))
    permission: str = ""
    code: str | None = Field(None, validation_alias=AliasPath("units_map", "repo.code"))

    @property
    def writes(self) -> bool:
        return (self.code or self.permission) in ("push", "write", "maintain", "admin", "owner")


class Written(ForgeModel):
    """Something with an author. Gitea lists what came from another forge under whoever imported it, who is not."""

    user: Account | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_importer(cls, data: Any) -> Any:
        return {**data, "user": None} if isinstance(data, dict) and data.get("original_author") else data

    @property
    def login(self) -> str:
        return self.user.login if self.user else ""


class Pull(ForgeModel):
    """A pull request. `mergeable` is None while it is worked out; `merge_commit_sha` counts only once merged."""

    number: int
    node_id: str = ""
    url: _Address
    state: Literal["open", "closed"]
    head: Annotated[str, Field(validation_alias=AliasPath("head", "sha"), pattern=_COMMIT)]
    base: Annotated[str, Field(validation_alias=AliasPath("base", "ref"))]
    user: Account | None = None
    title: str = ""
    body: str = ""
    draft: bool = False
    mergeable: bool | None = None
    mergeable_state: str = ""
    merged: bool = False
    merged_by: Account | None = None
    merge_commit_sha: Annotated[str | None, Field(pattern=_COMMIT)] = None


class Remark(Written):
    """A comment. One on a place in the diff has a `path`, and on GitHub belongs to a `thread`."""

    id: int
    url: str = Field("", validation_alias="html_url")
    body: str = ""
    path: str = ""
    diff_hunk: str = ""
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None

    @property
    def thread(self) -> int | None:
        return (self.in_reply_to_id or self.id) if self.path else None

    @property
    def place(self) -> str:
        """Where in the diff it is, to begin a sentence."""
        line = self.diff_hunk.rstrip().rpartition("\n")[2][1:].strip()
        return f"In {self.path}{f', at `{line}`' if line else ''}" if self.path else ""

    @property
    def mark(self) -> str | None:
        """The mark by which Relay knows a comment of its own again."""
        return found[1] if (found := _MARK.search(self.body)) else None


def marked(body: str, mark: str) -> str:
    return f"{body}\n\n<!-- relay:{mark} -->"


class PullReview(Remark):
    """A person's verdict, given on the commit `commit_id`."""

    state: str = ""
    commit_id: str = ""
    dismissed: bool = False
    official: bool = False
    comments_count: int = 0

    @property
    def approves(self) -> bool:
        return self.state == "APPROVED"

    @property
    def is_talk(self) -> bool:
        """Whether it is published, and neither is nor may have been a request for changes."""
        return self.state in ("APPROVED", "COMMENTED", "COMMENT")


class Label(ForgeModel):
    name: str = ""


class Issue(Written):
    """An issue. Forges number and list pull requests among them."""

    number: int
    url: _Address
    state: Literal["open", "closed"]
    title: str = ""
    body: str = ""
    labels: tuple[Label, ...] = ()
    updated_at: datetime
    pull_request: dict[str, Any] | None = None

    @property
    def is_pull(self) -> bool:
        return self.pull_request is not None


class IssueEvent(ForgeModel):
    """An item of an issue's timeline. On Gitea a label's has the `body` "1" if it was set, and none if taken off."""

    kind: str = Field("", validation_alias=AliasChoices("event", "type"))
    by: Account | None = Field(None, validation_alias=AliasChoices("actor", "user"))
    at: datetime | None = Field(None, validation_alias="created_at")
    label: Label = Label()
    body: str = ""

    def sets(self, label: str) -> bool:
        is_set = self.kind == "labeled" or (self.kind, self.body) == ("label", "1")
        return is_set and self.at is not None and self.label.name.casefold() == label.casefold()


class Protection(ForgeModel):
    """What a branch asks of a merge. `required` holds names or patterns of checks, and none if that is not known."""

    required: tuple[str, ...] = ()
    has_queue: bool = False


class CheckResult(ForgeModel):
    """One CI job or status. `run` is the id of a GitHub check run, which has more to tell.

    It is `optional` if the base requires other checks, and not this one.
    """

    name: str
    state: CheckState
    summary: str = ""
    text: str = ""
    url: str = ""
    run: int | None = None
    optional: bool = False


class Repository(ForgeModel):
    """A repository's settings. Some tokens are not told `can_push`, or which merges are allowed."""

    can_push: Annotated[bool | None, Field(validation_alias=AliasPath("permissions", "push"))] = None
    archived: bool = False
    has_pull_requests: bool = True
    allow_rebase_merge: bool = True
    allow_squash_merge: bool = True
    allow_merge_commit: bool = True
    default_merge_style: str = "merge"


T = TypeVar("T", bound=ForgeModel)


def read(shape: type[T], data: object) -> T:
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise not_a_forge() from None


def not_a_forge() -> ForgeError:
    cause = "The forge's answer is not what GitHub, Gitea or Forgejo would send."
    return ForgeError("forge_unreadable", f"{cause} Check land.forge and land.api_url in relay.toml.")
