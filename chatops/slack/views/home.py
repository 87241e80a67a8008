"""App Home and the hand: what waits for a person in all the projects that they may see, in one ranking."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from chatops.hands import blocked_for, in_their_place, problems_for
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.marks import Mark
from chatops.slack.blocks.markup import Json
from chatops.slack.views import access, lists
from chatops.slack.views.parts import Blocks, press
from relay_events.bootstrap import Relay
from relay_events.overview import Overview, Seen

T = TypeVar("T")
_NOTES, _DONE, _NEW_LANE_BUTTONS = 5, 3, 20


@dataclass(frozen=True)
class Outlook:
    """What one person can see. `closed` are the projects that do not list them, by name."""

    overview: Overview
    marks: Mapping[Relay, Mark]
    closed: Mapping[str, Mark]
    warning: str | None = None

    def rows(self, of: Callable[[Seen], Sequence[T]]) -> list[tuple[Mark, T]]:
        return [(self.marks[seen.relay], row) for seen in self.overview.seen for row in of(seen)]

    def marked(self, rows: Sequence[tuple[Seen, T]]) -> list[tuple[Mark, T]]:
        return [(self.marks[seen.relay], row) for seen, row in rows]

    def caveats(self) -> Blocks:
        """Why a list may lack something."""
        said = [*(each.sentence for each in self.overview.unread), self.warning]
        return [layout.context(*(f":warning: {each}" for each in said if each))]


def hand(outlook: Outlook) -> Blocks:
    """The cards, and what lies beside them."""
    cards = outlook.marked(outlook.overview.hand())
    blocked = outlook.rows(lambda seen: blocked_for(seen.relay, seen.names))
    problems = outlook.rows(lambda seen: [each.sentence for each in problems_for(seen.relay, seen.names)])
    passed_over = outlook.rows(lambda seen: [each.sentence for each in in_their_place(seen.relay, seen.names)])
    return [
        *outlook.caveats(),
        *(lists.hand(cards) if cards or not blocked else []),
        *lists.blocked(blocked),
        *lists.news("Reported problems", problems),
        *lists.news("In your place", passed_over),
    ]


def view(outlook: Outlook) -> Json:
    if not outlook.overview.seen:
        return surfaces.home(access.offer(access.STRANGER, outlook.closed))
    notes = sorted(outlook.rows(lambda seen: seen.relay.views.notes(last=_NOTES)), key=lambda each: each[1]["at"])
    return surfaces.home(
        [
            layout.header("Your hand"),
            *hand(outlook),
            layout.divider(),
            layout.header("Your lanes"),
            *_lanes(outlook),
            layout.divider(),
            layout.header("Worth knowing"),
            *lists.notes(notes[-_NOTES:][::-1]),
            layout.divider(),
            layout.header("Rules"),
            *lists.rules(outlook.rows(lambda seen: seen.relay.views.rules())),
        ]
    )


def _lanes(outlook: Outlook) -> Blocks:
    mine = outlook.rows(
        lambda seen: [row for row in seen.relay.views.current_lanes(finished=50) if row["author"] in seen.names]
    )
    done = sorted((each for each in mine if each[1]["column"] == "done"), key=lambda each: each[1]["added_at"])
    steered = [mark for mark in outlook.marks.values() if not mark.viewer]
    how = "/relay PROJECT add PROMPT starts a lane in any project." if steered[_NEW_LANE_BUTTONS:] else None
    labels = {mark: f"New lane in {mark.name}" if mark.name else "New lane" for mark in steered[:_NEW_LANE_BUTTONS]}
    buttons = (mark.on_button(press(label, "ask_new_lane")) for mark, label in labels.items())
    rows = lists.lane_rows([each for each in mine if each not in done[:-_DONE]])
    return [*rows, layout.actions(*buttons), layout.context(how)]
