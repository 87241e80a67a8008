"""Turns a message into plain words, with people called by their names in the directory."""

import re
from dataclasses import dataclass

from chatops.slack import text
from chatops.slack.client import SlackClient
from chatops.slack.context import BotContext

_EMOJI = re.compile(r":[\w+'-]+:")


@dataclass(frozen=True)
class ParsedMessage:
    """A message's words. `to_relay` if it mentions the bot, which `words` and `mentions` leave out."""

    words: str
    mentions: tuple[str, ...] = ()
    only_mention: str | None = None
    to_relay: bool = False

    @property
    def says_something(self) -> bool:
        """More than emoji and punctuation."""
        return any(character.isalnum() for character in _EMOJI.sub("", self.words))


async def without_relay(client: SlackClient, written: str) -> tuple[str, bool]:
    """The text without its mentions of the bot, and whether it had any."""
    rest, mentions = re.subn(rf"<@{(await client.identity()).user_id}(\|[^<>]*)?>[:,]?", "", written)
    return rest, bool(mentions)


async def understand(context: BotContext, written: str) -> ParsedMessage:
    written, to_relay = await without_relay(context.client, written)
    said = text.read(written)
    names = {each: await context.people.name_of(each) for each in (*said.users, *said.groups)}
    mentions = tuple(names.values())
    alone = len(mentions) == 1 and not said.without_mentions.strip(" ?.!")
    return ParsedMessage(text.read(written, names).words, mentions, mentions[0] if alone else None, to_relay)
