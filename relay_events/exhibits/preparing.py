"""From exhibits as an agent wrote them to evidence: masked, drawn and stored."""

import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

from relay_events.aggregates.decision.events import Exhibit
from relay_events.aggregates.terms import ExhibitKind
from relay_events.exhibits.drawing import Drawing, Undrawable
from relay_events.exhibits.form import DRAWN, ExhibitForm
from relay_events.exhibits.masking import SourceMasker
from relay_events.exhibits.process import Drawn, NoExtra, draw_all
from relay_events.extras import install_command
from relay_events.secrets.masking import Masker

ReadPicture = Callable[[str], bytes | None]


class Shown(NamedTuple):
    """An exhibit, masked and not yet stored. A chart or diagram that is not `drawn` has a `fault`."""

    kind: ExhibitKind
    title: str
    data: bytes
    option: int | None = None
    drawn: Drawn | None = None
    fault: Undrawable | None = None

    @property
    def problem(self) -> str:
        return f'the {self.kind} "{self.title}" cannot be drawn: {self.fault}'

    def store(self, put: Callable[[bytes], str]) -> Exhibit:
        """Store it as evidence. What could not be drawn becomes a text: the cause, and then its source."""
        if self.fault:
            cause = str(self.fault)
            if isinstance(self.fault, NoExtra):  # The text is kept, and must still be true once the extra is there.
                mend = f"With it (`{install_command('charts')}`), later ones are drawn"
                cause = f"Relay's extra `charts` was missing when this was asked. {mend}"
            text = f"This {self.kind} is not drawn: {cause}.\n\n".encode(errors="replace") + self.data
            return Exhibit(kind="text", title=self.title, evidence=put(text))
        drawing, picture = map(put, self.drawn) if self.drawn else (None, None)
        evidence = put(self.data)
        return Exhibit(
            kind=self.kind, title=self.title, evidence=evidence, option=self.option, drawing=drawing, picture=picture
        )


def prepare(questions: Sequence[Sequence[ExhibitForm]], masker: Masker, read_picture: ReadPicture) -> list[list[Shown]]:
    """Prepare each question's exhibits. All are drawn in one go, since the libraries are slow to start."""
    sources = SourceMasker(masker)
    masked = [[_masked(form, masker, sources, read_picture) for form in forms] for forms in questions]
    due = dict.fromkeys((x.kind, x.data) for shown in masked for x in shown if x.kind in DRAWN and not x.fault)
    results = dict(zip(due, draw_all([(kind, data.decode()) for kind, data in due]), strict=True))

    def with_result(shown: Shown) -> Shown:
        result = results.get((shown.kind, shown.data))
        if isinstance(result, Undrawable):
            return shown._replace(fault=type(result)(masker.mask(str(result))))
        try:
            if result:
                sources.check(Drawing.model_validate_json(result.drawing))
        except Undrawable as fault:
            return shown._replace(data=b"", fault=fault)
        return shown._replace(drawn=result)

    return [[with_result(each) for each in shown] for shown in masked]


def _masked(form: ExhibitForm, masker: Masker, sources: SourceMasker, read_picture: ReadPicture) -> Shown:
    if form.picture:
        data = read_picture(form.picture)
        fault = None if data else Undrawable(f"{masker.mask(form.picture)} is no picture inside the repository")
        return Shown("picture", form.title, data or b"", fault=fault)
    if form.table:
        text = json.dumps([[masker.mask("" if cell is None else str(cell)) for cell in row] for row in form.table])
    elif form.diagram:
        text = sources.diagram(form.diagram)
    elif form.chart:
        try:
            text = sources.chart(form.chart)
        except Undrawable as fault:
            return Shown("chart", form.title, masker.mask(str(form.chart)).encode(errors="replace"), fault=fault)
    else:
        text = masker.mask(form.diff or form.text or "")
    return Shown(form.kind, form.title, text.encode(errors="replace"))
