"""Reads a pull request's checks, reviews and comments, and puts what is new on the log."""

from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Finding
from relay_events.application.lanes import pull_requests
from relay_events.forges.forge import Forge
from relay_events.forges.terms import CheckResult, Pull, PullReview
from relay_events.policy import forge_verdicts, gate
from relay_events.policy.forge_verdicts import ForgeSnapshot
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.pull_requests.comments import Comments
from relay_events.runner.services import CurrentSettings, EvidenceKeeper, ResultWriter
from relay_events.secrets.masking import Masker

LONGEST_FEEDBACK = 8000


@dataclass
class ForgeReader:
    """Records a pull request's checks, reviews and comments."""

    snapshots: Snapshots
    masker: Masker
    settings: CurrentSettings
    writer: ResultWriter
    evidence: EvidenceKeeper
    comments: Comments

    def read(self, forge: Forge, lane: Lane, pull: Pull) -> ForgeSnapshot:
        """Read the reviews and only the standing offer's checks, so that an old failure sends no new head back."""
        checks = list[CheckResult]()
        if (request := gate.on_offer(lane)) and pull.head == request.offer.commit:
            checks = [self._masked(check) for check in self._checks(forge, pull)]
            evidence = {check: self.evidence.keep(forge.details(check)) for check in forge_verdicts.failures(checks)}
            if verdict := forge_verdicts.verdict(request.offer, checks, evidence):
                self.writer.record(pull_requests.record_check, lane.number, pull.head, verdict, merged=pull.merged)
        is_viewer = self.settings().directory.is_viewer
        if reviews := [each for each in forge.reviews(pull.number) if not is_viewer(f"@{each.login}")]:
            new = (each for each in reviews if self._is_for_builder(lane, pull, each))
            wishes = {each.id: self._change_request(forge, pull, each) for each in new}
            self.writer.record(pull_requests.record_reviews, lane.number, reviews, wishes)
        return ForgeSnapshot(pull, reviews, checks, unread=self.comments.read(forge, lane, pull))

    def _checks(self, forge: Forge, pull: Pull) -> list[CheckResult]:
        """List those that are not ignored. Which are optional matters only when one has ended without passing."""
        ignored = self.settings().land.ignore_checks
        checks = [check for check in forge.checks(pull.head) if not forge_verdicts.is_named(check, ignored)]
        red = any(check.state in ("failed", "inconclusive") for check in checks)
        if red and (required := forge.protection(pull.base).required):
            return [c.model_copy(update={"optional": not forge_verdicts.is_named(c, required)}) for c in checks]
        return checks

    def _is_for_builder(self, lane: Lane, pull: Pull, review: PullReview) -> bool:
        """Whether to pass a review on now. While a lane plans again, feedback would go to the planner."""
        now = self.snapshots.get(Lane, lane.number)
        heeded = now.pull_request is not None and review.id in now.pull_request.heeded
        return not (review.approves or heeded or pull.merged or now.phase in ("plan", "vet"))

    def _change_request(self, forge: Forge, pull: Pull, review: PullReview) -> Finding:
        on_lines = (f"{comment.place}: {comment.body.strip()}" for comment in forge.comments(pull.number, review))
        remarks = [review.body.strip(), *on_lines]
        who = forge_verdicts.person(review.login, self.settings().directory).name
        said = "\n".join(filter(None, remarks)) or "(without a word on which)"
        text = self.masker.mask(f"{who} asked for changes: {said}")
        if len(text) <= LONGEST_FEEDBACK:
            return Finding(message=text)
        return Finding(message=f"{text[:LONGEST_FEEDBACK]}…", evidence=self.evidence.keep(text))

    def _masked(self, check: CheckResult) -> CheckResult:
        """Mask a check before anything is cut short, which could leave half a secret."""
        mask = self.masker.mask
        return check.model_copy(update={"name": mask(check.name), "summary": mask(check.summary)})
