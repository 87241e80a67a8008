"""App Home: my hand in order, my lanes, Worth knowing and the rules."""

from chatops.hands import blocked_for, in_their_place, problems_for
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import Json
from chatops.slack.people import SlackUser
from chatops.slack.views import lists
from chatops.slack.views.parts import Blocks, press
from relay_events.bootstrap import Relay
from relay_events.overview import hand_of

STRANGER = "Relay does not know you yet. Ask to be added under [people] in relay.toml."


def hand(relay: Relay, member: SlackUser) -> Blocks:
    """The cards, and what lies beside them."""
    names = member.names
    cards, blocked = hand_of(relay, names), blocked_for(relay, names)
    return [
        *(lists.hand(cards) if cards or not blocked else []),
        *lists.blocked(blocked),
        *lists.news("Reported problems", [each.sentence for each in problems_for(relay, names)]),
        *lists.news("In your place", [each.sentence for each in in_their_place(relay, names)]),
    ]


def view(relay: Relay, member: SlackUser) -> Json:
    if not member.known:
        return surfaces.home([layout.section(STRANGER)])
    views = relay.views
    mine = [row for row in views.current_lanes(finished=50) if row["author"] in member.names]
    done = [row for row in mine if row["column"] == "done"]
    return surfaces.home(
        [
            layout.header("Your hand"),
            *hand(relay, member),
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
