"""Each kind of decision has one colour, the same everywhere. It always comes with the kind's name."""

from typing import NamedTuple


class KindStyle(NamedTuple):
    name: str
    ansi: str
    light: str
    dark: str
    emoji: str


KINDS = {
    "decide": KindStyle("Decide", "94", "#1d5fd1", "#7fb0ff", "large_blue_circle"),
    "correct": KindStyle("Correct", "33", "#9a5b00", "#f2b54a", "large_yellow_circle"),
    "pick": KindStyle("Pick", "95", "#8337c7", "#cf9dff", "large_purple_circle"),
    "investigate": KindStyle("Investigate", "32", "#12753f", "#5fd495", "large_green_circle"),
    "confirm": KindStyle("Confirm", "91", "#c2232d", "#ff8f8f", "red_circle"),
    # A review is no decision, and so has no colour.
    "review": KindStyle("Review", "39", "#454a54", "#c3c8d1", "white_circle"),
}
