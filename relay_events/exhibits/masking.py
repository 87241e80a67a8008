"""Takes secrets out of a chart or a diagram before it is drawn, since a picture cannot be masked."""

import html
import json
import re
from typing import Any

from relay_events.exhibits.drawing import Drawing, Undrawable
from relay_events.secrets.masking import MASK, Masker, replace
from relay_events.secrets.shapes import Found

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"', re.DOTALL)


class SourceMasker:
    """Keeps the source valid, and gives each secret a mark of its own, so that two bars or nodes stay two."""

    def __init__(self, masker: Masker) -> None:
        masker.refresh()
        self._masker = masker
        self._numbers: dict[str, int] = {}

    def diagram(self, source: str) -> str:
        return self._masked(source, "masked_{}")

    def chart(self, given: str | dict[str, Any]) -> str:
        """Mask each string by itself, and then the whole, where a key may say that its value is a password."""
        try:
            chart = self._strings(json.loads(given) if isinstance(given, str) else given)
            source = json.dumps(chart, ensure_ascii=False, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise Undrawable(f"it is not valid JSON ({error})") from None
        return self._masked(source, '"[masked {}]"')

    def check(self, drawing: Drawing) -> None:
        """Refuse a drawing that has put a secret together from parts or escapes."""
        shown = html.unescape(re.sub(r"<[^>]*>", "\n", drawing.svg))
        told = "\n".join(f"{spot.said}\n{spot.quote}" for spot in drawing.spots)
        if self._find(shown) or self._find(told):
            raise Undrawable("it would show a secret")

    def _strings(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._strings(key): self._strings(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._strings(item) for item in value]
        return self._masked(value) if isinstance(value, str) else value

    def _masked(self, text: str, outside_strings: str | None = None) -> str:
        found = self._find(text)
        strings = [string.span() for string in _STRING.finditer(text)] if found and outside_strings else []

        def mark(secret: Found) -> str:
            number = self._numbers.setdefault(text[secret.start : secret.end], len(self._numbers) + 1)
            if outside_strings and not any(start < secret.start < end for start, end in strings):
                return outside_strings.format(number)
            return MASK if number == 1 else f"[masked {number}]"

        return replace(text, found, mark)

    def _find(self, text: str) -> list[Found]:
        return self._masker.find(text) if self._masker.suspects(text) else []
