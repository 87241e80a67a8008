"""Gathers what a report shows beside its questions."""

from pathlib import Path

from relay_events.agents.protocol import MinorFault, Report
from relay_events.aggregates.decision.events import Exhibit
from relay_events.exhibits.preparing import Shown, prepare
from relay_events.exhibits.process import NoExtra
from relay_events.pictures import picture_format, read_picture
from relay_events.runner.services import EvidenceKeeper
from relay_events.secrets.masking import Masker


class ReportExhibits:
    """Draws them as the report is checked, so that the agent hears of a fault, and stores them once it is taken."""

    def __init__(self, masker: Masker, folder: Path) -> None:
        self._masker, self._folder = masker, folder
        self._shown: list[list[Shown]] = []

    def check(self, report: Report) -> None:
        self._shown = prepare([question.exhibits for question in report.questions], self._masker, self._picture)
        for question, shown in zip(report.questions, self._shown, strict=True):
            shown += [
                Shown("picture", option.label, picture, number)
                for number, option in enumerate(question.options, 1)
                if option.image and (picture := self._picture(option.image))
            ]
        faulty = [x for shown in self._shown for x in shown if x.fault and not isinstance(x.fault, NoExtra)]
        if faulty:
            raise MinorFault("; ".join(each.problem for each in faulty[:3]))

    def store(self, evidence: EvidenceKeeper) -> tuple[tuple[Exhibit, ...], ...]:
        return tuple(tuple(each.store(evidence.keep_exactly) for each in shown) for shown in self._shown)

    def _picture(self, name: str) -> bytes | None:
        data = read_picture(self._folder, name)
        return self._masker.mask_bytes(data) if data and picture_format(data) == "svg" else data
