"""Which rule or switch answers a decision, and which rules people's answers suggest."""

from collections.abc import Sequence
from typing import cast

from relay_events.aggregates.base import Actor
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.rule import Binding, Rule, RuleKind
from relay_events.aggregates.terms import Question
from relay_events.settings import Ask

ANSWERS_FOR_A_RULE = 2
ANSWERS_FOR_AUTONOMY = 5
MOST_UNATTENDED = 10


def binding_of(decision: Decision) -> Binding | None:
    """The rule that this decision's answer would make."""
    if not decision.teaches or decision.answer is None or decision.answer.option is None:
        return None
    return _binding(decision, decision.option(decision.answer.option).label)


def _binding(decision: Decision, label: str) -> Binding:
    kind, topic = cast(RuleKind, decision.question.kind), decision.question.topic
    return Binding(kind=kind, topic=topic, label=label, owners=decision.raised.lane_owners)


def same_question(one: Binding, other: Binding) -> bool:
    return (one.kind, one.topic, one.owners) == (other.kind, other.topic, other.owners)


def same_answer(one: Binding, other: Binding) -> bool:
    return same_question(one, other) and (one.label or "").casefold() == (other.label or "").casefold()


def learned_answer(decision: Decision, rules: Sequence[Rule]) -> tuple[Actor, int] | None:
    """The rule whose kind, topic, label and owners all match, and the option that it takes."""
    if decision.raised.guarded or not decision.teaches:
        return None
    for number, option in enumerate(decision.question.options, 1):
        for rule in rules:
            if rule.state == "active" and same_answer(rule.binding, _binding(decision, option.label)):
                return Actor(kind="rule", name=rule.key, via="rule"), number
    return None


def automatic_answerer(decision: Decision, rules: Sequence[Rule], switches: Ask) -> Actor | None:
    """The switch or earned autonomy that takes recommendations of this kind."""
    kind = decision.question.kind
    if decision.raised.guarded:
        return None
    if not getattr(switches, kind):
        return Actor(kind="rule", name=f"ask.{kind}", via="switch")
    earned = (r for r in rules if r.state == "active" and r.binding.topic is None and r.binding.kind == kind)
    return next((Actor(kind="rule", name=rule.key, via="rule") for rule in earned), None)


def is_looping(question: Question, answered: Sequence[Decision]) -> bool:
    """Whether a lane with these answers, oldest first, needs a person: else a rule and an agent could talk for ever."""
    latest = answered[-MOST_UNATTENDED:]
    unattended = sum(each.answered_by is not None and each.answered_by.kind == "rule" for each in latest)
    return unattended == MOST_UNATTENDED or any(_same_words(each.question, question) for each in answered)


def rule_to_offer(binding: Binding, answered: Sequence[Decision], rules: Sequence[Rule]) -> list[Decision]:
    """The answers that make a rule, or none. `answered` are people's answers on the topic, newest first."""
    alike = [rule for rule in rules if same_answer(rule.binding, binding)]
    if any(rule.live or rule.overturns >= 2 for rule in alike):
        return []
    same = [d for d in _since(answered, alike) if (taught := binding_of(d)) and same_answer(taught, binding)]
    return same if len(same) >= ANSWERS_FOR_A_RULE else []


def autonomy_to_offer(kind: str, answered: Sequence[Decision], rules: Sequence[Rule]) -> list[Decision]:
    """The unbroken run of accepted recommendations, or none. `answered` are of this kind, newest first."""
    alike = [rule for rule in rules if rule.binding.topic is None and rule.binding.kind == kind]
    run = _since(answered, alike)[:ANSWERS_FOR_AUTONOMY]
    if any(rule.live for rule in alike) or len(run) < ANSWERS_FOR_AUTONOMY:
        return []
    return run if all(_followed(decision) for decision in run) else []


def _same_words(one: Question, other: Question) -> bool:
    return (one.title, one.paths) == (other.title, other.paths)


def _followed(decision: Decision) -> bool:
    answer = decision.answer
    return not decision.overturned and answer is not None and (answer.option or 0) == answer.recommended


def _since(answered: Sequence[Decision], rules: Sequence[Rule]) -> list[Decision]:
    """Once a rule has ended, only newer answers count towards offering it again."""
    ended = max((rule.ended_at for rule in rules if rule.ended_at), default=None)
    return [d for d in answered if ended is None or (d.answered_at and d.answered_at > ended)]
