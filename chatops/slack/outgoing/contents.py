"""What a delivery shows now."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from chatops import story
from chatops.narration import narrate
from chatops.phrases import problem_text, taken_text
from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import Json, mention
from chatops.slack.views import access, cards, lanes, lists, parts, several, threads
from chatops.slack.views.parts import Blocks
from chatops.slack.views.render_context import RenderContext
from chatops.slack.views.talk import read_back
from relay_events.aggregates.access import AccessDeclined, AccessGranted, AccessRequested
from relay_events.aggregates.chat.delivery import DeliveryPlanned
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import LaneRetried, LaneUnblocked
from relay_events.aggregates.talk import Talk
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Card
from relay_events.projections.views import Views

STANDING = {"card", "read_back", "lane", "blocked", "offer", "access_request"}
"""These are kept up to date. The others are said once."""


@dataclass(frozen=True)
class MessageContent:
    """What one message shows. `text` is the notification. One that is `moot` is not worth posting any more.

    `card` is the card that it is, and `waiting` are the open cards in it. A `hint` is shown last, and
    changes without an event.
    """

    text: str
    blocks: Callable[[RenderContext], Blocks]
    final: bool = True
    moot: bool = False
    card: Card | None = None
    waiting: Sequence[Card] = ()
    hint: str | None = None


def content_of(planned: DeliveryPlanned, relay: Relay, channel: str) -> MessageContent:
    views = relay.views
    noun, _, key = planned.about.partition(":")
    if noun == "notes":
        notes = [note for note in views.notes(after=int(key)) if note["position"] <= planned.position]
        problems = f", {count} to look into" if (count := sum(note["problem"] for note in notes)) else ""
        return MessageContent(f"Worth knowing: {len(notes)} new{problems}", lambda _: lists.digest(notes))
    if noun == "rule":
        return _offer(key, views)
    entry = next(views.events(after=planned.position - 1))
    if noun == "lane":
        return _of_lane(planned, int(key), entry, relay)
    if noun == "project":
        return _of_access(entry, relay)
    if noun == "escape":
        row = views.lane(entry["data"]["lane"])
        return MessageContent(problem_text(entry), partial(lanes.problem, row, entry, planned.person or ""))
    if noun == "talk":
        return _of_talk(relay.app.snapshots.get(Talk, key), entry["data"], views)
    card = views.with_precedents(views.card(key)) if planned.kind == "card" else views.card(key)
    if card["sent_with"] and planned.kind in ("card", "reminder", "elsewhere"):
        return _of_several(planned, [views.card(each) for each in card["sent_with"]], channel)
    return _of_card(planned, card, entry, channel)


def _of_several(planned: DeliveryPlanned, sent: list[Card], channel: str) -> MessageContent:
    waiting, headline = [card for card in sent if card["status"] == "open"], several.headline(sent)
    if planned.kind == "card":
        over = not any(card["status"] in ("open", "answered") for card in sent)
        return MessageContent(headline, partial(several.blocks, sent), final=over, waiting=waiting)
    if planned.kind == "reminder":
        return MessageContent(headline, partial(several.reminder, waiting), moot=not waiting)
    theirs = [card for card in waiting if planned.person in card["to"]]
    pointer = partial(several.elsewhere, theirs, planned.person or "", mention(channel))
    return MessageContent(headline, pointer, moot=not theirs)


def _of_card(planned: DeliveryPlanned, card: Card, entry: Json, channel: str) -> MessageContent:
    over, headline, person = card["status"] not in ("open", "answered"), parts.headline(card), planned.person or ""
    match planned.kind:
        case "card":
            waiting = [card] if card["status"] == "open" else []
            return MessageContent(headline, partial(cards.blocks, card), final=over, card=card, waiting=waiting)
        case "read_back":
            saying = card["sayings"][entry["data"]["number"] - 1]
            talk, text = threads.is_talk(saying), f"The agent on {card['id']}: {card['title']}"
            return MessageContent(
                text, partial(threads.read_back, card, saying), final=over or talk, moot=over and not talk
            )
        case "reply":
            exchange = card["exchanges"][entry["data"]["number"] - 1]
            return MessageContent(f"The agent replies: {exchange['reply']}", partial(threads.reply, exchange))
        case "passed_over":
            return MessageContent(narrate(entry) or headline, partial(threads.passed_over, card, entry, person))
        case "elsewhere":
            return MessageContent(headline, partial(threads.elsewhere, card, person, mention(channel)), moot=over)
    moot = card["status"] != "open"
    return MessageContent(headline, lambda render: [layout.section(threads.nudge(card, entry, render))], moot=moot)


def _of_lane(planned: DeliveryPlanned, lane: int, entry: Json, relay: Relay) -> MessageContent:
    views = relay.views
    row = views.lane(lane, activity=planned.kind == "lane")
    prompt, person = parts.line(row["prompt"]), planned.person or ""
    match planned.kind:
        case "lane":
            return MessageContent(
                f"Lane {lane}: {prompt}", partial(lanes.head, row), final=row["column"] == "done", hint=row["activity"]
            )
        case "blocked":
            since = views.events(after=planned.position, lane=lane, types=[LaneRetried, LaneUnblocked])
            text, told = f"Lane {lane} is blocked: {prompt}", next(story.tell([entry]))
            if any(since) or (blockage := story.blockage(relay, row)) is None:
                return MessageContent(text, lambda _: lanes.was_blocked(lane, told.sentence), moot=True)
            return MessageContent(text, partial(lanes.blocked, blockage, person or row["author"]), final=False)
        case "landed":
            return MessageContent(f"Lane {lane} has landed: {prompt}", partial(lanes.landed, row))
        case "problem":
            return MessageContent(problem_text(entry), partial(lanes.reverted, row, entry, person))
        case "handed_out" | "still_taken":
            if not (row["taken_by"] and (taken := relay.app.snapshots.get(Lane, lane).waits.taken)):
                return MessageContent(f"Lane {lane}", lambda _: [], moot=True)
            how = taken_text(taken.by, taken.branch, taken.remote)
            return MessageContent(f"Lane {lane} is taken: {prompt}", partial(lanes.taken, row, how, person))
        case "answered":
            return MessageContent(f"Lane {lane} has an answer: {prompt}", partial(lanes.answered, row))
        case "requirement":
            return MessageContent(narrate(entry) or "", partial(lanes.requirement, row, entry))
        case "remarked":
            return MessageContent(
                f"{entry['actor']['name']} replied about lane {lane}", partial(lanes.remark, row, entry)
            )
    return MessageContent(f"Landed: {prompt}", partial(lanes.notice, row, person, entry["data"]["watchers"][person]))


def _of_access(entry: Json, relay: Relay) -> MessageContent:
    project, name = relay.projects.short_name(relay), entry["data"]["name"]
    if entry["type"] != AccessRequested.type:
        text = access.answer_text(entry, project)
        return MessageContent(text, lambda _: [layout.section(text)])
    answers = relay.views.events(after=entry["position"], types=[AccessGranted, AccessDeclined])
    answer = next((each for each in answers if each["data"]["name"] == name), None)
    blocks = access.request(entry["data"], project, answer)
    return MessageContent(f"{name} asks for access", lambda _: blocks, final=bool(answer), moot=bool(answer))


def _of_talk(talk: Talk, read: Json, views: Views) -> MessageContent:
    row, card = views.lane(talk.said.lane), views.card(read["decision"]) if read["decision"] else None
    moot = not talk.on_offer or talk.said.number != read["number"]
    return MessageContent(f"The agent on lane {row['lane']}", partial(read_back, talk, read, row, card), moot=moot)


def _offer(key: str, views: Views) -> MessageContent:
    row = next((row for row in views.rules() if row["id"] == key), None)
    if row is None:
        return MessageContent(
            f"Rule {key}", lambda _: [layout.context(f"Rule {key} was declined or deleted.")], moot=True
        )
    taken = row["state"] != "offered"
    return MessageContent(f"Shall this be a rule? {row['text']}", lambda _: lists.rule(row), final=taken, moot=taken)
