"""`/relay`. The same words work in a direct message, and after a mention of the bot."""

import asyncio
import re
from collections.abc import Iterable

from chatops import precedents
from chatops.places import line_in
from chatops.slack import text
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import bold, code, link, mention
from chatops.slack.incoming.parse import understand
from chatops.slack.incoming.request import TAKEN, Response, SlackRequest, saying
from chatops.slack.people import SlackUser
from chatops.slack.views import decided, home, lists, story, why
from chatops.slack.views.parts import Blocks, press
from chatops.tickets import with_ticket
from chatops.web import signin
from relay_events.aggregates.chat.incoming import Incoming
from relay_events.aggregates.lane.events import Brought
from relay_events.application import auditing
from relay_events.application.lanes import commands as lanes
from relay_events.audit.release import release
from relay_events.audit.signoff import describe, range_to_sign
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.policy import permissions

USAGE = {
    "add PROMPT": "starts a lane, with a thread of its own. A ticket's number or address will do",
    "hand": "shows what waits for you",
    "lanes": "shows where the lanes stand",
    "lane N": "shows a lane's contract, its story and its diff",
    "why FILE:LINE": "tells which lane and decisions a line comes from",
    "decisions WORDS": "finds what was decided, or without words shows the latest",
    "rules": "shows the rules, and those on offer",
    "signoff A..B MEANING": "shows a range of commits, for you to sign off on the record",
    "web": "gives you a link that signs you in to the track",
    "help": "shows this",
}
VERBS = {usage.split()[0] for usage in USAGE}
WRITING = {"add", "signoff"}
"""These go through the inbox. The others leave no trace on the log."""


def split(words: str) -> tuple[str, str]:
    """The first word, and the rest as it was written."""
    first, rest = [*words.split(None, 1), "", ""][:2]
    return first, rest


def parse(words: str) -> tuple[str, str]:
    verb, rest = split(words)
    return verb.casefold(), rest


def is_query(words: str) -> bool:
    """Whether a message asks for a list or a story, and is no sentence that merely begins with the same word."""
    verb, rest = parse(words)
    if verb == "lane":
        return rest.isdecimal()
    if verb == "decisions":
        return len(rest.split()) <= 4
    if verb == "why":
        return re.search(r":[0-9-]+`?$", rest) is not None
    return verb in VERBS - WRITING and not rest


async def run(request: SlackRequest) -> Response:
    verb, rest = parse(text.read(request.received.text).words)
    return await obey(request, verb, rest)


async def obey(request: SlackRequest, verb: str, rest: str) -> Response:
    if verb == "add":
        return await add(request, rest, request.received.files)
    if verb == "signoff":
        return await _offer_sign_off(request, rest)
    return await asyncio.to_thread(query, request.context.relay, request.member, verb, rest)


async def add(request: SlackRequest, prompt: str, files: Iterable[str], branch: str = "") -> Response:
    channel, pictures = await request.context.channel(), await request.pictures(files)
    brought = Brought(branch=branch) if branch else None
    relay, actor = request.context.relay, request.member.actor()
    permissions.check_known(actor, relay.settings())  # A stranger must learn nothing of the forge's tickets.
    prompt, ticket = await asyncio.to_thread(with_ticket, relay, prompt)
    lane = await request.do(actor, lanes.add, prompt, pictures=pictures, brought=brought, ticket=ticket)
    return saying(f"Lane {lane} is added. It has a thread of its own in " + mention(channel) + ".", TAKEN)


def query(relay: Relay, member: SlackUser, verb: str, rest: str) -> Response:
    if verb not in VERBS - {"help"}:
        return _help(verb)
    if not member.known:
        raise Refused("not_allowed", home.STRANGER)
    match verb:
        case "hand":
            return _titled("Your hand", home.hand(relay, member))
        case "lanes":
            return _titled("Lanes", lists.lane_rows(relay.views.current_lanes(finished=5)))
        case "lane":
            return _lane(relay, rest)
        case "why":
            return _why(relay, rest)
        case "decisions":
            found = relay.views.memory.decisions(rest, decided.MOST + 1)
            return _titled("Decisions", decided.listing(found, precedents.NONE_FOUND if rest else precedents.NONE_YET))
        case "web":
            if not member.own:
                raise Refused("not_allowed", "A link is personal. Ask for an entry of your own under [people].")
            address = link(signin.link_for(relay, member.own[0]), "Open the track")
            return saying(
                address + f". The link signs in as {member.own[0]}, once, and soon expires, so keep it to yourself."
            )
    return _titled("Rules", lists.rules(relay.views.rules()))


async def sign(request: SlackRequest, source: str, commits: str) -> Response:
    """Sign exactly the `commits` that were shown. `source` is the command that asked for it."""
    relay = request.context.relay
    incoming = await asyncio.to_thread(relay.app.snapshots.get, Incoming, source)
    asked = incoming.received
    if incoming.edited:
        raise Refused("edited", "That command has been edited since, so nothing was signed. Send it again.")
    name, meaning = split(parse((await understand(request.context, asked.text)).words)[1])
    it = await asyncio.to_thread(release, relay.repo, relay.views, relay.journal.log_id(), commits)
    signed = await request.do(
        request.member.actor(), auditing.sign, name, it.old, it.new, it.commits, it.lanes, meaning
    )
    return saying(
        f"{signed.signoff} is on the record. You signed off {name}, up to {signed.new[:10]}: {signed.meaning}"
    )


async def _offer_sign_off(request: SlackRequest, words: str) -> Response:
    commits, meaning = split(words)
    if not (commits and meaning):
        raise Refused("usage", "Give a range and what signing means, as in /relay signoff v1..v2 Approved for release")
    if not request.member.known:
        raise Refused("not_allowed", home.STRANGER)
    relay = request.context.relay
    it = await asyncio.to_thread(range_to_sign, relay.app, relay.bases.current, commits, head_is_base=True)
    summary, *listed = map(relay.masker.mask, await asyncio.to_thread(describe, relay.bases.current, it))
    exact = f"{it.old}..{it.new}" if it.old else it.new
    return _titled(
        "Sign this off? Nothing is signed yet.",
        [
            layout.paragraph(summary),
            layout.preformatted("\n".join(listed)),
            layout.paragraph(bold("Your signature means: ") + meaning),
            layout.actions(press("Sign off", "sign", request.incoming.key, exact, style="primary")),
        ],
    )


def _lane(relay: Relay, number: str) -> Response:
    if not re.fullmatch(r"[0-9]{1,9}", number):
        raise Refused("usage", "Give a lane's number, as in /relay lane 4")
    return Response(story.message(relay, int(number)))


def _why(relay: Relay, place: str) -> Response:
    """Of the base branch: what lies on the server's disk means nothing to someone in Slack."""
    path, number = line_in(text.as_typed(place).strip("`"))
    [line] = relay.explainer.why(path.removeprefix("./"), range(number, number + 1), relay.bases.current.tip())
    return _titled(f"{path}:{number}", why.blocks(line | {"text": relay.masker.mask(line["text"])}))


def _help(verb: str) -> Response:
    return _titled(
        "What Relay can do" if verb in ("", "help") else f"Relay has no command {verb[:40]}. It can do these:",
        [
            layout.bullets(code(f"/relay {usage}") + f" {does}" for usage, does in USAGE.items()),
            layout.context("To answer a card, click an option or reply in its thread."),
        ],
    )


def _titled(title: str, blocks: Blocks) -> Response:
    return Response(surfaces.message(title, [layout.section(bold(title)), *blocks]))
