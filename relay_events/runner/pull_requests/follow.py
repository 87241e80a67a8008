"""Brings a lane and its pull request into step. Each visit looks at the forge first, so a crash repeats nothing."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import PullRequest
from relay_events.application.lanes import landings, pull_requests
from relay_events.checks.migration_order import series_of
from relay_events.errors import RelayError
from relay_events.forges.address import connect
from relay_events.forges.terms import ForgeError, Pull
from relay_events.git.base import refusal
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.policy import forge_verdicts, pull_request_text
from relay_events.policy.forge_verdicts import ForgeSnapshot
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job, Postponed
from relay_events.runner.landing.commits import subject
from relay_events.runner.pull_requests.feedback import ForgeReader
from relay_events.runner.pull_requests.remote_branch import RemoteBranch
from relay_events.runner.services import STORE_IS_AWAY, CurrentSettings, DueTasks, ResultWriter

LONGEST_GRACE = 60
WHILE_READING = 5
_AT_ONCE = Postponed(0, soon=True)


@dataclass
class PullRequestVisit:
    """Compares one lane with its pull request, and makes the next move."""

    repo: Repo
    snapshots: Snapshots
    clock: Callable[[], datetime]
    settings: CurrentSettings
    writer: ResultWriter
    forge_reader: ForgeReader
    remote_branch: RemoteBranch
    number: int

    def __post_init__(self) -> None:
        self._forge = connect(self.repo, self.settings().land)

    def run(self) -> Postponed | None:
        """Make the next move. None means that the next visit comes at the usual time."""
        lane, request = self._look()
        pull = self._forge.pull(request.number) if request.number else self._find(lane, request)
        if pull and pull.state == "open" and not lane.live:
            self._forge.close(pull.number)
            pull = self._forge.pull(pull.number)
        if pull and pull.merged:
            return self._conclude(pull)
        if (pull and pull.state == "closed") or not (pull or lane.live):
            reason = f"Its pull request was closed: {pull.url}" if pull else ""
            return self.writer.record(pull_requests.record_closed, self.number, reason)

        seen = self.forge_reader.read(self._forge, lane, pull) if pull else None
        commit = request.offer.commit
        going_on = request.standing and self.writer.record(pull_requests.may_go_on, self.number, commit)
        if seen and request.queued:
            return self._in_queue(lane, request, seen, going_on=bool(going_on))
        if request.standing and request.offer.settings != self.settings().digest:
            self._withdraw(request, "The settings have changed.")
            return _AT_ONCE
        if pull and (not going_on or pull.head == commit):
            self._warn(pull)
        if not going_on:
            return None
        if self._lacks(commit, lane, pull):
            return self._withdraw(request, "The gated commit was made on a machine that has stopped.")
        if seen and seen.pull.head == commit == request.pushed:
            return self._advance(lane, request, seen)
        return self._publish(lane, request, pull)

    def notice_merge(self) -> None:
        """Record that the pull request has been merged since the last visit, if it has."""
        _, request = self._look()
        if request.number and (pull := self._forge.pull(request.number)).merged:
            self._conclude(pull)

    def _look(self) -> tuple[Lane, PullRequest]:
        lane = self.snapshots.get(Lane, self.number)
        assert lane.pull_request is not None
        return lane, lane.pull_request

    def _find(self, lane: Lane, request: PullRequest) -> Pull | None:
        """Find a pull request opened just before a crash, by commit: a branch's name may have been used before."""
        for listed in self._forge.pulls_from(lane.branch, request.began):
            if any(offer.commit == listed.head or offer.commit in listed.body for offer in request.offers):
                self.writer.record(pull_requests.record_opened, self.number, listed)
                return self._forge.pull(listed.number)
        return None

    def _warn(self, pull: Pull) -> None:
        """Put up or take down the warning that the head is no longer the lane's work."""
        if (body := pull_request_text.with_warning(pull.body, self._look()[0])) != pull.body:
            self.writer.check_leading()
            self._forge.describe(pull.number, pull.title, body)

    def _lacks(self, commit: str, lane: Lane, pull: Pull | None) -> bool:
        """Whether the commit is neither here nor to be had from the remote."""
        if self.repo.resolve(commit) is None:
            self.remote_branch.fetch(lane, f"refs/pull/{pull.number}/head" if pull else f"refs/heads/{lane.branch}")
            return self.repo.resolve(commit) is None
        return False

    def _publish(self, lane: Lane, request: PullRequest, pull: Pull | None) -> Postponed | None:
        offer = request.offer
        try:
            self.remote_branch.push(lane, request)
        except GitError as error:
            if (words := refusal(error.message, lane.branch)) is None:
                raise
            self.writer.record(landings.record_refusal, lane, words)
            return None
        if pull and request.pushed == offer.commit:
            return self._wait(request, pull, "the forge does not show the gated commit yet")
        reverted = self.snapshots.get(Lane, lane.reverts) if lane.reverts else None
        body = pull_request_text.body(lane, offer.commit, reverted)
        title = pull_request_text.title(lane, subject(lane), self.settings().land.title)
        if pull:
            # A title that a person has changed stays.
            self._forge.describe(pull.number, title if pull.title == request.title else pull.title, body)
        self.writer.record(pull_requests.record_push, self.number, offer.commit, title)
        if pull is None and self.writer.record(pull_requests.may_go_on, self.number, offer.commit):
            opened = self._forge.open(lane.branch, offer.base, title, body)
            self.writer.record(pull_requests.record_opened, self.number, opened)
        return _AT_ONCE

    def _advance(self, lane: Lane, request: PullRequest, seen: ForgeSnapshot) -> Postponed | None:
        pull = seen.pull
        hindrance = forge_verdicts.merge_blocker(lane, request, seen, self.settings())
        behind = forge_verdicts.needs_update(seen)
        # The forge sees no clash between migrations, and a person may merge at any moment.
        in_doubt = not hindrance or behind or pull.mergeable is False or any(map(series_of, lane.paths))
        if in_doubt and (reason := self.remote_branch.outdated(lane, request.offer, behind=behind)):
            return self._withdraw(request, reason)
        self._ask_again(lane, request, seen)
        if hindrance:
            self._wait(request, pull, hindrance)
            return Postponed(min(self.settings().land.poll_seconds, WHILE_READING), soon=True) if seen.unread else None
        # CI takes a moment to say that it has started.
        grace = min(2 * self.settings().land.poll_seconds, LONGEST_GRACE)
        if (left := grace - (self.clock() - request.renewed).total_seconds()) > 0:
            return Postponed(min(left, grace), soon=True)
        return self._merge(lane, request, seen)

    def _ask_again(self, lane: Lane, request: PullRequest, seen: ForgeSnapshot) -> None:
        """Request a review of those whose verdict a push has outdated, once for each commit."""
        number, directory = seen.pull.number, self.settings().directory
        dismissed = self._forge.dismissed(number) if lane.proof.approvals and len(request.offers) > 1 else []
        for review in forge_verdicts.to_ask_again(lane, request, seen, dismissed, directory):
            try:
                asked = self._forge.ask_again(number, [review])
            except ForgeError as error:
                if error.status not in (403, 404, 422):
                    raise
                continue  # They may have left the project.
            if asked:
                self.writer.record(pull_requests.record_asked_again, self.number, seen.pull.head, asked)

    def _in_queue(self, lane: Lane, request: PullRequest, seen: ForgeSnapshot, *, going_on: bool) -> Postponed | None:
        """Leave it in the merge queue only for as long as Relay would put it there."""
        if not self._forge.is_queued(seen.pull):
            if (pull := self._forge.pull(seen.pull.number)).merged:
                return self._conclude(pull)
            self.writer.record(pull_requests.record_unqueued, self.number, by_relay=False)
            return _AT_ONCE
        unchanged = going_on and seen.pull.head == request.queued == request.offer.commit
        if unchanged and not forge_verdicts.own_blocker(lane, request, seen, self.settings()):
            return self._wait(request, seen.pull, "it is in the merge queue")
        self._forge.dequeue(seen.pull)
        self.writer.record(pull_requests.record_unqueued, self.number, by_relay=True)
        return _AT_ONCE

    def _merge(self, lane: Lane, request: PullRequest, seen: ForgeSnapshot) -> Postponed | None:
        pull, approvals = seen.pull, forge_verdicts.standing_approvals(request, seen, self.settings().directory)
        if not self.writer.record(pull_requests.intend_merge, self.number, pull.head, [each.by for each in approvals]):
            return None
        author, _, message = self.repo.git("log", "-1", "--format=%an <%ae>%n%B", pull.head).partition("\n")
        try:
            if self._forge.merge(pull, pull_request_text.squash_message(message, author)):
                self.writer.record(pull_requests.record_queued, self.number, pull.head)
                return self._wait(request, pull, "it is in the merge queue")
        except ForgeError as error:
            if error.status not in (405, 409, 422):
                raise
            if "behind" in error.said and (reason := self.remote_branch.outdated(lane, request.offer, behind=True)):
                return self._withdraw(request, reason)
            return self._wait(request, pull, f"the forge does not merge it yet ({error.said})")
        pull = self._forge.pull(pull.number)
        return self._conclude(pull) if pull.merged else self._wait(request, pull, "the forge is merging it")

    def _conclude(self, pull: Pull) -> Postponed | None:
        lane, request = self._look()
        self.forge_reader.read(self._forge, lane, pull)
        self._lacks(pull.head, lane, pull)
        if commit := self.remote_branch.landed_commit(request, pull):
            edits = self.repo.edit_digests(f"{commit}^", commit)
            source = self.remote_branch.source(request, pull.head)
            return self.writer.record(pull_requests.record_merge, self.number, pull, commit, source, edits)
        if pull.base != request.offer.base:
            reason = f"Its pull request was merged into {pull.base}, and not into {request.offer.base}: {pull.url}"
            return self.writer.record(pull_requests.record_closed, self.number, reason)
        cause = f"{pull.url} is merged, but its change is not on {request.offer.base} at the remote."
        raise RelayError("merge_not_found", f"{cause} Check that land.remote is that repository.")

    def _wait(self, request: PullRequest, pull: Pull, why: str) -> Postponed | None:
        reason = f"Waits for {pull.url} to be merged: {why}."
        return self.writer.record(pull_requests.wait, self.number, request.offer.commit, reason)

    def _withdraw(self, request: PullRequest, reason: str) -> Postponed | None:
        return self.writer.record(pull_requests.withdraw, self.number, request.offer.commit, reason)


def follow(
    settings: CurrentSettings,
    writer: ResultWriter,
    due: DueTasks,
    new_visit: Callable[[int], PullRequestVisit],
    job: Job,
) -> Postponed:
    number, began, pause = int(job.task.key), time.monotonic(), settings().land.poll_seconds
    try:
        if later := new_visit(number).run():
            return later
    except RelayError as error:
        if error.code in (*STORE_IS_AWAY, "superseded"):
            raise
        # Git says how long it tried, which would make each failure look like news.
        writer.record(pull_requests.record_trouble, number, re.sub(r" after \d+ ms", "", error.message))
        pause = max(pause, error.retry_after if isinstance(error, ForgeError) else 0)
    return next_look(due, began, pause)


def next_look(due: DueTasks, began: float, pause: float) -> Postponed:
    """Looks take turns. They fill at most half the time, so that `relay run` finds a moment when all are waiting."""
    others = sum(task.name in ("follow", "find_tickets") for task in due.now()) - 1
    return Postponed(max(pause, 2 * others * (time.monotonic() - began)))
