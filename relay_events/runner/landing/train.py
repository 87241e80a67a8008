"""Couples ready lanes into a train, one commit each, tests it, and finds the cause when it fails."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from owners.codeowners import LOCATIONS
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Assessment, Check, conflict_in
from relay_events.aggregates.terms import Finding
from relay_events.application.lanes import landings
from relay_events.checks import migration_order
from relay_events.git.repo import Merged, Repo
from relay_events.policy import turns
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views
from relay_events.runner.changes import collisions
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.changes.steps import onto, span
from relay_events.runner.job import Job
from relay_events.runner.landing.assessment import Assessor
from relay_events.runner.services import Bases, CurrentSettings, ResultWriter
from relay_events.runner.testing.benches import Benches
from relay_events.runner.testing.trial import Trial, join_checks
from relay_events.runner.worktrees.cleanup import CLASH_REFS
from relay_events.settings import EditedChecks
from relay_events.settings_file import FILE_NAME

_GUARDS = {FILE_NAME, *LOCATIONS}
"""A lane that changes one of these ends its train, so that those behind it are held to the new rules."""


@dataclass(frozen=True)
class PlacedLane:
    """A lane in its place. The commit is provisional: the one that lands has the same tree."""

    lane: Lane
    parent: str
    commit: str
    tree: str


@dataclass(frozen=True)
class GatedLane(PlacedLane):
    assessment: Assessment


@dataclass
class Train:
    """Merges lanes one after another on the commit `base`, gates them and tests them together."""

    repo: Repo
    snapshots: Snapshots
    views: Views
    settings: CurrentSettings
    writer: ResultWriter
    bases: Bases
    benches: Benches
    leaks: LeakGuard
    commit_sync: CommitSync
    assessor: Assessor
    notice_merge: Callable[[int], None]
    job: Job
    base: str

    def __post_init__(self) -> None:
        self._aboard: dict[str, tuple[Lane, ...]] = {}
        self._holds = cache(lambda commit: commit == self.base or self.repo.is_ancestor(commit, self.base))

    def line_up_and_gate(self, lanes: Sequence[Lane], *, in_train: bool = True) -> list[GatedLane]:
        return self.pass_gate(self.line_up(lanes, in_train=in_train))

    def line_up(self, lanes: Sequence[Lane], *, in_train: bool = True) -> list[PlacedLane]:
        """Merge each lane on top of the one before. One that collides with a lane ahead takes the next train."""
        placed, collided = list[PlacedLane](), list[tuple[Lane, list[Finding]]]()
        tip, tip_tree = self.base, self.repo.tree(self.base)
        paths = [path for lane in lanes for path in lane.paths]
        # One listing for the whole train shows whether any lane's names are worth a closer look.
        twins = collisions.case_twins(collisions.names_beside(self.repo, tip, paths) | collisions.with_folders(paths))
        for lane in lanes:
            self.job.check_stop()
            merged = onto(self.repo, lane, tip, descends=self._holds(span(lane)[0]))
            if found := self._collisions(lane, tip, merged, twins):
                collided += [] if placed else [(lane, found)]
            elif merged.tree != tip_tree:
                commit = self._try(merged.tree, tip, lane)
                placed.append(PlacedLane(lane, tip, commit, merged.tree))
                tip, tip_tree = commit, merged.tree
                if not _GUARDS.isdisjoint(lane.paths):
                    break
            elif not placed:
                if lane.pull_request and self.settings().land.via == "pull-request":
                    self.notice_merge(lane.number)  # Its own pull request may be what brought the change.
                self.writer.record(landings.record_nothing_to_land, lane)
        for lane, found in collided:
            self._turn_away(lane, found, placed, in_train)
        return placed

    def pass_gate(self, placed: Sequence[PlacedLane]) -> list[GatedLane]:
        """Return the lanes that pass the gate on the diff that they have in this train."""
        cars = []
        for car in placed:
            self.job.check_stop()
            if leaking := self.leaks.gate_check(car.lane, car.parent, car.tree):
                self._record_failure(car.lane, leaking)
                continue
            found = self.assessor.assess(self.job, car.lane, base=self.base, parent=car.parent, tree=car.tree)
            if self.writer.record(landings.assess, car.lane, found, self.bases.codeowners(self.base)):
                cars.append(GatedLane(car.lane, car.parent, car.commit, car.tree, found))
        return cars

    def test(self, commit: str, lane: Lane, *, base: str | None = None, rerun: bool = True) -> Check:
        checks = self.settings().checks
        trial = self._trial(commit, base or self.base, self._aboard.get(commit, (lane,)))
        check = trial.tests_and_lint(checks.test, rerun=rerun)
        if isinstance(checks, EditedChecks):
            check = _with_the_bases(trial, check, checks, rerun)
        return check.model_copy(update={"tree": self.repo.tree(commit)})

    def test_base(self, lane: Lane) -> None:
        """Run the base's tests while a lane waits for people, so that the train need not wait for them."""
        self._trial(self.base, self.base, [lane]).on_base(self.settings().checks.test, 1)

    def keep(self, ref: str, lane: int, commit: str) -> None:
        """Keep a commit under a ref, and share it with other machines."""
        self.repo.set_ref(ref, commit)
        self.commit_sync.share(self.job, lane, commit)

    def split(self, cars: Sequence[GatedLane]) -> list[Lane]:
        """Find why the train fails and record that. Returns the lanes to try again without the cause."""
        last = _first_failing(len(cars) - 1, lambda n: self._fails(cars[n].commit, cars[n].lane))
        culprit, tips = cars[last].lane, [self.base, *(car.commit for car in cars[:last])]
        ahead = _first_failing(last, lambda n: self._fails(self._on(tips[n], culprit), culprit))
        commit = self._on(tips[ahead], culprit) or cars[last].commit
        check = self.test(commit, culprit)
        if check.result == "passed":
            # The search met a flaky test. Half the train is nearer an answer.
            return [car.lane for car in cars[: max(1, len(cars) // 2)]]
        partner = cars[ahead - 1].lane if ahead else self._landed_partner(culprit, check)
        if partner and check.result == "failed":
            self.keep(f"{CLASH_REFS}/{culprit.number}", culprit.number, commit)
            self.writer.record(landings.record_clash, culprit, partner, check, commit, self.bases.codeowners(self.base))
            return [car.lane for car in cars if car.lane.number not in (culprit.number, partner.number)]
        self._record_failure(culprit, check)
        return [car.lane for car in cars if car.lane.number != culprit.number]

    def _trial(self, commit: str, base: str, lanes: Sequence[Lane]) -> Trial:
        build = self.settings().checks.build
        return Trial(self.repo, self.settings, self.benches, self.job, "land", commit, base, lanes, build)

    def _record_failure(self, lane: Lane, check: Check) -> None:
        self.writer.record(landings.record_failure, lane, check, self.base, self.bases.codeowners(self.base))

    def _landed_partner(self, lane: Lane, check: Check) -> Lane | None:
        """Find the lane that landed since this one began, and with which it fails although it passes alone."""
        start, head = span(lane)
        since = self.repo.first_parent_commits(start, self.base) if check.result == "failed" else []
        if not any(map(self.views.lane_of, since[-200:])) or self.test(head, lane, base=start).result != "passed":
            return None
        first = _first_failing(len(since) - 1, lambda n: self._fails(self._on(since[n], lane), lane, since[n]))
        number = self.views.lane_of(since[first])
        return self.snapshots.get(Lane, number) if number else None

    def _on(self, tip: str, lane: Lane) -> str | None:
        merged = onto(self.repo, lane, tip)
        return None if merged.conflicts else self._try(merged.tree, tip, lane)

    def _try(self, tree: str, tip: str, lane: Lane) -> str:
        """Make a provisional commit. Its tests are held against the leave of every lane in it."""
        commit = self.repo.commit(tree, [tip], f"Try lane {lane.number}")
        self._aboard[commit] = (*self._aboard.get(tip, ()), lane)
        return commit

    def _fails(self, commit: str | None, lane: Lane, base: str | None = None) -> bool:
        return commit is not None and self.test(commit, lane, base=base, rerun=False).result != "passed"

    def _collisions(self, lane: Lane, tip: str, merged: Merged, twins: Sequence[set[str]]) -> list[Finding]:
        if merged.conflicts:
            return [conflict_in(path) for path in merged.conflicts[:50]]
        has_twin = twins and not collisions.with_folders(lane.paths).isdisjoint(chain(*twins))
        cases = collisions.case_clashes(self.repo, lane.paths, tip, merged.tree) if has_twin else []
        return cases + collisions.migration_clashes(self.repo, lane, tip, merged.tree)

    def _turn_away(self, lane: Lane, found: Sequence[Finding], placed: Sequence[PlacedLane], in_train: bool) -> None:
        paths = [finding.path for finding in found if finding.path]
        contested = list(dict.fromkeys(migration_order.series_of(path) or path for path in paths))
        if ahead := next((car.lane for car in placed if turns.overlap(car.lane.paths, contested)), None):
            self.writer.record(landings.wait_for_turn, [(lane, ahead)])
            return
        summary = f"It conflicts with the base in {', '.join(paths[:5])}."
        check = Check(stage="land", by="relay", result="failed", summary=summary, findings=tuple(found))
        self.writer.record(landings.record_collision, lane, check, contested, in_train=in_train)


def _with_the_bases(trial: Trial, check: Check, ours: EditedChecks, rerun: bool) -> Check:
    """Also run the base's commands where a person has edited them, unless they do not work on this machine."""
    theirs = ours.on_base
    trial = replace(trial, build=theirs.build)
    if check.result == "passed" and (theirs.test, theirs.build) != (ours.test, ours.build):
        run = trial.on_base(theirs.test, 1)
        if run and not (run.obstacle or run.lack) and (run.is_clean or run.counts):
            check = join_checks(check, trial.tests(theirs.test, rerun=rerun), "With the base's command: ")
        else:
            unusable = f"The base's `{theirs.test}` does not work here, so the checkout's command stood in."
            check = check.model_copy(update={"summary": f"{check.summary} {unusable}"})
    if check.result == "passed" and theirs.lint and theirs.lint != ours.lint:
        run = trial.on_base(theirs.lint, 1)
        if run and not run.obstacle:
            check = join_checks(check, trial.lint(theirs.lint), "With the base's command: ")
    return check


def _first_failing(known: int, fails: Callable[[int], bool]) -> int:
    """Find the first place that fails, by halving. `known` is one that is known to."""
    return bisect_left(range(known), True, key=fails)
