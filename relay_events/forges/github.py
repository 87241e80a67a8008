"""Talks to GitHub, which has check runs beside statuses, and reviews that anybody may give."""

from collections.abc import Callable, Iterable
from datetime import datetime
from urllib.parse import quote

from pydantic import AliasPath, Field

from relay_events.forges.github_merging import GitHubMerging
from relay_events.forges.terms import (
    Account,
    CheckResult,
    CheckState,
    ForgeError,
    ForgeModel,
    Protection,
    Pull,
    PullReview,
    Remark,
    Team,
    ignoring,
    read,
)

_HIDDEN = (403, 404)
"""The statuses of what is hidden from a token or a plan."""
_VERIFIED = """query($login: String!, $organisation: String!) {
  user(login: $login) { organizationVerifiedDomainEmails(login: $organisation) }
}"""

# Any other conclusion, such as "cancelled" or "action_required", says nothing about the code.
_CONCLUSIONS: dict[str, CheckState] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "passed",
    "failure": "failed",
    "timed_out": "failed",
}


class _Output(ForgeModel):
    title: str = ""
    summary: str = ""
    text: str = ""


class _Run(ForgeModel):
    id: int
    name: str
    status: str
    conclusion: str = ""
    html_url: str = ""
    output: _Output | None = None
    suite: int | None = Field(None, validation_alias=AliasPath("check_suite", "id"))
    app: str | None = Field(None, validation_alias=AliasPath("app", "slug"))

    def result(self) -> CheckResult:
        output = self.output or _Output()
        state = _CONCLUSIONS.get(self.conclusion, "inconclusive") if self.status == "completed" else "running"
        text = f"{output.summary}\n{output.text}".strip()
        return CheckResult(name=self.name, state=state, summary=output.title, text=text, url=self.html_url, run=self.id)


class _Annotation(ForgeModel):
    path: str = ""
    start_line: int = 0
    message: str = ""


class _WorkflowRun(ForgeModel):
    check_suite_id: int | None = None
    workflow_id: int
    event: str


class _Branch(ForgeModel):
    required: tuple[str, ...] = Field(
        (), validation_alias=AliasPath("protection", "required_status_checks", "contexts")
    )


class _Required(ForgeModel):
    context: str


class _Rule(ForgeModel):
    type: str
    checks: tuple[_Required, ...] = Field((), validation_alias=AliasPath("parameters", "required_status_checks"))


class _Verified(ForgeModel):
    addresses: tuple[str, ...] = Field(
        (), validation_alias=AliasPath("data", "user", "organizationVerifiedDomainEmails")
    )


class _Access(ForgeModel):
    permission: str


