"""Rules: made, offered, accepted, overturned and deleted. They come from people's answers, never from agents."""

from collections.abc import Sequence
from datetime import timedelta

from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.rule import Binding, Rule, RuleOffered
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import learning, permissions

SECOND_THOUGHTS = timedelta(minutes=10)


def accept(unit: Unit, key: str) -> None:
    rule = unit.get(Rule, key)
    permissions.check_may_accept(unit.actor, rule, unit.settings)
    _switch_on(unit, rule, unit.actor)


def delete(unit: Unit, key: str) -> None:
    """Anyone may: deleting a rule only makes Relay ask again."""
    permissions.check_person(unit.actor)
    permissions.check_known(unit.actor, unit.settings)
    rule = unit.get(Rule, key)
    unit.emit(rule, rule.delete())


def restore(unit: Unit, key: str) -> None:
    """Undo a deletion. Whoever could accept the rule may, and for a short while whoever deleted it."""
    rule = unit.get(Rule, key)
    permissions.check_person(unit.actor)
    if not (unit.actor.name == rule.deleted_by and rule.ended_at and unit.now - rule.ended_at < SECOND_THOUGHTS):
        permissions.check_may_accept(unit.actor, rule, unit.settings)
    if rule.state == "deleted" and not rule.reason:
        _check_still_holds(unit, rule)
    unit.emit(rule, rule.restore())


def _check_still_holds(unit: Unit, rule: Rule) -> None:
    """What would have stopped the rule, had it not been deleted, keeps it from coming back."""
    again = "Answer with --rule to make a new rule."
    for other in unit.live(Rule):
        if other.state == "active" and learning.same_question(other.binding, rule.binding):
            raise Refused("too_late", f"{other.key} answers the same question now. Delete it first.")
    sources = [unit.get(Decision, source) for source in rule.offered.sources]
    for source in sources if len(sources) == 1 or not rule.accepted_by else ():
        if source.overturned and source.answered_at and rule.ended_at and source.answered_at >= rule.ended_at:
            raise Refused("too_late", f"{rule.key} rested on {source.key}, which was overturned. {again}")
    if rule.overturns >= (2 if rule.binding.topic else 1):
        raise Refused("too_late", f"The answers of {rule.key} have been overturned since. {again}")


def check_teaches(decision: Decision) -> None:
    if decision.raised.cause != "agent":
        raise Refused("no_rule", f"{decision.key} is of a kind that always needs a person. Answer it without a rule.")
    if learning.binding_of(decision) is None:
        raise Refused("no_rule", f"A rule needs a question with a topic and a chosen option. {decision.key} lacks one.")


def make(unit: Unit, decision: Decision, by: Actor) -> None:
    if binding := learning.binding_of(decision):
        standing = next((rule for rule in unit.live(Rule) if learning.same_answer(rule.binding, binding)), None)
        _switch_on(unit, standing or _offer(unit, binding, [decision], by), by)


def learn(unit: Unit, decision: Decision) -> None:
    """A person's answer has been released: make the rule that they asked for, or offer what the answers suggest."""
    if decision.raised.cause != "agent" or decision.answered_by is None:
        return
    if decision.rule_wanted:
        make(unit, decision, decision.answered_by)
    rules = [*(unit.fresh(rule) for rule in unit.snapshots.every(Rule)), *unit.live(Rule)]
    kind, snapshots = decision.question.kind, unit.snapshots
    if binding := learning.binding_of(decision):
        on_topic = [decision, *snapshots.answered(kind, binding.topic)]
        _suggest(unit, decision, binding, learning.rule_to_offer(binding, on_topic, rules))
    of_kind = [decision, *snapshots.answered(kind, most=learning.ANSWERS_FOR_AUTONOMY)]
    _suggest(unit, decision, Binding.model_validate({"kind": kind}), learning.autonomy_to_offer(kind, of_kind, rules))


def count_overturn(unit: Unit, decision: Decision) -> None:
    """`decision` is as it stood before the overturn."""
    by = decision.answered_by
    if by and by.via == "rule":
        rule = unit.get(Rule, by.name)
        unit.emit(rule, rule.overturn(decision.key), lanes=decision.concerns)
    for rule in unit.live(Rule):
        sources = rule.offered.sources
        if decision.key in sources and (rule.state == "offered" or len(sources) == 1):
            unit.emit(rule, rule.stop(f"It rested on {decision.key}, which was overturned."), by=RELAY)


def _suggest(unit: Unit, decision: Decision, binding: Binding, sources: Sequence[Decision]) -> None:
    if sources:
        rule, lane = _offer(unit, binding, sources[::-1], RELAY), unit.get(Lane, decision.concerns[0])
        what = (
            f"answer {binding.topic} with: {binding.label}" if binding.topic else f"stop asking {binding.kind.title()}"
        )
        record = ", ".join(rule.offered.sources)
        unit.emit(lane, lane.note(f"After {record}, Relay offers to {what}. `relay rules accept {rule.key}`"), by=RELAY)


def _offer(unit: Unit, binding: Binding, sources: Sequence[Decision], by: Actor) -> Rule:
    offered = RuleOffered(
        rule=f"L{unit.next_number(Rule)}",
        binding=binding,
        sources=tuple(source.key for source in sources),
        teachers=tuple(dict.fromkeys(source.answered_by.name for source in sources if source.answered_by)),
    )
    return unit.create(Rule, offered, by=by)


def _switch_on(unit: Unit, rule: Rule, by: Actor) -> None:
    unit.emit(rule, rule.accept(), by=by)
    for other in unit.live(Rule):
        if other.key != rule.key and learning.same_question(other.binding, rule.binding):
            unit.emit(other, other.stop(f"{rule.key} answers the same question."), by=RELAY)
