"""Switches the engine's vetoes off, to see which wrong credits each prevents.

In seeds 0 to 69, `histories --without NAME` gives 15 for `stranded`, and one each for `lost` and `edited-in-place`.
Where the random histories show none for a veto, tests/provenance has a history that goes wrong without it.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

VETOES: dict[str, tuple[str, object]] = {
    "rivals": ("align.Rivals.of", False),
    "doubled": ("align.doubled", ()),
    "torn": ("align.torn", ()),
    "idiom": ("align.idiom", False),
    "fragments": ("align.fragments", ()),
    "stranded": ("align.stranded", ()),
    "misclosing": ("align.misclosing", ()),
    "edited-in-place": ("change.edited_in_place", False),
    "left-whole": ("change.left_whole", ()),
    "lost": ("change.CommitChange._lost", False),
    "contested-rename": ("change.CommitChange._contested", False),
    "original-elsewhere": ("content.Recogniser._copies", set()),
    "copied-with": ("content.Recogniser._copied_with", False),
    "came-first": ("content.Recogniser._could_hold", True),
}
"""Each one's function, and what that answers when it has no objection."""


@contextmanager
def without(vetoes: Iterable[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for name, answer in map(VETOES.__getitem__, vetoes):
            stack.enter_context(patch(f"relay_events.provenance.{name}", lambda *_, answer=answer, **__: answer))
        yield
