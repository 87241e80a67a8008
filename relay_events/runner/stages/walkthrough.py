"""Has a reviewer use the running product, and keeps its screenshots as evidence."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from relay_events.agents.browser import server_command
from relay_events.agents.protocol import InvalidReport, Report, RunningApp
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Score
from relay_events.pictures import MOST_PICTURES, read_picture
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job
from relay_events.runner.services import EvidenceKeeper
from relay_events.runner.testing.app import AppRunner
from relay_events.sandbox import scratch


@dataclass(frozen=True)
class Walkthrough:
    """One judge's use of the product. `app` is None where it gets none."""

    app: RunningApp | None = None

    def check(self, report: Report) -> None:
        """Refuse a pass that does not say how the product was used, and a screenshot that is not there."""
        if self.app is None:
            return
        names = (name for score in report.scorecard for name in score.screenshots[:MOST_PICTURES])
        if absent := [name[:200] for name in names if not self._picture(name)]:
            raise InvalidReport(f"these screenshots are no pictures in {self.app.screenshots}: {', '.join(absent[:5])}")
        if report.verdict == "pass" and not (report.scorecard and all(score.steps for score in report.scorecard)):
            raise InvalidReport(f"a pass needs a scorecard whose entries give the `steps` taken at {self.app.url}")

    def with_pictures(self, report: Report, evidence: EvidenceKeeper) -> Report:
        """Put the screenshots on the scorecard. Only Relay names evidence, so an agent's own `pictures` go."""

        def kept(score: Score) -> Score:
            found = {name: data for name in score.screenshots[:MOST_PICTURES] if (data := self._picture(name))}
            names = tuple(Path(name).name for name in found)
            return score.model_copy(
                update={"screenshots": names, "pictures": tuple(map(evidence.keep, found.values()))}
            )

        return report.model_copy(update={"scorecard": tuple(map(kept, report.scorecard))})

    def _picture(self, name: str) -> bytes | None:
        is_name = name.isprintable() and len(name.encode()) < 250
        return read_picture(Path(self.app.screenshots), name) if self.app and is_name else None


@contextmanager
def walkthrough(apps: AppRunner, job: Job, lane: Lane) -> Iterator[Walkthrough]:
    """Start the product for a review, unless a person has ruled that it need not start."""
    checks = apps.settings().checks
    waived = any(waiver.code == "FAIL_APP" for waiver in lane.proof.waivers)
    if not checks.app or lane.phase not in ("review", "second") or waived:
        yield Walkthrough()
        return
    with scratch.folder() as folder:
        browser = server_command(checks.browser, folder)
        with apps.running(job, span(lane)[1], lane.number) as url:
            yield Walkthrough(RunningApp(url=url, browser=browser, screenshots=str(folder)))
