"""Defines what a forge says about a pull request, in the same words for every forge."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasPath, BaseModel, ConfigDict, Field, ValidationError, model_validator

from relay_events.errors import RelayError

CheckState = Literal["passed", "failed", "inconclusive", "running"]
_COMMIT = r"^[0-9a-f]{40,64}$"


class ForgeError(RelayError):
    """The forge failed or refused. The message is the same each time, so that a repeat is not news."""

    def __init__(self, code: str, message: str, *, status: int = 0, said: str = "", retry_after: float = 0) -> None:
        super().__init__(code, message)
        self.status, self.said, self.retry_after = status, said, retry_after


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


class Pull(ForgeModel):
    """A pull request. `mergeable` is None while it is worked out; `merge_commit_sha` counts only once merged."""

    number: int
    url: Annotated[str, Field(validation_alias="html_url", pattern=r"^https?://[!-~]+$")]
    state: Literal["open", "closed"]
    head: Annotated[str, Field(validation_alias=AliasPath("head", "sha"), pattern=_COMMIT)]
    base: Annotated[str, Field(validation_alias=AliasPath("base", "ref"))]
    user: Account | None = None
    body: str = ""
    draft: bool = False
    mergeable: bool | None = None
    mergeable_state: str = ""
    merged: bool = False
    merged_by: Account | None = None
    merge_commit_sha: Annotated[str | None, Field(pattern=_COMMIT)] = None


class PullReview(ForgeModel):
    """A person's standing verdict, given on the commit `commit_id`."""

    id: int
    user: Account | None = None
    state: str = ""
    commit_id: str = ""
    body: str = ""
    dismissed: bool = False
    official: bool = False

    @property
    def approves(self) -> bool:
        return self.state == "APPROVED"

    @property
    def login(self) -> str:
        return self.user.login if self.user else ""


class ReviewComment(ForgeModel):
    """A review's remark on a place in the diff."""

    path: str = ""
    body: str = ""
    diff_hunk: str = ""


class CheckResult(ForgeModel):
    """One CI job or status. `run` is the id of a GitHub check run, which has more to tell."""

    name: str
    state: CheckState
    summary: str = ""
    text: str = ""
    url: str = ""
    run: int | None = None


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
