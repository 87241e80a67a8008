"""A drawn chart or diagram, as it is kept in evidence. Faces show it with no drawing library."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import StringConstraints, ValidationError

from relay_events.aggregates.terms import Value

Outline = Annotated[str, StringConstraints(pattern=r"^[-+.,\s0-9eMmLlHhVvCcSsQqTtAaZz]*$")]
"""The `d` of an SVG path."""
Transform = Annotated[str, StringConstraints(pattern=r"^(\s*(translate|rotate|scale)\([-+.,\s0-9e]*\))*$")]
Box = tuple[float, float, float, float]
"""Left, top, width and height."""


class Undrawable(Exception):
    """Gives the cause as the end of a sentence, for the agent that has to mend it."""


class Place(Value):
    """Where something lies in the picture: closed `areas` and thin `lines`, of which only the part in `clip` shows."""

    areas: tuple[Outline, ...] = ()
    lines: tuple[Outline, ...] = ()
    transform: Transform = ""
    clip: Box | None = None


class Spot(Value):
    """Something to point at. No other has its `name`; `label` is for a person, and `data` for the agent."""

    on: Literal["mark", "node", "edge"]
    name: str
    label: str
    data: dict[str, Any]
    place: Place

    @property
    def said(self) -> str:
        return f"{self.name} ({self.label})" if self.label else self.name

    @property
    def quote(self) -> str:
        return json.dumps(self.data, ensure_ascii=False)


class Drawing(Value):
    """Later `spots` lie over earlier ones."""

    svg: str
    width: float
    height: float
    spots: tuple[Spot, ...]

    @classmethod
    def read(cls, kept: bytes | str | None) -> Self | None:
        """None for evidence that is gone, or is no drawing."""
        try:
            return cls.model_validate_json(kept or "")
        except ValidationError:
            return None
