"""What was heard in a voice clip, shown to its speaker alone, and the forms in which they edit it."""

from collections.abc import Sequence

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.elements import Button
from chatops.slack.blocks.markup import Json
from chatops.slack.blocks.surfaces import Message
from chatops.slack.text import cut
from chatops.slack.views import forms
from chatops.slack.views.parts import press
from relay_events.errors import Refused
from relay_events.projections.shapes import Card
from relay_events.speech.heard import Heard

_MOST_SHOWN, _MOST_IN_A_FORM = 9000, 3000
_CARD_FORMS = {"say": forms.say, "changes": forms.changes, "question": forms.question}


def offer(heard: Heard, cards: Sequence[Card]) -> Message:
    """With no card, the words are for a new lane. Nobody is asked to accept words that Slack would cut short."""
    editable = cut(heard.words, _MOST_IN_A_FORM) == heard.words
    if cut(heard.words, _MOST_SHOWN) != heard.words or (cards and cards[0]["kind"] == "review" and not editable):
        raise Refused("too_long", "That is more than Slack can show. Say it more briefly, or use the track.")
    if not cards:
        effect, ways = "No lane starts until you accept it.", _ways(heard, editable, "Start a lane", "Edit", "new_lane")
    elif cards[0]["kind"] == "review":
        effect = "Nothing has been sent to the agent, and speech never approves."
        ways = [
            press(label, "ask_heard", heard.code, action, cards[0]["id"])
            for label, action in (("Ask for changes", "changes"), ("Ask a question", "question"))
        ]
    else:
        effect, ways = "Nothing is answered yet. Accept the words, and they are read back.", []
        for key in (card["id"] for card in cards):
            which = f" for {key}" * (len(cards) > 1)
            ways += _ways(heard, editable, f"Accept{which}", f"Edit{which}", "say", key)
    buttons = layout.actions(*ways, press("Discard", "discard_heard", heard.code))
    blocks = [layout.section("Relay heard:"), layout.quote(heard.words), layout.context(effect), buttons]
    return surfaces.message("Check what Relay heard in your clip.", blocks)


def _ways(heard: Heard, editable: bool, accept: str, edit: str, *action: str) -> list[Button]:
    edits = [press(edit, "ask_heard", heard.code, *action)] if editable else []
    return [press(accept, "heard", heard.code, *action, style="primary"), *edits]


def form(heard: Heard, action: str, card: Card | None) -> Json:
    """The form for typed words, filled with these. Its submission accepts them."""
    view = _CARD_FORMS[action](card, heard.words) if card else forms.new_lane(heard.words)
    return view | {"callback_id": "heard", "private_metadata": f"{heard.code} {action} {card['id'] if card else ''}"}
