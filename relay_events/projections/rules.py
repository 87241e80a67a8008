"""The rules as people read them, and what rules are learned from: the topics asked, and people's answers."""

import json

from pydantic_core import to_json

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.rule import Rule
from relay_events.projections.base import Batch, Projection
from relay_events.projections.shapes import RuleRow


class Rules(Projection):
    name = "rules"
    version = 1
    tables = {
        "rules": "(stream TEXT PRIMARY KEY, number INTEGER, view TEXT)",
        "topics": "(topic TEXT PRIMARY KEY, kind TEXT, options TEXT, born INTEGER)",
        "answers": "(stream TEXT PRIMARY KEY, kind TEXT, topic TEXT, at REAL)",
    }
    indexes = {"answers_by_kind": "answers (kind, at)", "answers_by_topic": "answers (kind, topic, at)"}

    def apply(self, batch: Batch) -> None:
        rows = [(each.stream, each.number, to_json(rule_row(each.state))) for each in batch.changed(Rule)]
        self.db.executemany("REPLACE INTO rules VALUES (?, ?, CAST(? AS TEXT))", rows)
        for each in batch.changed(Decision):
            if each.state.raised.cause == "agent":
                self._learn_from(each.state, each.born)

    def _learn_from(self, decision: Decision, born: int) -> None:
        question, by = decision.question, decision.answered_by
        if question.topic:
            self.db.execute(
                "INSERT INTO topics VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT DO UPDATE SET kind = ?2, options = ?3, born = ?4 WHERE born < ?4",
                (question.topic, question.kind, json.dumps([option.label for option in question.options]), born),
            )
        if decision.status == "released" and by and by.kind == "person" and decision.answered_at:
            row = (decision.stream, question.kind, question.topic, decision.answered_at.timestamp())
            self.db.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", row)


def rule_row(rule: Rule) -> RuleRow:
    binding, offered = rule.binding, rule.offered
    if binding.topic is None:
        record = f"the last {len(offered.sources)} answers all did"
        text = f"Take the recommendation on every {binding.kind.title()}, as {record}."
    else:
        where = f"code owned by {', '.join(binding.owners)}" if binding.owners else "code that nobody owns"
        text = f"For a {binding.kind.title()} on {binding.topic} in {where}, answer: {binding.label}"
    return {
        "id": rule.key,
        "state": rule.state,
        "kind": binding.kind,
        "topic": binding.topic,
        "label": binding.label,
        "owners": list(binding.owners),
        "text": text,
        "sources": list(offered.sources),
        "teachers": list(offered.teachers),
        "accepted_by": rule.accepted_by,
        "uses": rule.uses,
        "overturns": rule.overturns,
        "reason": rule.reason,
    }
