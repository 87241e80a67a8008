"""An exhibit as an agent writes it, on a board or in a report."""

from collections.abc import Sequence
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from relay_events.aggregates.terms import ExhibitKind

MOST_EXHIBITS = 10
DRAWN = ("chart", "diagram")

Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)]
Row = Annotated[list[Prose | bool | int | float | None], Field(max_length=30)]


class ExhibitForm(BaseModel):
    """Something to look at: exactly one of picture, diff, table, text, chart and diagram."""

    model_config = ConfigDict(defer_build=True)

    title: Line
    picture: Line | None = Field(None, description="A path from the repository's root.")
    diff: str | None = None
    table: list[Row] | None = Field(None, min_length=1, max_length=500, description="Rows, the headings first.")
    text: str | None = None
    chart: str | dict[str, Any] | None = Field(None, description="Vega-Lite, with its rows in data.values.")
    diagram: str | None = Field(None, description="Graphviz DOT.")

    @property
    def kind(self) -> ExhibitKind:
        return self._given()[0]

    def _given(self) -> list[ExhibitKind]:
        return [kind for kind in get_args(ExhibitKind) if getattr(self, kind)]

    @model_validator(mode="after")
    def _one_content(self) -> Self:
        if len(self._given()) != 1:
            raise ValueError("needs exactly one of picture, diff, table, text, chart and diagram")
        return self


def with_own_titles(forms: Sequence[ExhibitForm]) -> Sequence[ExhibitForm]:
    """Refuse a chart or diagram that shares its title, by which comments name it."""
    titles = [form.title for form in forms]
    if any(form.kind in DRAWN and titles.count(form.title) > 1 for form in forms):
        raise ValueError("needs a title of its own for each chart and diagram")
    return forms
