"""A typeface made of pen strokes, which are in strokes.txt."""

import math
import unicodedata
from functools import cache
from itertools import pairwise, product
from pathlib import Path

EM, GAP, SPACE = 20, 3.3, 5
_LINES = Path(__file__).with_name("strokes.txt").read_text(encoding="utf-8").splitlines()
_PATHS = {line[0]: line[2:] for line in _LINES if line and not line.startswith("#")}
_ACCENTS = {"\u0300": "-2,15 1,13", "\u0301": "-1,13 2,15", "\u0302": "-2.5,13 0,15 2.5,13"}
_ACCENTS["\u0308"] = "-2.2,13.6 -2.2,14 | 2.2,13.6 2.2,14"

Stroke = list[complex]


def width(text: str, size: float) -> float:
    return sum(_advance(letter) for letter in text) * size / EM


def wrap(text: str, size: float, room: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@cache
def pixels(letter: str, size: float, bold: bool) -> dict[tuple[int, int], float]:
    """How much of each pixel the pen covers, counted from the letter's foot."""
    scale, covered = size / EM, dict[tuple[int, int], float]()
    reach = scale * (1.08 if bold else 0.78) + 0.5
    for stroke in _strokes(letter):
        for start, end in pairwise(point.conjugate() * scale for point in stroke):
            for x, y in product(_span(start.real, end.real, reach), _span(start.imag, end.imag, reach)):
                offset = complex(x, y + 0.5) - start
                along = min(max((offset / (end - start or 1)).real, 0), 1)
                cover = reach - abs(offset - along * (end - start))
                if cover > covered.get((x, y), 0):
                    covered[x, y] = cover
    return covered


def _span(one: float, other: float, reach: float) -> range:
    return range(math.floor(min(one, other) - reach), math.ceil(max(one, other) + reach))


@cache
def _advance(letter: str) -> float:
    return SPACE if letter.isspace() else _right(_strokes(letter)) + GAP


@cache
def _strokes(letter: str) -> list[Stroke]:
    if letter.isspace():
        return []
    plain, *accents = list(unicodedata.normalize("NFD", letter.replace("’", "'")))
    strokes = _parse(_PATHS.get("ı" if plain == "i" and accents else plain, _PATHS["□"]))
    above = complex(_right(strokes) / 2, 4 if plain.isupper() else 0)
    marks = [stroke for accent in accents if accent in _ACCENTS for stroke in _parse(_ACCENTS[accent])]
    return strokes + [[point + above for point in stroke] for stroke in marks]


def _right(strokes: list[Stroke]) -> float:
    return max(point.real for stroke in strokes for point in stroke)


def _parse(path: str) -> list[Stroke]:
    return [[point for step in stroke.split() for point in _points(step)] for stroke in path.split("|")]


def _points(step: str) -> Stroke:
    x, y, *arc = map(float, step.split(","))
    if not arc:
        return [complex(x, y)]
    across, up, start, end = arc
    parts = math.ceil(abs(end - start) / 20)
    angles = (math.radians(start + (end - start) * part / parts) for part in range(parts + 1))
    return [complex(x + across * math.cos(angle), y + up * math.sin(angle)) for angle in angles]
