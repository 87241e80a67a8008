"""What Relay says under a card."""

from chatops.narration import narrate
from chatops.phrases import NOT_CONFIRMED
from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import Json, Markup, bold
from chatops.slack.views import parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.decision.events import AnswerUndone, CheckRan, DecisionHandedOver
from relay_events.aggregates.review.events import OwnersUnreachable, ReviewUndone
from relay_events.policy.escalation import waits_for
from relay_events.projections.shapes import Card


def awaits_acceptance(card: Card, saying: Json) -> bool:
    """A person corrects a reading by saying more, so only their latest stands."""
    theirs = [each for each in card["sayings"] if each["by"] == saying["by"] and not is_talk(each)]
    return card["status"] == "open" and saying in theirs[-1:] and (card["handover"] or {}).get("by") != saying["by"]


def is_talk(saying: Json) -> bool:
    return saying["reading"] is not None and saying["reading"]["as"] in ("chat", "question")


def read_back(card: Card, saying: Json, render: RenderContext) -> Blocks:
    reading, to = saying["reading"], render.ping([saying["by"]]) + (f", on {card['id']}" if card["sent_with"] else "")
    if reading and reading["as"] == "chat":
        hold = press("Put it on hold", "ask_hold", card["id"], style="primary")
        return [
            layout.section(to + f", shall {card['id']} wait for you? Until then others can answer it.", beside=hold)
        ]
    if reading and reading["as"] == "question":
        return [layout.section(to + ", the agent replies:"), layout.quote(reading["text"] or "")]
    accepted = (card["id"], saying["number"], parts.shown(card))
    as_is = press("Send my words as they are", "as_is", *accepted)
    if reading is None:
        blocks: Blocks = [layout.section(to + ", the agent could not read that."), layout.context(saying["problem"])]
        buttons = layout.actions(as_is)
    else:
        blocks = [layout.section(to + ", the agent reads that as " + _meaning(card, reading))]
        blocks += [layout.quote(reading["text"] or saying["words"])]
        blocks += [layout.section(":warning: " + bold("Clashes with a spec: ") + each) for each in reading["conflicts"]]
        if card["kind"] == "confirm" and reading["as"] == "answer":
            go_ahead = press("Go ahead…", "ask_confirm", card["id"], parts.shown(card), style="danger")
            blocks += [layout.section(bold(NOT_CONFIRMED), beside=go_ahead if card["status"] == "open" else None)]
        if card["kind"] == "confirm" and (reading["as"], reading["option"]) == ("option", GO_AHEAD):
            accept = press(
                "Yes, go ahead…", "ask_confirm", card["id"], parts.shown(card), saying["number"], style="danger"
            )
        else:
            accept = press("Yes, that is it", "accept", *accepted, style="primary")
        buttons = layout.actions(accept, None if reading["as"] == "answer" else as_is)
    if not awaits_acceptance(card, saying):
        return blocks
    return [*blocks, buttons, layout.context("Nothing reaches the lane until you accept. To correct it, reply again.")]


def reply(exchange: Json, render: RenderContext) -> Blocks:
    return [
        layout.section(render.ping([exchange["by"]]) + f", you asked lane {exchange['lane']}'s agent:"),
        layout.quote(exchange["text"]),
        layout.paragraph(exchange["reply"]),
        *parts.runs(exchange["commands"], render, 30),
    ]


def nudge(card: Card, entry: Json, render: RenderContext) -> Markup:
    """One sentence for the people who have something to do now."""
    data, key = entry["data"], card["id"]
    match entry["type"]:
        case DecisionHandedOver.type:
            note = f" Their note: {data['note']}" if data["note"] else ""
            return render.ping([data["to"]]) + f", {entry['actor']['name']} handed you {key}.{note}"
        case AnswerUndone.type | ReviewUndone.type:
            return render.ping(data["tell"]) + f", the first answer to {key} was undone. You can answer now."
        case CheckRan.type:
            return render.ping(card["to"]) + f", the evidence for {key} is in: {data['summary']}"
        case OwnersUnreachable.type:
            who = parts.some(data["people"])
            return render.ping(card["authors"]) + f", {who} cannot be reached for {key}. An admin may stand in."
    people = waits_for(card["to"], card["authors"], card["reminders"], stranded=card["stranded"])
    return render.ping(people) + f", {key} still waits. {parts.unblocks(card)}."


def passed_over(card: Card, entry: Json, person: str, render: RenderContext) -> Blocks:
    return [
        layout.section(render.ping([person]) + ", someone else has acted on " + parts.kind(card)),
        layout.paragraph(bold(card["title"])),
        layout.quote(narrate(entry) or ""),
        layout.actions(press("Open", "open", card["id"])),
    ]


def elsewhere(card: Card, person: str, channel: Markup, render: RenderContext) -> Blocks:
    """For someone whom a mention does not reach, since they are not in the channel."""
    return [
        layout.section(parts.kind(card) + " waits for " + render.ping([person]) + " in " + channel),
        layout.paragraph(bold(card["title"])),
        layout.actions(press("Open", "open", card["id"], style="primary")),
        layout.context("You are not in that channel. Join it to reply in your own words."),
    ]


def _meaning(card: Card, reading: Json) -> Markup:
    labels = {option["number"]: option["label"] for option in card["options"]}
    if reading["as"] == "option":
        return bold(f"option {reading['option']}: {labels.get(reading['option'], '')}")
    return bold(f"handing it to {reading['person']}" if reading["as"] == "handover" else "an answer of your own")