class GitHub(GitHubMerging):
    name = "GitHub"
    api_path = "/api/v3"
    page_size = ("per_page", 100)

    def protection(self, branch: str) -> Protection:
        """Join classic protection and rulesets. A required workflow names no check, so then none is optional."""
        rules: list[_Rule] = []
        with ignoring(*_HIDDEN):
            rules = list(self._each(_Rule, f"rules/branches/{quote(branch)}"))
        classic = read(_Branch, self.rest.get(f"{self._home}/branches/{quote(branch)}")).required
        kinds, required = {rule.type for rule in rules}, (*classic, *(c.context for r in rules for c in r.checks))
        return Protection(required=() if "workflows" in kinds else required, has_queue="merge_queue" in kinds)

    def has_say(self, account: Account | None) -> bool:
        """Ask for their permission. `author_association` would not do: a member may have only read access."""
        if account is None or account.type != "User":
            return False
        with ignoring(404):
            access = self.rest.get(f"{self._home}/collaborators/{quote(account.login, safe='')}/permission")
            return read(_Access, access).permission in ("admin", "write")
        return False

    def teams(self) -> list[str]:
        return self._writing(self._listed(Team, f"{self._home}/teams") or ())

    def members(self, team: str) -> list[Account] | None:
        """List its people, with those of the teams below it."""
        organisation, name = (quote(part, safe="") for part in team.split("/", 1))
        return self._listed(Account, f"/orgs/{organisation}/teams/{name}/members")

    def addresses(self, login: str) -> list[str] | None:
        """Add those in the organisation's verified domains. Few people show one in their profile."""
        if (shown := super().addresses(login)) is None:
            return None
        variables = {"login": login, "organisation": self.repository.partition("/")[0]}
        # It answers with errors and no data where the owner is a person, and Enterprise Server has it at another path.
        with ignoring(*_HIDDEN):
            answer = self.rest.send("POST", "/graphql", query=_VERIFIED, variables=variables)
            shown += read(_Verified, answer).addresses
        return shown

    def pulls_from(self, branch: str, since: datetime) -> Iterable[Pull]:
        head = f"{self.repository.partition('/')[0]}:{branch}"
        return self._each(Pull, "pulls", head=head, state="all")

    def checks(self, commit: str) -> list[CheckResult]:
        """Keep the newest run of each job. GitHub itself drops an older one only within one run of a workflow."""
        listed = self._each(_Run, f"commits/{commit}/check-runs", "check_runs", filter="latest")
        runs = sorted(listed, key=lambda run: run.id)
        by_name = {run.name: run for run in runs}
        workflows = self._workflows(commit) if len(by_name) < len(runs) else {}
        newest = {
            (run.name, workflows.get(run.suite, run.suite) if run.app == "github-actions" else run.app): run
            for run in runs
        }
        # A workflow that is started afresh cancels its earlier run, even one for another event.
        counted = (run for run in newest.values() if run.conclusion != "cancelled" or by_name[run.name] is run)
        return [*super().checks(commit), *(run.result() for run in counted)]

    def details(self, check: CheckResult) -> str:
        if check.run is None:
            return super().details(check)
        log, notes = _if_shown(self._log, check.run), _if_shown(self._annotations, check.run)
        return "\n".join(filter(None, (log, super().details(check), notes)))

    def review_remarks(self, number: int) -> list[Remark]:
        reviews = {each.id: each for each in self._each(PullReview, f"pulls/{number}/reviews") if each.is_talk}
        on_lines = self._each(Remark, f"pulls/{number}/comments")
        return [*reviews.values(), *(each for each in on_lines if each.pull_request_review_id in (None, *reviews))]

    def post(self, number: int, body: str, thread: int | None = None) -> None:
        """Reply in the thread, or under the pull request if the thread has been deleted."""
        path = f"{self._home}/pulls/{number}/comments/{thread}/replies"
        with ignoring(404):
            if thread and self.rest.send("POST", path, body=body):
                return
        super().post(number, body)

    def _counts(self, review: PullReview) -> bool:
        return self.has_say(review.user)

    def _workflows(self, commit: str) -> dict[int | None, object]:
        """Find the workflow and the event behind each suite, since two workflows may each have a job of one name."""
        listed = self._each(_WorkflowRun, "actions/runs", "workflow_runs", head_sha=commit)
        with ignoring(*_HIDDEN):
            return {run.check_suite_id: (run.workflow_id, run.event) for run in listed}
        return {}

    def _log(self, run: int) -> str:
        """Download a job's log. A job of GitHub Actions has its check run's id."""
        return self.rest.download(f"{self._home}/actions/jobs/{run}/logs").decode(errors="replace")

    def _annotations(self, run: int) -> str:
        notes = self._each(_Annotation, f"check-runs/{run}/annotations")
        return "\n".join(f"{note.path}:{note.start_line}: {note.message}" for note in notes)


def _if_shown(fetch: Callable[[int], str], run: int) -> str:
    """Fetch a text of a check run, which may have expired, or be hidden from a token or a plan."""
    try:
        return fetch(run)
    except ForgeError as error:
        if error.code == "forge_rate_limit":
            raise
        return ""
