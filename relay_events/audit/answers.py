"""An answer as it stood at some position: who gave it, what they saw, and what became of it."""

import json

from relay_events.errors import RelayError
from relay_events.log.evidence import Evidence
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views

GIVEN = ("decision.answered", "decision.overturned")


def place(entry: Json) -> Json:
    """Where every item of a story points."""
    return {"position": entry["position"], "at": entry["at"]}


def person(entry: Json) -> Json:
    actor = entry["actor"]
    return {"by": actor["name"], **{name: actor.get(name) for name in ("via", "verified", "typed_by")}}


class Answers:
    """Nothing after the position `until` is seen."""

    def __init__(self, views: Views, evidence: Evidence, until: int) -> None:
        self._views, self._evidence, self._until = views, evidence, until

    def at(self, decision: str, position: int) -> Json | None:
        """The last answer given up to that position."""
        return next((answer for answer in reversed(self.every(decision)) if answer["position"] <= position), None)

    def every(self, decision: str) -> list[Json]:
        """In order, with those that were undone or overturned."""
        entries, answers = self._stream(f"decision:{decision}"), list[Json]()
        for entry in entries:
            if entry["type"] == "decision.undone":
                answers[-1]["undone"] = {**person(entry), **place(entry)}
            elif entry["type"] == "decision.overturned":
                answers[-1]["overturned"] = {"answer": entry["data"]["answer"]["text"], **person(entry), **place(entry)}
            if entry["type"] in GIVEN:
                answers.append(self._answer(entries[0], entry))
        return answers

    def card(self, shown: str | None) -> Json | None:
        """None where nothing was shown, or the card is erased, altered or out of reach."""
        try:
            stored = self._evidence.get(shown) if shown else None
        except RelayError:
            return None
        return json.loads(stored) if stored else None

    def _answer(self, raised: Json, entry: Json) -> Json:
        question, answer, actor = raised["data"]["question"], entry["data"]["answer"], entry["actor"]
        return {
            "id": raised["data"]["decision"],
            "kind": question["kind"],
            "question": question["title"],
            "lanes": raised["lanes"],
            "answer": answer["text"],
            **{name: answer[name] for name in ("option", "recommended", "note", "words", "comments")},
            **person(entry),
            **place(entry),
            "opened_evidence": answer["opened_evidence"],
            "shown": answer["shown"],
            "card": self.card(answer["shown"]),
            "rule": self._rule(actor["name"], entry["position"]) if actor["via"] == "rule" else None,
            "undone": None,
            "overturned": None,
        }

    def _rule(self, name: str, used: int) -> Json:
        """With the answers that made it, as they stood when it was offered."""
        offered, *later = self._stream(f"rule:{name}")
        accepted = next((e for e in later if e["type"] == "rule.accepted" and e["position"] < used), None)
        sources = (self.at(source, offered["position"]) for source in offered["data"]["sources"])
        return {
            "id": name,
            **offered["data"]["binding"],
            **place(offered),
            "accepted": accepted and {**person(accepted), **place(accepted)},
            "sources": [source for source in sources if source],
        }

    def _stream(self, stream: str) -> list[Json]:
        return [entry for entry in self._views.events(stream=stream) if entry["position"] <= self._until]
