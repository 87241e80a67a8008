"""A decision's card, from asked to answered."""

from datetime import datetime

from chatops.slack.blocks import layout
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.layout import Block
from chatops.slack.blocks.markup import Json, Markup, bold, code, italic, join, moment
from chatops.slack.views import decided, parts
from chatops.slack.views.parts import Blocks, press
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.projections.actions import offered
from relay_events.projections.shapes import AnswerView, Card, OptionView

MOST_BUTTONS = 10
BUTTON_CHARACTERS = 30
_WHERE = {"cli": "in the terminal", "slack": "in Slack", "web": "on the web"}
_TESTS = {"passed": "Tests pass", "failed": "Tests fail", "inconclusive": "Could not be tested"}


def blocks(card: Card, render: RenderContext, *, in_modal: bool = False) -> Blocks:
    if card["status"] == "open":
        return _open(card, render, in_modal)
    heading = [layout.section(parts.kind(card)), layout.paragraph(parts.prose(card["title"]))]
    if answer := card["answer"]:
        return [*heading, *_answered(card, answer, render)]
    return [*heading, layout.context(f"No answer is needed. {card['reason'] or ''}")]


def facts(card: Card) -> Block:
    return layout.bullets(
        bold(f"{fact['label']}: ") + ((fact["text"] or "").replace("`", "") or italic("not checked"))
        for fact in card["facts"]
    )


def option_text(card: Card, option: OptionView) -> Markup:
    return join([bold(f"{option['number']}. {option['label']}"), _about(card, option)], "\n")


def _open(card: Card, render: RenderContext, in_modal: bool) -> Blocks:
    key, handover = card["id"], card["handover"]
    ways = "a number, your own words" if card["options"] else "your answer"
    how = f"Or reply in the thread: {ways}, a question, or @someone to hand it over."
    return [
        layout.section(parts.kind(card) + " for " + render.ping(card["to"])),
        layout.paragraph(parts.prose(card["title"])),
        layout.paragraph(card["why"]),
        layout.context(f"{parts.unblocks(card)}."),
        layout.context(f"Handed over by {handover['by']}", handover["note"]) if handover else None,
        parts.holds(card),
        parts.unreached(card, render),
        facts(card),
        *(block for quote in card["quotes"] for block in _quote(quote)),
        layout.bullets(bold(f"{claim['by'].capitalize()} says: ") + claim["text"] for claim in card["claims"]),
        *_check(card),
        *(block for exhibit in card["exhibits"][:3] for block in parts.exhibit(exhibit, render, 12)),
        decided.on_card(card["precedents"]),
        layout.divider(),
        *_options(card, render),
        layout.actions(*choices(card)),
        layout.context(None if in_modal else how),
        layout.actions(
            press("Evidence", "evidence", key),
            press("Add a note", "ask_note", key) if card["options"] else None,
            press("Take back", "take_back", key) if "take_back" in offered(card) else None,
            press("Hand over", "ask_hand_over", key),
            parts.hold_button(card),
        ),
        layout.context(render.link(f"cards/{key}")),
    ]


def _quote(quote: Json) -> Blocks:
    return [layout.context(code(f"{quote['path']}:{quote['line']}")), layout.quote(quote["text"])]


def _check(card: Card) -> Blocks:
    if (check := card["check"]) is None:
        return []
    short, times = parts.line(check["command"]), f", {check['runs']} times" if check["runs"] > 1 else ""
    what = code(short) + times
    if card["checking"]:
        return [layout.paragraph(bold("The check is running: ") + what)]
    # An agent wrote the command, so whoever runs it must have seen more than its beginning.
    whole = layout.preformatted(check["command"]) if short != check["command"] else None
    offer = [whole, layout.actions(press("Run the check", "check", card["id"], style="primary"))]
    offer = offer if "run_check" in offered(card) else []
    if check["result"] is None:
        return [layout.paragraph("Nothing is recommended until the evidence is in. Relay can run " + what), *offer]
    result = layout.paragraph(bold(f"The check: {check['summary']}") + "\n" + what)
    return [result, *offer]


def _options(card: Card, render: RenderContext) -> Blocks:
    options = card["options"]
    pictures = [_picture(option, render) for option in options]
    plain = not any(_about(card, o) or len(_title(o)) > BUTTON_CHARACTERS for o in options)
    if plain and not any(pictures) and len(options) <= MOST_BUTTONS:
        return []
    return [
        block
        for option, picture in zip(options, pictures, strict=True)
        for block in (
            layout.paragraph(option_text(card, option)),
            layout.image(picture, _title(option)) if picture else None,
        )
    ]


def _picture(option: OptionView, render: RenderContext) -> str:
    first = next(filter(render.is_picture, option["pictures"]), None)
    return render.picture(first, _title(option)) if first else ""


def _title(option: OptionView) -> str:
    return f"{option['number']}. {option['label']}"


def _about(card: Card, option: OptionView) -> Markup:
    recommended = italic("Recommended.") if option["number"] == card["recommended"] else ""
    tested = f"{_TESTS[option['fork']['result']]}." if option["fork"] else ""
    return join([recommended, tested, option["detail"] or ""], " ")


def choices(card: Card) -> list[Button]:
    """A button for each option or, for an open question, one that asks for words."""
    options = [choice(card, option) for option in card["options"][:MOST_BUTTONS]]
    return options or [press("Answer…", "ask_say", card["id"], style="primary")]


def choice(card: Card, option: OptionView) -> Button:
    number = option["number"]
    if card["kind"] == "confirm" and number == GO_AHEAD:
        return press(f"{_title(option)}…", "ask_confirm", card["id"], parts.shown(card), style="danger")
    chosen = (card["id"], number, parts.shown(card))
    return press(_title(option), "answer", *chosen, style="primary" if number == card["recommended"] else None)


def _answered(card: Card, answer: AnswerView, render: RenderContext) -> Blocks:
    key, waiting, can = card["id"], card["status"] == "answered", offered(card)
    verb = "changed the answer" if answer["overturned"] else "answered"
    who = join([answer["by"], verb, _WHERE.get(answer["via"] or "", "")], " ")
    refused = answer["confirms"] is False
    rated = {True: "This needed a person.", False: "This did not need a person.", None: ""}[answer["needed"]]
    rating = (press("This needed me", "rate", key, 1), press("It did not", "rate", key, 0))
    state = "It can still be undone for a few seconds." if waiting else "The agent has it."
    return [
        layout.section(
            ":no_entry: " + bold("Not confirmed.") + " " + who + ":" if refused else ":white_check_mark: " + who + ":"
        ),
        layout.quote(join([bold(answer["text"]), answer["note"] or ""], "\n")),
        layout.context(
            moment(datetime.fromisoformat(answer["at"])),
            join([state, "It is a rule from now on." if answer["rule_wanted"] else "", rated], " "),
            render.link(f"cards/{key}"),
        ),
        layout.actions(
            press("Undo", "undo", key, style="danger") if "undo" in can else None,
            press("Change the answer", "ask_overturn", key) if "overturn" in can else None,
            press("Make this a rule", "rule", key) if "make_rule" in can else None,
            press("Evidence", "evidence", key),
        ),
        layout.actions(*rating) if "rate" in can and not rated else None,
    ]
