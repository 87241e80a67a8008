"""Reads a pull request's checks and reviews, and puts what is new on the log."""

from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Finding
from relay_events.application.lanes import pull_requests
from relay_events.forges.forge import Forge
from relay_events.forges.terms import CheckResult, Pull, Review
from relay_events.policy import forge_verdicts, gate
from relay_events.policy.forge_verdicts import ForgeSnapshot
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.services import CurrentSettings, EvidenceKeeper, ResultWriter
from relay_events.secrets.masking import Masker

LONGEST_WISH = 8000


@dataclass
class ForgeReader:
    """Records a pull request's checks and reviews."""

    snapshots: Snapshots
    masker: Masker
    settings: CurrentSettings
    writer: ResultWriter
    evidence: EvidenceKeeper

    def sight(self, forge: Forge, lane: Lane, pull: Pull) -> ForgeSnapshot:
        """Only the standing offer's checks are read, so an old failure cannot send a new head back."""
        checks = list[CheckResult]()
        if (request := gate.on_offer(lane)) and pull.head == request.offer.commit:
            checks = [self._masked(check) for check in forge.checks(pull.head)]
            evidence = {check: self.evidence.keep(forge.details(check)) for check in forge_verdicts.failures(checks)}
            if verdict := forge_verdicts.verdict(request.offer, checks, evidence):
                self.writer.record(pull_requests.record_check, lane.number, pull.head, verdict, merged=pull.merged)
        if reviews := forge.reviews(pull.number):
            wishes = {
                each.id: self._wish(forge, pull, each) for each in reviews if self._is_for_builder(lane, pull, each)
            }
            self.writer.record(pull_requests.record_reviews, lane.number, reviews, wishes)
        return ForgeSnapshot(pull, reviews, checks)

    def _is_for_builder(self, lane: Lane, pull: Pull, review: Review) -> bool:
        """While a lane plans again its feedback goes to the planner, so a request waits until that is over."""
        now = self.snapshots.get(Lane, lane.number)
        heeded = now.pull_request is not None and review.id in now.pull_request.heeded
        return not (review.approves or heeded or pull.merged or now.phase in ("plan", "vet"))

    def _wish(self, forge: Forge, pull: Pull, review: Review) -> Finding:
        remarks = [review.body.strip()]
        for comment in forge.comments(pull.number, review):
            line = comment.diff_hunk.rstrip().rpartition("\n")[2][1:].strip()
            remarks.append(f"In {comment.path}{f', at `{line}`' if line else ''}: {comment.body.strip()}")
        who = forge_verdicts.person(review.login, self.settings().directory).name
        said = "\n".join(filter(None, remarks)) or "(without a word on which)"
        text = self.masker.mask(f"{who} asked for changes: {said}")
        if len(text) <= LONGEST_WISH:
            return Finding(message=text)
        return Finding(message=f"{text[:LONGEST_WISH]}…", evidence=self.evidence.keep(text))

    def _masked(self, check: CheckResult) -> CheckResult:
        """Before anything is cut short, which could leave half a secret."""
        mask = self.masker.mask
        return check.model_copy(update={"name": mask(check.name), "summary": mask(check.summary)})
