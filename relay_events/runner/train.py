"""Couples ready lanes into a train, one commit each, tests it, and finds the cause when it fails."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Assessment, Check
from relay_events.aggregates.terms import Finding
from relay_events.application import landings
from relay_events.runner import exchange
from relay_events.runner.assessing import assess
from relay_events.runner.benches import Benches
from relay_events.runner.job import Job
from relay_events.runner.leaks import leak_check
from relay_events.runner.leftovers import CLASH_REFS
from relay_events.runner.merging import onto, span
from relay_events.runner.trial import Trial
from relay_events.runner.workplace import Workplace


@dataclass(frozen=True)
class Placed:
    """A lane in its place. The commit is provisional: the one that lands has the same tree."""

    lane: Lane
    parent: str
    commit: str
    tree: str


@dataclass(frozen=True)
class Coupled(Placed):
    assessment: Assessment


class Train:
    def __init__(self, place: Workplace, benches: Benches, job: Job, base: str) -> None:
        self._place, self._benches, self._job, self._repo = place, benches, job, place.repo
        self.base = base
        self._aboard: dict[str, tuple[Lane, ...]] = {}
        self._holds = cache(lambda commit: commit == base or place.repo.is_ancestor(commit, base))

    def couple(self, lanes: Sequence[Lane]) -> list[Coupled]:
        return self.clear(self.line_up(lanes))

    def line_up(self, lanes: Sequence[Lane]) -> list[Placed]:
        """Each lane on top of the one before. One that collides with a lane ahead takes the next train."""
        placed = list[Placed]()
        tip, tip_tree = self.base, self._repo.tree(self.base)
        for lane in lanes:
            self._job.check_stop()
            merged = onto(self._repo, lane, tip, descends=self._holds(span(lane)[0]))
            if not merged.conflicts and merged.tree != tip_tree:
                commit = self._try(merged.tree, tip, lane)
                placed.append(Placed(lane, tip, commit, merged.tree))
                tip, tip_tree = commit, merged.tree
            elif not placed:
                self._turn_away(lane, merged.conflicts)
        return placed

    def clear(self, placed: Sequence[Placed]) -> list[Coupled]:
        """Those that pass the gate on the diff that they have in this train."""
        place, cars = self._place, []
        for car in placed:
            self._job.check_stop()
            if leaking := leak_check(place, car.lane, car.parent, car.tree):
                place.record(landings.record_failure, car.lane, leaking)
                continue
            found = assess(place, self._benches, self._job, car.lane, base=self.base, parent=car.parent, tree=car.tree)
            if place.record(landings.assess, car.lane, found, place.codeowners(self.base)):
                cars.append(Coupled(car.lane, car.parent, car.commit, car.tree, found))
        return cars

    def test(self, commit: str, lane: Lane, *, base: str | None = None, rerun: bool = True) -> Check:
        checks = self._place.settings.checks
        lanes = self._aboard.get(commit, (lane,))
        trial = Trial(self._place, self._benches, self._job, "land", commit, base or self.base, lanes, checks.build)
        check = trial.tests_and_lint(checks.test, rerun=rerun)
        return check.model_copy(update={"tree": self._repo.tree(commit)})

    def test_base(self, lane: Lane) -> None:
        """The train's tests are held against the base's. Run while a lane waits for people, they delay no landing."""
        checks = self._place.settings.checks
        trial = Trial(self._place, self._benches, self._job, "land", self.base, self.base, [lane], checks.build)
        trial.on_base(checks.test, 1)

    def split(self, cars: Sequence[Coupled]) -> list[Lane]:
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
            self._repo.set_ref(f"{CLASH_REFS}/{culprit.number}", commit)
            exchange.share(self._place, self._job, culprit.number, commit)
            self._place.record(
                landings.record_clash, culprit, partner, check, commit, self._place.codeowners(self.base)
            )
            return [car.lane for car in cars if car.lane.number not in (culprit.number, partner.number)]
        self._place.record(landings.record_failure, culprit, check, self.base)
        return [car.lane for car in cars if car.lane.number != culprit.number]

    def _landed_partner(self, lane: Lane, check: Check) -> Lane | None:
        """The lane that landed since this one began, and with which it fails although it passes alone."""
        start, head = span(lane)
        since = self._repo.first_parent_commits(start, self.base) if check.result == "failed" else []
        if (
            not any(map(self._place.views.lane_of, since[-200:]))
            or self.test(head, lane, base=start).result != "passed"
        ):
            return None
        first = _first_failing(len(since) - 1, lambda n: self._fails(self._on(since[n], lane), lane, since[n]))
        number = self._place.views.lane_of(since[first])
        return self._place.snapshots.get(Lane, number) if number else None

    def _on(self, tip: str, lane: Lane) -> str | None:
        merged = onto(self._repo, lane, tip)
        return None if merged.conflicts else self._try(merged.tree, tip, lane)

    def _try(self, tree: str, tip: str, lane: Lane) -> str:
        """A provisional commit. Its tests are held against the leave of every lane in it."""
        commit = self._repo.commit(tree, [tip], f"Try lane {lane.number}")
        self._aboard[commit] = (*self._aboard.get(tip, ()), lane)
        return commit

    def _fails(self, commit: str | None, lane: Lane, base: str | None = None) -> bool:
        return commit is not None and self.test(commit, lane, base=base, rerun=False).result != "passed"

    def _turn_away(self, lane: Lane, conflicts: Sequence[str]) -> None:
        if not conflicts:
            self._place.record(landings.record_nothing_to_land, lane)
            return
        mend = "The base has moved, and {} conflicts with it. The base is merged in: resolve it, keeping both intents."
        findings = tuple(Finding(code="CONFLICT", message=mend.format(path), path=path) for path in conflicts[:50])
        summary = f"It conflicts with the base in {', '.join(conflicts[:5])}."
        check = Check(stage="land", by="relay", result="failed", summary=summary, findings=findings)
        self._place.record(landings.record_failure, lane, check)


def _first_failing(known: int, fails: Callable[[int], bool]) -> int:
    """The first place that fails, by halving. `known` is one that is known to."""
    return bisect_left(range(known), True, key=fails)
