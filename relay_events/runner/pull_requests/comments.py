"""Finds the comments on a pull request that are addressed to Relay, and posts its replies."""

from dataclasses import dataclass
from functools import cache

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.talk import PullRequestComment, Talk
from relay_events.application import pull_request_talk
from relay_events.application.talk import key_of
from relay_events.application.task_failures import record_trouble
from relay_events.forges.address import connect
from relay_events.forges.forge import Forge
from relay_events.forges.terms import ForgeError, Pull, PullReview, Remark, marked
from relay_events.git.repo import Repo
from relay_events.policy.pull_request_text import words_for_relay
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job, Postponed
from relay_events.runner.services import CurrentSettings, ResultWriter

TROUBLE = "Relay cannot read or answer comments on the pull request."


@dataclass
class Comments:
    """Keeps up Relay's side of the talk on pull requests."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    writer: ResultWriter

    def read(self, forge: Forge, lane: Lane, pull: Pull) -> bool:
        """Log each new comment to Relay by someone with a say. Returns whether the agent has yet to read one."""
        login = pull.user.login if pull.user else ""
        # With a person's own token, a mention of the account means that person.
        name = None if self.settings().directory.holders([f"@{login}"]) else login.removesuffix("[bot]")
        has_say = cache(forge.has_say)
        for remark in self._remarks(forge, lane, pull):
            kind = "review" if isinstance(remark, PullReview) else "line" if remark.path else "comment"
            key = key_of(f"{lane.added_at.isoformat()} {pull.number} {kind} {remark.id}")
            words = None if remark.mark else words_for_relay(remark.body, name)
            if words and self.snapshots.find(Talk, key) is None and has_say(remark.user):
                comment = PullRequestComment(
                    pull=pull.number, login=remark.login, url=remark.url, place=remark.place, thread=remark.thread
                )
                self.writer.record(pull_request_talk.hear, key, lane.number, words, comment)
        talks = self.snapshots.live(Talk)
        return any(each.said.comment and each.said.lane == lane.number and each.reply is None for each in talks)

    def respond(self, job: Job) -> Postponed | None:
        """Post a logged reply, unless it was posted just before a crash."""
        talk = self.snapshots.get(Talk, job.task.key)
        comment, land = talk.said.comment, self.settings().land
        assert comment is not None and talk.reply is not None
        try:
            forge = connect(self.repo, land)
            if all(
                each.mark != talk.key for each in (*forge.remarks(comment.pull), *forge.review_remarks(comment.pull))
            ):
                self.writer.check_leading()
                forge.post(comment.pull, marked(f"@{comment.login} {talk.reply}", talk.key), comment.thread)
        except ForgeError as error:
            self.writer.record(record_trouble, talk.said.lane, f"{TROUBLE} {error.message}")
            return Postponed(max(land.poll_seconds, error.retry_after))
        return self.writer.record(pull_request_talk.record_posted, talk.key)

    def _remarks(self, forge: Forge, lane: Lane, pull: Pull) -> list[Remark]:
        """List every comment. A token that may not read issues can still land a lane."""
        in_reviews = forge.review_remarks(pull.number)
        try:
            return [*in_reviews, *forge.remarks(pull.number)]
        except ForgeError as error:
            if error.code != "forge_permission":
                raise
            self.writer.record(record_trouble, lane.number, f"{TROUBLE} {error.message}")
            return in_reviews
