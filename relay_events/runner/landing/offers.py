"""Makes the gated commit that a lane offers as a pull request."""

from collections.abc import Callable
from dataclasses import dataclass

from owners.codeowners import LOCATIONS
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import Offer
from relay_events.application.lanes import landings, pull_requests
from relay_events.checks.migration_order import series_of
from relay_events.git.repo import Repo
from relay_events.policy import gate
from relay_events.policy.pull_request_text import inert
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.collisions import migration_clashes
from relay_events.runner.job import Job
from relay_events.runner.landing.commits import LandingCommits
from relay_events.runner.landing.train import Train
from relay_events.runner.services import Bases, CurrentSettings, ResultWriter


@dataclass
class OfferMaker:
    """Gates and tests a lane for its pull request."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    writer: ResultWriter
    bases: Bases
    commits: LandingCommits
    outdated: Callable[[Lane, Offer], str | None]
    new_train: Callable[[Job, str], Train]

    def offer(self, job: Job, tip: str, lane: Lane) -> bool:
        """Gate the lane alone on the base, since the forge decides the order of landing. False if it has to wait."""
        digest = self.settings().digest
        kept = self._worth_keeping(lane, tip, digest)
        train = self.new_train(job, kept.parent if kept else tip)
        for car in train.line_up_and_gate([lane]):
            if rival := self._rival(lane, car.commit):
                self.writer.record(landings.wait_for_turn, [(lane, rival)])
                return False
            if (check := train.test(car.commit, lane)).result != "passed":
                train.split([car])
                return True
            self.writer.record(landings.record_passes, [lane], check)
            gated = kept if kept and kept.tree == car.tree else self._make(lane, train.base, car.tree)
            self.writer.record(pull_requests.offer, lane.number, gated.model_copy(update={"settings": digest}))
        return not self.snapshots.get(Lane, lane.number).awaits_turn

    def _worth_keeping(self, lane: Lane, tip: str, digest: str) -> Offer | None:
        """Find the pushed offer, if only the settings have changed. A push would cost its approvals and checks."""
        if (request := lane.pull_request) is None:
            return None
        last, branch = request.offer, self.bases.current.branch
        same_work = (last.commit, last.step, last.base) == (request.pushed, len(lane.build.steps), branch)
        if last.settings == digest or not same_work or not self.repo.resolve(last.commit):
            return None
        new_owners = not set(LOCATIONS).isdisjoint(self.repo.changed_paths(last.parent, tip))
        if new_owners or self.commits.lacks_signoff(last.commit):
            return None
        return None if self.outdated(lane, last) else last

    def _make(self, lane: Lane, parent: str, tree: str) -> Offer:
        made = self.commits.landing_commit(lane, parent, tree, self.commits.log_head(), inert)
        self.repo.set_ref(f"refs/relay/offers/{lane.number}/{made.commit}", made.commit)
        return Offer(
            step=made.step,
            base=self.bases.current.branch,
            parent=parent,
            commit=made.commit,
            tree=tree,
            edits=self.repo.edit_digests(parent, made.commit),
            footprint=made.footprint,
        )

    def _rival(self, lane: Lane, commit: str) -> Lane | None:
        """Find a lane on offer whose migrations clash with this one's. The forge would silently merge both."""
        repo = self.repo
        for other in self.snapshots.live(Lane) if any(map(series_of, lane.paths)) else ():
            request = gate.on_offer(other)
            theirs = repo.resolve(request.offer.commit) if request and any(map(series_of, other.paths)) else None
            if theirs and migration_clashes(repo, lane, theirs, repo.merge(theirs, commit).tree):
                return other
        return None
