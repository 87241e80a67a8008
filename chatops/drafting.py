"""One person's drafts, as the track and the live terminal share them."""

from collections.abc import Mapping, Sequence

from relay_events.bootstrap import Relay
from relay_events.drafts import CHOICE, RULE, Drafts, Fields, comment_key
from relay_events.projections.shapes import AnswerView, Card

SETTLE_SECONDS = 0.8
"""How long a card must have been on the screen before it takes an answer.

Longer than it takes to notice a change, than a slow double tap, and than a held key takes to repeat.
"""


class OwnDrafts:
    """Secrets are masked, since the draft on an outside agent's board may be shown to that agent."""

    def __init__(self, relay: Relay, person: str) -> None:
        self._drafts, self._person, self._mask = Drafts(relay.journal.folder), person, relay.masker.mask

    def all(self) -> dict[str, Fields]:
        return self._drafts.by(self._person)

    def get(self, scope: str) -> Fields:
        return self._drafts.get(scope, self._person)

    def write(self, scope: str, key: str, value: str, bases: Sequence[str] = ()) -> str:
        """Returns the value with its secrets masked."""
        masked = self._mask(value)
        self._drafts.write(scope, self._person, self._mask(key), masked, [self._mask(base) for base in bases])
        return masked

    def remove(self, scope: str, sent: Mapping[str, str]) -> None:
        self._drafts.remove(scope, self._person, {self._mask(key): self._mask(text) for key, text in sent.items()})

    def bring_back(self, card: str, undone: AnswerView) -> None:
        """Make a draft again of all that went with the person's own answer."""
        if undone["by"] != self._person:
            return
        words = undone["words"] or ""
        note = undone["note"] or ""
        note = "" if note == words else note.removeprefix(f"{words}\n")
        comments = {comment_key(comment): comment["text"] for comment in undone["comments"]}
        for key, value in {"words": words, "note": note, RULE: "on" * undone["rule_wanted"], **comments}.items():
            if value:
                self.write(card, key, value)
        if words and card.startswith("R"):
            self.write(card, f"{CHOICE}changes.lane", str(undone["lanes"][0]))


def what_happened(card: Card) -> str:
    """Why a card no longer takes what somebody was typing on it."""
    name = card["id"]
    if answer := card["answer"]:
        return f"{answer['by']} answered {name}: {answer['text']}"
    if card["kind"] == "review":
        others = dict.fromkeys(person for item in card["items"] for person in item["by"])
        return f"{' and '.join(others)} answered {name}." if others else f"No lane waits for {name} any more."
    if card["status"] == "withdrawn":
        return f"{name} was withdrawn. {card['reason']}"
    if handover := card["handover"]:
        return f"{handover['by']} handed {name} to {handover['to']}."
    return f"{name} has changed."
