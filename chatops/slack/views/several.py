"""The cards that a lane's agent asked at once, as one message."""

from collections.abc import Sequence

from chatops.phrases import hold_text
from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import Markup, Text, bold, code, join
from chatops.slack.views import decisions, parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.render_context import RenderContext
from relay_events.policy.escalation import waits_for
from relay_events.projections.actions import offered, recommended_with
from relay_events.projections.shapes import Card


def headline(cards: Sequence[Card]) -> str:
    return f"Lane {cards[0]['lanes'][0]} has {len(cards)} questions: {cards[0]['title']}"


def blocks(cards: Sequence[Card], render: RenderContext) -> Blocks:
    first, waiting = cards[0], [card for card in cards if card["status"] == "open"]
    people = list(dict.fromkeys(name for card in waiting for name in card["to"]))
    title = bold(f"Lane {first['lanes'][0]} has {len(cards)} questions")
    named = [f"{card['id']}:{parts.shown(card)}" for card in recommended_with(first, cards)]
    how = f"Or reply in the thread, beginning with the question's name, such as {waiting[0]['id']}." if waiting else ""
    return [
        layout.section(title + " for " + render.ping(people) if people else title),
        *(block for card in cards for block in (_open(card, people) if card in waiting else _settled(card))),
        parts.unreached({**first, "to": people}, render) if waiting else None,
        layout.actions(press("Take all recommendations", "recommended", *named, style="primary") if named else None),
        layout.context(f"{parts.unblocks(waiting[0])}, once all are answered. {how}" if waiting else None),
    ]


def reminder(waiting: Sequence[Card], render: RenderContext) -> Blocks:
    people = (name for c in waiting for name in waits_for(c["to"], c["authors"], c["reminders"], stranded=False))
    names = ", ".join(card["id"] for card in waiting)
    return [layout.section(render.ping(people) + f", {names} still wait{'s' * (len(waiting) == 1)}.")]


def elsewhere(cards: Sequence[Card], person: str, channel: Markup, render: RenderContext) -> Blocks:
    """For someone whom a mention does not reach, since they are not in the channel."""
    return [
        layout.section("Questions wait for " + render.ping([person]) + " in " + channel),
        *(
            layout.section(parts.kind(card) + f" {parts.line(card['title'])}", beside=press("Open", "open", card["id"]))
            for card in cards
        ),
    ]


def _open(card: Card, people: list[str]) -> Blocks:
    whose = "" if card["to"] == people else f" for {' or '.join(card['to'])}"
    grounds: list[Text] = [
        parts.prose(card["title"]),
        card["why"],
        *(code(f"{quote['path']}:{quote['line']}") + f" says: {quote['text']}" for quote in card["quotes"]),
        *(f"{claim['by'].capitalize()} says: {claim['text']}" for claim in card["claims"]),
        *map(hold_text, card["holds"]),
    ]
    words = press("Own words…", "ask_say", card["id"]) if card["options"] else None
    return [
        layout.section(parts.kind(card) + whose, beside=press("More", "open", card["id"])),
        layout.paragraph(join(grounds, "\n")),
        layout.paragraph(join((decisions.option_text(card, option) for option in card["options"]), "\n")),
        layout.actions(*decisions.choices(card), words),
    ]


def _settled(card: Card) -> Blocks:
    answer, key = card["answer"], card["id"]
    if answer is None or card["status"] == "withdrawn":
        outcome = join([f"No answer is needed. {card['reason'] or ''}"])
    else:
        outcome = f"{answer['by']} answered: " + bold(answer["text"]) + (f" {answer['note']}" if answer["note"] else "")
    button = press("Undo", "undo", key, style="danger") if "undo" in offered(card) else press("More", "open", key)
    return [
        layout.section(parts.kind(card), beside=button),
        layout.paragraph(join([parts.prose(card["title"]), outcome], "\n")),
    ]
