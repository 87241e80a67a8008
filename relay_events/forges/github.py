"""Talks to GitHub, which has check runs beside statuses, and reviews that anybody may give."""

from collections.abc import Callable, Iterable
from datetime import datetime
from urllib.parse import quote

from relay_events.forges.rest_forge import RestForge
from relay_events.forges.terms import CheckResult, CheckState, ForgeError, ForgeModel, Pull, PullReview, read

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

    def result(self) -> CheckResult:
        output = self.output or _Output()
        state = _CONCLUSIONS.get(self.conclusion, "inconclusive") if self.status == "completed" else "running"
        text = f"{output.summary}\n{output.text}".strip()
        return CheckResult(name=self.name, state=state, summary=output.title, text=text, url=self.html_url, run=self.id)


class _Annotation(ForgeModel):
    path: str = ""
    start_line: int = 0
    message: str = ""


class _Access(ForgeModel):
    permission: str


class GitHub(RestForge):
    name = "GitHub"
    api_path = "/api/v3"

    def pulls_from(self, branch: str, since: datetime) -> Iterable[Pull]:
        head = f"{self.repository.partition('/')[0]}:{branch}"
        return self._each(Pull, "pulls", head=head, state="all")

    def checks(self, commit: str) -> list[CheckResult]:
        listed = self._each(_Run, f"commits/{commit}/check-runs", "check_runs", filter="latest")
        runs = sorted(listed, key=lambda run: run.id)
        # A workflow that is started afresh cancels its earlier run, which stays on the list.
        newest = {run.name: run for run in runs}
        counted = (run for run in runs if run.conclusion != "cancelled" or newest[run.name] is run)
        return [*super().checks(commit), *(run.result() for run in counted)]

    def details(self, check: CheckResult) -> str:
        if check.run is None:
            return super().details(check)
        run = check.run
        parts = (_if_shown(lambda: self._log(run)), super().details(check), _if_shown(lambda: self._annotations(run)))
        return "\n".join(filter(None, parts))

    def merge(self, number: int, head: str, message: str) -> None:
        """Merge by the first method that is allowed. A rebase keeps the gated commit's message, so it comes first."""
        about, (title, _, body) = self.about(), message.partition("\n")
        allowed = {
            "rebase": about.allow_rebase_merge,
            "squash": about.allow_squash_merge,
            "merge": about.allow_merge_commit,
        }
        methods = [method for method in allowed if allowed[method]] or ["merge"]
        for method in methods:
            words = {"commit_title": title, "commit_message": body.strip()} if method == "squash" else {}
            try:
                self.rest.send("PUT", f"{self._home}/pulls/{number}/merge", sha=head, merge_method=method, **words)
                return
            except ForgeError as error:
                # A branch may forbid what its repository allows: one that wants signed commits takes no rebase.
                if method == methods[-1] or error.status != 405 or method not in error.said.lower():
                    raise

    def _has_say(self, review: PullReview) -> bool:
        """Whether the reviewer may write. `author_association` would not do: a member may have only read access."""
        if review.user is None or review.user.type != "User":
            return False
        try:
            access = self.rest.get(f"{self._home}/collaborators/{quote(review.login, safe='')}/permission")
        except ForgeError as error:
            if error.status != 404:
                raise
            return False
        return read(_Access, access).permission in ("admin", "write")

    def _log(self, run: int) -> str:
        """Download a job's log. A job of GitHub Actions has its check run's id."""
        return self.rest.download(f"{self._home}/actions/jobs/{run}/logs").decode(errors="replace")

    def _annotations(self, run: int) -> str:
        notes = self._each(_Annotation, f"check-runs/{run}/annotations")
        return "\n".join(f"{note.path}:{note.start_line}: {note.message}" for note in notes)


def _if_shown(fetch: Callable[[], str]) -> str:
    """Fetch text, or nothing: logs expire, other CI has none here, and a token may not be allowed to see them."""
    try:
        return fetch()
    except ForgeError as error:
        if error.code == "forge_rate_limit":
            raise
        return ""
