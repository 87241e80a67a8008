"""`/relay`. The same words work in a direct message, and after a mention of the bot."""

import asyncio
import re
from collections.abc import Iterable

from chatops import precedents
from chatops.places import line_in
from chatops.slack import text
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.marks import LATER
from chatops.slack.blocks.markup import bold, code, link, mention
from chatops.slack.context import BotContext
from chatops.slack.incoming.parse import understand
from chatops.slack.incoming.request import TAKEN, Response, SlackRequest, offering, saying
from chatops.slack.incoming.verbs import SPANNING, USAGE, VERBS, parse, split, split_after, within
from chatops.slack.people import SlackUser
from chatops.slack.views import access, decided, home, lists, parts, story, why
from chatops.slack.views.home import Outlook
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
from relay_events.overview import Overview, Seen
from relay_events.policy import permissions

_NAMING = "A command goes to its channel's project. To pick one, begin with its name, or write as in api#3 or api#D1."


async def run(request: SlackRequest) -> Response:
    return await obey(request, *parse(within(request.context.relay, text.read(request.received.text).words)))


async def obey(request: SlackRequest, verb: str, rest: str) -> Response:
    if verb == "add":
        return await add(request, rest, request.received.files)
    if verb == "signoff":
        return await _offer_sign_off(request, rest)
    return await asyncio.to_thread(query, request.context, request.member, verb, rest)


async def add(request: SlackRequest, prompt: str, files: Iterable[str], branch: str = "") -> Response:
    channel, pictures = await request.context.channel(), await request.pictures(files)
    brought = Brought(branch=branch) if branch else None
    relay, actor = request.context.relay, request.member.actor()
    permissions.check_known(actor, relay.settings())  # A stranger must learn nothing of the forge's tickets.
    prompt, after = split_after(prompt)
    prompt, ticket = await asyncio.to_thread(with_ticket, relay, prompt)
    lane = await request.do(actor, lanes.add, prompt, after=after, pictures=pictures, brought=brought, ticket=ticket)
    return saying(f"Lane {lane} is added. It has a thread of its own in " + mention(channel) + ".", TAKEN)


def across(outlook: Outlook, verb: str, rest: str) -> Response:
    """Answer a command that is about all of a person's projects."""
    if verb not in SPANNING - {"help"}:
        return _help(verb, several=any(mark.name for mark in outlook.marks.values()))
    if not outlook.overview.seen:
        return Response(surfaces.message(access.STRANGER, access.offer(access.STRANGER, outlook.closed)))
    if verb == "hand":
        return _titled("Your hand", home.hand(outlook))
    found = outlook.marked(outlook.overview.decisions(rest, decided.MOST + 1))
    listing = decided.listing(found, precedents.NONE_FOUND if rest else precedents.NONE_YET)
    return _titled("Decisions", [*outlook.caveats(), *listing])


def query(context: BotContext, member: SlackUser, verb: str, rest: str) -> Response:
    """Answer from one project. The caller marks the response."""
    relay = context.relay
    if verb not in VERBS - SPANNING:
        seen = [Seen(relay, context.name, member.names)] if member.known else []
        return across(Outlook(Overview(seen, []), {relay: LATER}, {context.name: context.mark()}), verb, rest)
    if not member.known:
        raise Refused("not_allowed", access.STRANGER)
    match verb:
        case "lanes":
            return _titled("Lanes", lists.lane_rows([(LATER, row) for row in relay.views.current_lanes(finished=5)]))
        case "lane":
            return _lane(relay, rest)
        case "card":
            card = relay.views.card(rest)
            return offering(f"{card['id']}: {parts.headline(card)}", press("Open", "open", card["id"]))
        case "why":
            return _why(relay, rest)
        case "web":
            if not member.own:
                raise Refused("not_allowed", "A link is personal. Ask for an entry of your own under [people].")
            address = link(signin.link_for(relay, member.own[0], proved=member.proved), "Open the track")
            return saying(
                address + f". The link signs in as {member.own[0]}, once, and soon expires, so keep it to yourself."
            )
    return _titled("Rules", lists.rules([(LATER, row) for row in relay.views.rules()]))


async def sign(request: SlackRequest, source: str, commits: str) -> Response:
    """Sign exactly the `commits` that were shown. `source` is the command that asked for it."""
    relay = request.context.relay
    incoming = await asyncio.to_thread(relay.app.snapshots.get, Incoming, source)
    asked = incoming.received
    if incoming.edited:
        raise Refused("edited", "That command has been edited since, so nothing was signed. Send it again.")
    name, meaning = split(parse(within(relay, (await understand(request.context, asked.text)).words))[1])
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
        raise Refused("not_allowed", access.STRANGER)
    relay = request.context.relay
    await asyncio.to_thread(relay.app.check_may_steer, request.member.actor())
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


def _help(verb: str, *, several: bool) -> Response:
    return _titled(
        "What Relay can do" if verb in ("", "help") else f"Relay has no command {verb[:40]}. It can do these:",
        [
            layout.bullets(code(f"/relay {usage}") + f" {does}" for usage, does in USAGE.items()),
            layout.context("To answer a card, click an option or reply in its thread."),
            layout.context(_NAMING if several else None),
        ],
    )


def _titled(title: str, blocks: Blocks) -> Response:
    return Response(surfaces.message(title, [layout.section(bold(title)), *blocks]))
