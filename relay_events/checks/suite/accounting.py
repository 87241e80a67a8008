"""Accounts for each test that passes on the base: it passed, went with its code, or has leave."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from relay_events.checks.claims import leave
from relay_events.checks.claims.run_names import family, is_run_of, leaf
from relay_events.checks.claims.source import WORD
from relay_events.checks.suite.changed_tests import ChangedTests
from relay_events.checks.suite.run import SuiteRun


@dataclass
class Gap:
    """What a passing run leaves open. Doubts are settled by running the base's tests on the lane's code."""

    silenced: list[str] = field(default_factory=list)
    unnamed: str | None = None
    """How the run shows that tests were silenced, where it does not name them."""
    doubtful: list[str] = field(default_factory=list)
    fewer: bool = False
    """Fewer pass than the diff explains. They may be parameters that went with their code."""
    quieter: bool = False
    """More are skipped, or fewer pass. The diff may explain it."""


def account(run: SuiteRun, before: SuiteRun, fates: ChangedTests) -> Gap:
    counted, counted_before = run.counts, before.counts
    if counted_before is None or not counted_before.passed:
        return Gap()
    if counted is None:
        return Gap(unnamed=f"The run no longer shows its tests, of which {counted_before.passed} pass on the base")
    if run.names_passes and before.names_passes and (run.report is None) == (before.report is None):
        return _by_name(run, before, fates)
    fewer = counted_before.passed - counted.passed
    muted = counted.skipped + counted.filtered - counted_before.skipped - counted_before.filtered
    if fewer <= 0 and muted <= 0:
        return Gap()
    may_go = fates.dropped or leave.gives_any(fates.contract) or run.is_cut or before.is_cut
    if fewer > 0 and muted > 0 and not may_go:
        return Gap(unnamed=f"Of the tests that pass on the base, {min(fewer, muted)} are now skipped or left out")
    return Gap(fewer=fewer > fates.dropped, quieter=True)


def _by_name(run: SuiteRun, before: SuiteRun, fates: ChangedTests) -> Gap:
    passed, passed_before = run.named("passed"), before.named("passed")
    lost, gained = passed_before - passed, passed - passed_before
    skipped, families = run.named("skipped") - before.named("skipped"), set(map(family, passed))
    # A renamed module or root folder changes every name.
    moved = _Pairing(gained, _tail if passed & passed_before else leaf)
    sibling, neighbour = _Pairing(gained, family), _Pairing(gained, _group)
    gap = Gap()
    for name, count in lost.items():
        if name not in skipped and count == 1 and moved.take(name):
            continue
        heirs = sum(any(is_run_of(other, heir) for other in passed if other != name) for heir in fates.heirs(name))
        for _ in range(count - heirs - fates.excuses(name)):
            if name in skipped:
                gap.silenced.append(name)
            elif family(name) != name and family(name) in families:
                gap.doubtful += [] if sibling.take(name) else [name]
            elif fates.written(name):
                gap.silenced.append(name)
            elif not neighbour.take(name):
                gap.doubtful.append(name)
    return gap


class _Pairing:
    """Lets each test that newly passes stand for one lost test with the same key."""

    def __init__(self, gained: Counter[str], key: Callable[[str], Hashable]) -> None:
        self._key = key
        self._left = Counter(map(key, gained.elements()))

    def take(self, name: str) -> bool:
        self._left[self._key(name)] -= 1
        return self._left[self._key(name)] >= 0


def _group(name: str) -> str:
    return family(name).removesuffix(leaf(name))


def _tail(name: str) -> Hashable:
    """The test's own name and the word before it, which stay when its folder moves."""
    words = [word for word in WORD.findall(_group(name)) if word not in ("py", "js", "ts", "test", "spec")]
    return *words[-1:], name.removeprefix(_group(name))
