"""Each kind of decision has one colour, the same everywhere. It always comes with the kind's name."""

from typing import NamedTuple


class Look(NamedTuple):
    name: str
    ansi: str
    light: str
    dark: str
    emoji: str


KINDS = {
    "decide": Look("Decide", "94", "#1d5fd1", "#7fb0ff", "large_blue_circle"),
    "correct": Look("Correct", "33", "#9a5b00", "#f2b54a", "large_yellow_circle"),
    "pick": Look("Pick", "95", "#8337c7", "#cf9dff", "large_purple_circle"),
    "investigate": Look("Investigate", "32", "#12753f", "#5fd495", "large_green_circle"),
    "confirm": Look("Confirm", "91", "#c2232d", "#ff8f8f", "red_circle"),
    # A review is no decision, and so has no colour.
    "review": Look("Review", "39", "#454a54", "#c3c8d1", "white_circle"),
}
