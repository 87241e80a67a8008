"""The modals that ask for more than a click. Each is submitted as the action that it names."""

from collections.abc import Sequence

from chatops.hands import Teammate
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.elements import SelectOption, menu, radio_buttons, text_box
from chatops.slack.blocks.layout import Block
from chatops.slack.blocks.markup import Json
from chatops.slack.text import cut
from chatops.slack.views import decisions, parts, reviews
from chatops.slack.views.parts import Blocks
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.projections.shapes import Card, LaneRow


def confirm(card: Card, *saying: str) -> Json:
    word = card["confirm_word"] or "confirm"
    blocks: Blocks = [_title(card), decisions.facts(card), layout.field("word", f"Type {word} to go ahead", text_box())]
    return _form("This cannot be undone", blocks, "Go ahead", "confirm", card["id"], parts.shown(card), *saying)


def note(card: Card) -> Json:
    words = layout.field("note", "Note or condition", text_box(multiline=True), hint="The agent gets it too.")
    return _form(
        "Answer with a note", [_title(card), _options(card), words], "Answer", "note", card["id"], parts.shown(card)
    )


def say(card: Card, words: str = "") -> Json:
    hint = "The agent reads it back in the card's thread. Nothing reaches the lane until you accept that."
    field = layout.field("words", "Your answer", text_box(initial=words, multiline=True), hint=hint)
    return _form(
        "In your own words", [_title(card), layout.paragraph(card["why"]), field], "Read it back", "say", card["id"]
    )


def correct(row: LaneRow, name: str, assumed: str) -> Json:
    effect = "A new lane follows it up." if row["column"] == "done" else "The lane is built again with it."
    words = layout.field("text", "What is right instead?", text_box(multiline=True), hint=effect)
    blocks: Blocks = [layout.context(f"Lane {row['lane']} assumed:"), layout.quote(assumed), words]
    return _form("Correct an assumption", blocks, "Correct", "correct", str(row["lane"]), name)


def overturn(card: Card, words: str = "") -> Json:
    blocks: Blocks = [
        _title(card),
        layout.context(f"The answer now: {parts.line(card['answer']['text'], 600)}") if card["answer"] else None,
        _options(card, or_words=True) if card["options"] else None,
        layout.field(
            "words",
            "Or in your own words" if card["options"] else "The new answer",
            text_box(initial=words, multiline=True),
            hint="The agent gets them as they are.",
            optional=True,
        ),
        layout.field("note", "Note", text_box(multiline=True), optional=True),
        layout.context("A lane that has not landed goes back to Build. One that has gets a follow-up lane."),
    ]
    return _form("Change the answer", blocks, "Change", "overturn", card["id"])


def hold(card: Card, words: str = "") -> Json:
    effect = "Nobody else can answer until the hold is lifted. If someone else lifts it, you are told."
    why = layout.field("note", "Why", text_box(initial=words), hint=effect, optional=True)
    return _form("Put on hold", [_title(card), why], "Hold", "hold", card["id"])


def hand_over(card: Card, teammates: Sequence[Teammate]) -> Json:
    options = [
        SelectOption(f"{name} (owner)" if owns else name, name) for name, owns in teammates if cut(name, 75) == name
    ]
    blocks: Blocks = [
        _title(card),
        layout.field("person", "Who should answer?", menu("Choose a person", options)),
        layout.field("note", "Note", text_box(multiline=True), optional=True),
    ]
    return _form("Hand over", blocks, "Hand over", "hand_over", card["id"])


def changes(card: Card, words: str = "") -> Json:
    return _form(
        "Ask for changes", _about_a_lane(card, "What should change?", words), "Send back", "changes", card["id"]
    )


def question(card: Card, words: str = "") -> Json:
    return _form(
        "Ask a question", _about_a_lane(card, "Your question for the agent", words), "Ask", "question", card["id"]
    )


def new_lane(words: str = "", *source: str) -> Json:
    prompt = layout.field("prompt", "What should be done?", text_box(initial=words, multiline=True))
    hint = "A pushed branch to check and land, in place of a Build."
    branch = layout.field("branch", "Your own branch", text_box(), hint=hint, optional=True)
    return _form("New lane", [prompt, branch], "Start", "new_lane", *source)


def tell(row: LaneRow) -> Json:
    effect = "The lane still waits for Retry." if row["state"] == "blocked" else "The lane is built again with it."
    words = layout.field("text", "What must the change do?", text_box(multiline=True), hint=effect)
    return _form("Add a requirement", [layout.quote(row["prompt"]), words], "Add", "tell", str(row["lane"]))


def cancel(row: LaneRow) -> Json:
    blocks: Blocks = [layout.quote(row["prompt"]), layout.paragraph("It will never land. Its branch is kept.")]
    return _form(f"Cancel lane {row['lane']}?", blocks, "Cancel the lane", "cancel", str(row["lane"]))


def revert(row: LaneRow, warnings: Sequence[str]) -> Json:
    reason = layout.field("reason", "Why?", text_box(multiline=True), hint="It goes in the commit.")
    blocks: Blocks = [layout.quote(parts.line(row["prompt"], 600)), layout.bullets(warnings), reason]
    return _form(f"Revert lane {row['lane']}?", blocks, "Revert", "revert", str(row["lane"]))


def notice(text: str) -> Json:
    return surfaces.modal("Relay", [layout.paragraph(text)])


def told(message: surfaces.Message) -> Json:
    """What came of a form, in its place."""
    said = {"type": "section", "text": {"type": "mrkdwn", "text": message.text, "verbatim": True}}
    return surfaces.modal("Relay", [Block(lambda _: [said])])


def _form(title: str, blocks: Blocks, submit: str, action: str, *arguments: str) -> Json:
    return surfaces.modal(title, blocks, callback=action, submit=submit, close="Back", private=" ".join(arguments))


def _title(card: Card) -> Block:
    return layout.paragraph(parts.prose(card["title"]))


def _options(card: Card, *, or_words: bool = False) -> Block:
    """Going ahead with a Confirm has a form of its own. Own words are a choice too, as no radio button can be unset."""
    offered = [o for o in card["options"] if card["kind"] != "confirm" or o["number"] != GO_AHEAD]
    options = [SelectOption(f"{o['number']}. {o['label']}", str(o["number"]), o["detail"] or "") for o in offered]
    options += [SelectOption("My own words, below", "0")] if or_words else []
    return layout.field("option", "Answer", radio_buttons(options), optional=or_words)


def _about_a_lane(card: Card, label: str, words: str) -> Blocks:
    options = [
        SelectOption(f"Lane {item['lane']}: {item['prompt']}", str(item["lane"])) for item in reviews.waiting(card)
    ]
    return [
        layout.field("lane", "Lane", radio_buttons(options)),
        layout.field("text", label, text_box(initial=words, multiline=True)),
    ]
