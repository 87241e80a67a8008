"""Makes the gated commit that a lane offers as a pull request."""

from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import Offer
from relay_events.application.lanes import landings, pull_requests
from relay_events.checks.migration_order import series_of
from relay_events.git.repo import Repo
from relay_events.policy import gate
from relay_events.policy.pull_request_text import inert
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.collisions import migration_clashes
from relay_events.runner.landing.commits import LandingCommits
from relay_events.runner.landing.train import Train
from relay_events.runner.services import Bases, ResultWriter


@dataclass
class OfferMaker:
    """Gates and tests a lane for its pull request."""

    repo: Repo
    snapshots: Snapshots
    writer: ResultWriter
    bases: Bases
    commits: LandingCommits

    def offer(self, train: Train, lane: Lane) -> bool:
        """Gate the lane alone on the base, since the forge decides the order of landing. False if it has to wait."""
        for car in train.line_up_and_gate([lane]):
            if rival := self._rival(lane, car.commit):
                self.writer.record(landings.wait_for_turn, [(lane, rival)])
                return False
            if (check := train.test(car.commit, lane)).result != "passed":
                train.split([car])
                return True
            self.writer.record(landings.record_passes, [lane], check)
            made = self.commits.landing_commit(lane, train.base, car.tree, self.commits.log_head(), inert)
            self.repo.set_ref(f"refs/relay/offers/{lane.number}/{made.commit}", made.commit)
            gated = Offer(
                step=made.step,
                base=self.bases.current.branch,
                parent=train.base,
                commit=made.commit,
                tree=car.tree,
                edits=self.repo.edit_digests(train.base, made.commit),
                footprint=made.footprint,
            )
            self.writer.record(pull_requests.offer, lane.number, gated)
        return not self.snapshots.get(Lane, lane.number).awaits_turn

    def _rival(self, lane: Lane, commit: str) -> Lane | None:
        """Find a lane on offer whose migrations clash with this one's. The forge would silently merge both."""
        repo = self.repo
        for other in self.snapshots.live(Lane) if any(map(series_of, lane.paths)) else ():
            request = gate.on_offer(other)
            theirs = repo.resolve(request.offer.commit) if request and any(map(series_of, other.paths)) else None
            if theirs and migration_clashes(repo, lane, theirs, repo.merge(theirs, commit).tree):
                return other
        return None
