"""A measure beside its yardstick."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    title: str
    ours: float
    yardstick: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self) -> float:
        return self.ours / self.yardstick

    @property
    def holds(self) -> bool:
        return self.ratio >= (self.at_least or 0) and (self.at_most is None or self.ratio <= self.at_most)

    def __str__(self) -> str:
        line = f"{self.title}: {_short(self.ours)} against {_short(self.yardstick)} {self.unit} = {self.ratio:.3g}"
        if self.at_least is None and self.at_most is None:
            return line
        target = f"at least {self.at_least}" if self.at_most is None else f"at most {self.at_most}"
        return f"{line} ({target}: {'holds' if self.holds else 'MISSED'})"


def in_turns(rounds: int, *sides: Callable[[], Sequence[float]]) -> list[list[float]]:
    """The medians of each side's measures. Sides take turns, so that noise meets all, after one turn to warm up."""
    turns = [[side() for side in sides] for _ in range(rounds + 1)][1:]
    return [[median(values) for values in zip(*side, strict=True)] for side in zip(*turns, strict=True)]


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
