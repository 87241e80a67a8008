"""What was decided, with a full-text index of it. memory.py asks it.

Only events are indexed, which were masked when they were written. Evidence never is.
"""

import json

from relay_events.aggregates.base import Envelope
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision.events import Answer, AnswerOverturned, AnswerReleased, DecisionAnswered
from relay_events.aggregates.erasure import EvidenceErased
from relay_events.projections import words
from relay_events.projections.base import Batch, Projection
from relay_events.projections.shapes import Decided, Overturned, time_text

# Not three columns of one table: a query for a word in one column would read past all that have it in another.
_INDEXES = ("by_subject", "by_context", "by_any_word")
_MERGED_PAGES = 64
_KEPT = (DecisionAnswered, AnswerOverturned, EvidenceErased)


class Search(Projection):
    name = "search"
    version = 1
    tables = {
        "given": "(number INTEGER, position INTEGER, shown TEXT, erased INTEGER, view TEXT)",
        "decided": "(number INTEGER PRIMARY KEY, size INTEGER, topic TEXT, view TEXT)",
        **dict.fromkeys(_INDEXES, f'USING fts5(text, tokenize = "{words.TOKENIZER}")'),
    }
    """`size` is how many words a decision's subject has. It is NULL, like `topic`, for one that is no precedent."""
    indexes = {
        "given_by_decision": "given (number, position)",
        "given_by_card": "given (shown)",
        "decided_by_topic": "decided (topic, number) WHERE topic IS NOT NULL",
    }

    def apply(self, batch: Batch) -> None:
        for position, envelope, _ in (each for each in batch.events if type(each.envelope.data) in _KEPT):
            match envelope.data:
                case EvidenceErased(hash=card):
                    self._forget(card)
                case DecisionAnswered(answer=answer) | AnswerOverturned(answer=answer):
                    self._keep(position, envelope, answer)
        settled = {entry["stream"] for _, entry, _ in (*batch.of(AnswerReleased), *batch.of(AnswerOverturned))}
        for each in batch.changed(Decision):
            if each.stream in settled and each.number:
                self._file(each.number, each.state)
        # Each commit leaves a piece of index, and a query opens every piece. SQLite alone would let dozens gather.
        for table in _INDEXES if settled else ():
            self.db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", [_MERGED_PAGES])

    def _keep(self, position: int, envelope: Envelope, answer: Answer) -> None:
        number = int(envelope.originator_id.partition(":D")[2])
        if isinstance(envelope.data, DecisionAnswered):  # Any before it was undone, and so was never decided.
            self.db.execute("DELETE FROM given WHERE number = ?", [number])
        view = Overturned(answer=answer.text, note=answer.note, by=envelope.actor.name, at=time_text(envelope.at))
        self.db.execute("INSERT INTO given VALUES (?, ?, ?, 0, ?)", (number, position, answer.shown, json.dumps(view)))

    def _forget(self, card: str) -> None:
        """Once the card that a person was shown is erased, its words find nothing and it is cited nowhere."""
        for (number,) in self.db.execute("SELECT number FROM given WHERE shown = ?", [card]).fetchall():
            self.db.execute("UPDATE given SET erased = 1 WHERE number = ?", [number])
            self.db.execute("UPDATE decided SET size = NULL, topic = NULL WHERE number = ?", [number])
            for table in _INDEXES:
                self.db.execute(f"DELETE FROM {table} WHERE rowid = ?", [number])

    def _file(self, number: int, decision: Decision) -> None:
        given = self.db.execute(
            "SELECT erased, view FROM given WHERE number = ? ORDER BY position", [number]
        ).fetchall()
        erased, row = any(each[0] for each in given), _row(decision, [json.loads(each[1]) for each in given[:-1]])
        subject, context, rest = _texts(decision, row)
        cited = _is_precedent(decision) and not erased
        size, topic = (len(words.subjects(subject)), row["topic"]) if cited else (None, None)
        self.db.execute("REPLACE INTO decided VALUES (?, ?, ?, ?)", (number, size, topic, json.dumps(row)))
        # The first two hold precedents alone, or a rule's many answers would crowd out the one that made it.
        texts = {"by_subject": words.indexed(subject), "by_context": words.indexed(context)}
        texts["by_any_word"] = " ".join((*texts.values(), words.indexed(rest)))
        for table in _INDEXES if cited else () if erased else ("by_any_word",):
            self.db.execute(f"REPLACE INTO {table} (rowid, text) VALUES (?, ?)", (number, texts[table]))


def _is_precedent(decision: Decision) -> bool:
    """A person's answer to an agent's question. A rule only repeats one, and Relay's own are about one diff."""
    by = decision.answered_by
    asked = decision.raised.cause in ("agent", "board") and decision.question.kind != "confirm"
    return asked and by is not None and by.kind == "person"


def _row(decision: Decision, earlier: list[Overturned]) -> Decided:
    question, answer, by = decision.question, decision.answer, decision.answered_by
    assert answer and by and decision.answered_at
    return {
        "id": decision.key,
        "kind": question.kind,
        "question": question.title,
        "topic": question.topic,
        "answer": answer.text,
        "detail": decision.option(answer.option).detail if answer.option else None,
        "note": answer.note,
        "by": by.name,
        "via": by.via,
        "at": time_text(decision.answered_at),
        "lanes": list(decision.concerns),
        "overturned": decision.overturned,
        "earlier": earlier,
    }


def _texts(decision: Decision, row: Decided) -> tuple[str, str, str]:
    """What was asked and answered; what explains it; and all else that someone might remember it by."""
    question, answer = decision.question, decision.answer
    assert answer
    rest = (
        *(row["id"], row["by"], *decision.raised.route.paths),
        *(text for option in question.options for text in (option.label, option.detail)),
        *(text for each in row["earlier"] for text in (each["answer"], each["note"])),
        *(quote.text for quote in question.quotes),
        *(comment.text for comment in answer.comments),
    )
    parts = ((row["question"], row["topic"], row["answer"]), (question.why, row["detail"], row["note"]), rest)
    subject, context, other = ("\n".join(filter(None, part)) for part in parts)
    return subject, context, other
