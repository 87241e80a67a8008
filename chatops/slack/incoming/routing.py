"""Which project a command or a message outside Relay's threads is for. Where that is not certain, Relay asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from chatops.hands import undoable
from chatops.slack.connection import SlackConnection
from chatops.slack.context import BotContext
from chatops.slack.incoming import verbs
from chatops.slack.people import SlackUser
from chatops.slack.served import Served
from chatops.slack.views import parts
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.errors import Refused
from relay_events.overview import hand_of

STILL_IN_MIND = timedelta(days=1)
"""An answer may be meant for a card that someone else has just answered, so that card still counts for this long."""
SHARED_APP = (
    "Another Relay server seems to be connected to this Slack app. Each gets only some of what is sent, and knows "
    "only its own projects. Tell whoever runs Relay."
)
_MAYBE_SHARED = "Relay asks because it cannot rule out that another server, with other projects, is on this Slack app."


@dataclass(frozen=True)
class Unclear:
    """The projects that may be meant, with what would be answered in each. Or else, those that are `closed` to them."""

    choices: dict[BotContext, str]
    note: str = ""
    closed: Sequence[BotContext] = ()


class Router:
    def __init__(self, served: Served, connection: SlackConnection) -> None:
        self._served, self._connection = served, connection

    async def route(
        self, received: IncomingReceived, words: str, channel: str, *, late: bool = False
    ) -> BotContext | Unclear:
        """Of what is read `late`, nothing is inferred: the cards may have changed, or another server may have asked."""
        served, direct = self._served, channel.startswith("D")
        if name := verbs.split_project(words, served.projects)[0]:
            return served.named(name)
        here = [] if direct else await served.in_channel(channel)
        if len(here) == 1:
            if verbs.is_query(words) or await self._connection.others() <= await served.peers():
                return here[0]
            return Unclear({here[0]: ""}, self._crowding())
        choices = {served.only: ""} if served.only else await self._choices(received, words, here or list(served))
        if not choices:
            return Unclear({}, closed=here or list(served))
        if not (direct or here or served.only) or len(choices) > 1 or (late and not served.only):
            return Unclear(choices, SHARED_APP if self._connection.census.shared else "")
        if await self._connection.others():
            return Unclear(choices, self._crowding())
        if served.projects.unopened:
            return Unclear(choices, "A project of this server is out of order, and so is not offered.")
        return next(iter(choices))

    def _crowding(self) -> str:
        return SHARED_APP if self._connection.census.shared else _MAYBE_SHARED

    async def _choices(self, received: IncomingReceived, words: str, among: list[BotContext]) -> dict[BotContext, str]:
        members = await self._served.members(received.sender, received.workspace)
        listed = {each: "" for each in among if each in members and members[each].known}
        if received.action != "message":
            return listed
        look: Callable[[BotContext, SlackUser], str | None]
        if about := verbs.ABOUT_A_CARD.fullmatch(words):
            look, lacking = partial(_card, about[1], received.sent_at), f"has an open {about[1].upper()}"
        elif words.isdecimal():
            look, lacking = _waiting, "has a card that waits for you"
        elif verbs.is_undo(words):
            look, lacking = _undoable, "has anything for you to undo"
        else:
            return listed
        found = await self._served.where(lambda each: look(each, members[each]), members.keys() & set(among))
        if listed and not found:
            raise Refused("no_card", f"None of your projects {lacking}, so nothing was done.")
        return {each: found[each] for each in among if each in found}


def _card(key: str, sent_at: datetime, context: BotContext, member: SlackUser) -> str | None:
    views = context.relay.views
    try:
        card = views.card(key)
    except Refused:
        return None
    if not (member.known or {*member.names} & {*card["to"], *card["authors"]}):
        return None
    if card["status"] == "open":
        return parts.headline(card)
    *_, last = views.events(stream=f"{'review' if card['kind'] == 'review' else 'decision'}:{card['id']}")
    recent = sent_at - datetime.fromisoformat(last["at"]) < STILL_IN_MIND
    return f"{parts.headline(card)} (no longer open)" if recent else None


def _waiting(context: BotContext, member: SlackUser) -> str:
    return "; ".join(map(parts.headline, hand_of(context.relay, member.names)))


def _undoable(context: BotContext, member: SlackUser) -> str:
    return "; ".join(map(parts.headline, undoable(context.relay.views.live_cards(), *member.names)))
