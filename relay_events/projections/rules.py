"""A rule as people read it."""

from relay_events.aggregates.rule import Rule
from relay_events.projections.shapes import RuleRow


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
