"""App Home: my hand in order, my lanes, Worth knowing and the rules."""

from chatops.hands import hand_of
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import Json
from chatops.slack.people import Visitor
from chatops.slack.views import lists
from chatops.slack.views.parts import press
from relay_events.bootstrap import Relay

STRANGER = "Relay does not know you yet. Ask to be added under [people] in relay.toml."


def view(relay: Relay, visitor: Visitor) -> Json:
    if not visitor.known:
        return surfaces.home([layout.section(STRANGER)])
    views = relay.views
    mine = [row for row in views.current_lanes(finished=50) if row["author"] in visitor.names]
    done = [row for row in mine if row["column"] == "done"]
    return surfaces.home(
        [
            layout.header("Your hand"),
            *lists.hand(hand_of(relay, visitor.names)),
            layout.divider(),
            layout.header("Your lanes"),
            *lists.lane_rows([row for row in mine if row not in done[:-3]]),
            layout.actions(press("New lane", "ask_new_lane")),
            layout.divider(),
            layout.header("Worth knowing"),
            *lists.notes(views.notes(last=5)[::-1]),
            layout.divider(),
            layout.header("Rules"),
            *lists.rules(views.rules()),
        ]
    )
