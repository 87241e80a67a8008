"""How the agent read what a person wrote in a lane's thread, with the buttons that accept it."""

from chatops.slack.blocks import layout
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.markup import Json, bold
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.talk import Talk, TalkSaid
from relay_events.projections.shapes import Card, LaneRow


def as_is(said: TalkSaid) -> Button:
    return press("Add my words as a requirement", "require_as_is", said.talk, said.number)


def read_back(talk: Talk, read: Json, row: LaneRow, card: Card | None, render: RenderContext) -> Blocks:
    """`card` is the decision that was open when the agent read the words."""
    reading, to, said = read["reading"], render.ping([talk.by]), talk.said
    if reading is None:
        blocks: Blocks = [layout.section(to + ", the agent could not read that."), layout.context(read["problem"])]
        buttons = [as_is(said)]
    elif reading["as"] == "question":
        return [layout.section(to + ", the agent replies:"), layout.quote(reading["text"])]
    elif reading["as"] == "option" and card:
        label = card["options"][reading["option"] - 1]["label"]
        blocks = [layout.section(to + ", the agent reads that as an answer to " + parts.kind(card))]
        blocks += [layout.paragraph(card["title"] + "\n" + bold(f"{reading['option']}. {label}"))]
        buttons = [_answer(said, card, reading["option"]), press("Open", "open", card["id"]), as_is(said)]
    elif reading["as"] == "answer":
        blocks = [layout.section(to + ", the agent reads that as a requirement:"), layout.quote(reading["text"])]
        buttons = [press("Add this requirement", "require", said.talk, said.number, style="primary")]
        buttons += [as_is(said)] if reading["text"] != said.words else []
        if card and card["kind"] != "confirm":
            blocks += [layout.context(f"{card['id']} is open too: {card['title']}")]
            buttons += [_answer(said, card, None)]
    else:
        blocks = [layout.section(to + f", the agent reads that as the command “{reading['command']}”.")]
        buttons = [*lanes.controls(row), lanes.opening(row["lane"])]
        buttons += [parts.hold_button(card)] if card and reading["command"] == "hold" else []
    blocks += [
        layout.section(":warning: " + bold("Clashes: ") + each) for each in (reading["conflicts"] if reading else ())
    ]
    if row["column"] == "done":
        return [*blocks, layout.context(f"Lane {row['lane']} has ended, so any further change needs a new lane.")]
    return [*blocks, layout.actions(*buttons), layout.context("Nothing reaches the lane until you accept.")]


def _answer(said: TalkSaid, card: Card, option: int | None) -> Button:
    if card["kind"] == "confirm" and option == GO_AHEAD:
        return press("Go ahead…", "ask_confirm", card["id"], parts.shown(card), style="danger")
    label = f"Answer {card['id']} with {option or 'my words'}"
    return press(label, "answer_with", said.talk, said.number, parts.shown(card), style="primary" if option else None)
