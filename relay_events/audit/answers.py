"""An answer as it stood at some position: who gave it, what they saw, and what became of it."""

import json

from relay_events.aggregates.decision.events import AnswerOverturned, AnswerUndone, DecisionAnswered
from relay_events.aggregates.rule import RuleAccepted
from relay_events.errors import RelayError
from relay_events.log.evidence import Evidence
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views

GIVEN = (DecisionAnswered.type, AnswerOverturned.type)


def log_position(entry: Json) -> Json:
    """Give the fields by which an item of a story points to its event."""
    return {"position": entry["position"], "at": entry["at"]}


def actor_fields(entry: Json) -> Json:
    actor = entry["actor"]
    return {"by": actor["name"], **{name: actor.get(name) for name in ("via", "verified", "typed_by")}}


def what_and_who(entry: Json) -> Json:
    return {**entry["data"], **actor_fields(entry), **log_position(entry)}


class Answers:
    """Reads decisions' answers from the log, up to the position `until`."""

    def __init__(self, views: Views, evidence: Evidence, until: int) -> None:
        self._views, self._evidence, self._until = views, evidence, until

    def at(self, decision: str, position: int) -> Json | None:
        """The last answer given up to that position."""
        return next((answer for answer in reversed(self.every(decision)) if answer["position"] <= position), None)

    def every(self, decision: str) -> list[Json]:
        """List a decision's answers in order, with those that were undone or overturned."""
        entries, answers = self._stream(f"decision:{decision}"), list[Json]()
        for entry in entries:
            if entry["type"] == AnswerUndone.type:
                answers[-1]["undone"] = {**actor_fields(entry), **log_position(entry)}
            elif entry["type"] == AnswerOverturned.type:
                instead = entry["data"]["answer"]["text"]
                answers[-1]["overturned"] = {"answer": instead, **actor_fields(entry), **log_position(entry)}
            if entry["type"] in GIVEN:
                answers.append(self._answer(entries[0], entry))
        return answers

    def card(self, shown: str | None) -> Json | None:
        """Load the card that was shown. None if there was none, or it is erased, altered or out of reach."""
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
            **actor_fields(entry),
            **log_position(entry),
            "spoken": actor.get("spoken", False),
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
        accepted = next((e for e in later if e["type"] == RuleAccepted.type and e["position"] < used), None)
        sources = (self.at(source, offered["position"]) for source in offered["data"]["sources"])
        return {
            "id": name,
            **offered["data"]["binding"],
            **log_position(offered),
            "accepted": accepted and {**actor_fields(accepted), **log_position(accepted)},
            "sources": [source for source in sources if source],
        }

    def _stream(self, stream: str) -> list[Json]:
        return [entry for entry in self._views.events(stream=stream) if entry["position"] <= self._until]
