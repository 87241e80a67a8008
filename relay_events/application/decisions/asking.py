"""Raising a decision: route it, let a rule or a switch answer if one may, and otherwise open its card."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from owners.codeowners import CodeOwners
from relay_events.aggregates import rule as rule_events
from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision import events as e
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.rule import Rule
from relay_events.aggregates.terms import Part, Question
from relay_events.application.decisions import releasing
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.policy import handoff, learning, questions, routing


def ask(
    unit: Unit,
    question: Question,
    cause: e.Cause,
    lanes: Sequence[Lane],
    codeowners: CodeOwners,
    *,
    author: str | None = None,
    **details: Any,
) -> Decision:
    """`details` are further fields of the event. `author` stands for the lanes' authors where there is no lane."""
    route = _route(unit, question, lanes, codeowners, author)
    return settle_or_open(unit, _create(unit, _draft(unit, question, cause, lanes, route, **details)))


def ask_for_agent(
    unit: Unit,
    lane: Lane,
    asked: Sequence[Question],
    codeowners: CodeOwners,
    exhibits: Sequence[Sequence[e.Exhibit]],
) -> None:
    """Raise all of a report's questions before any is answered, so that the lane waits for them all."""
    # Confirm is the gate's to ask, once both keys are held. The agent's question is put as it stands, too.
    if declared := [question.title for question in asked if question.kind == "confirm"]:
        lane = unit.emit(lane, lane.flag(*declared))
    drafts = [_agents_draft(unit, lane, *each, codeowners) for each in zip(asked, exhibits, strict=True)]
    asked_with = tuple(draft.decision for draft in drafts) if drafts[1:] else ()
    groups = routing.sharing_a_message({draft.decision: draft.route.to for draft in drafts if _is_plain(unit, draft)})
    created = []
    for draft in drafts:
        sent_with = next((group for group in groups if draft.decision in group), ())
        created.append(_create(unit, draft.model_copy(update={"asked_with": asked_with, "sent_with": sent_with})))
    for decision in created:
        settle_or_open(unit, decision)


def ask_again(unit: Unit, before: Decision, follow_ups: Sequence[int]) -> None:
    """Put anew the questions that a decision's answer had made moot, and that no answer does since its overturn."""
    together = [unit.get(Decision, key) for key in before.raised.asked_with]
    still_moot = {key for each in together if each.answer for key in each.mooted_by(each.answer.option)}
    doing = (unit.get(Lane, number) for number in (*dependents.doing(unit, before.waiting), *follow_ups))
    lanes = [lane for lane in doing if lane.live]
    asked = [unit.get(Decision, key) for lane in lanes for key in lane.waits.questions]
    asked += [unit.get(Decision, answer.decision) for lane in lanes for answer in lane.inputs.answers]
    for key in before.mooted_by(before.answer.option if before.answer else None) if lanes else ():
        old = unit.get(Decision, key)
        if old.status != "withdrawn" or key in still_moot or old.question.title in (d.question.title for d in asked):
            continue
        options = tuple(option.model_copy(update={"moots": ()}) for option in old.question.options)
        # A Pick's forks were of code that is about to change, so it comes back as a plain choice.
        kind = "decide" if old.raised.forks else old.question.kind
        question = old.question.model_copy(update={"options": options, "kind": kind})
        same = old.raised.model_dump(include={"guarded", "lane_owners", "commit", "exhibits"})
        settle_or_open(unit, _create(unit, _draft(unit, question, "agent", lanes, old.raised.route, **same)))


def ask_to_split(unit: Unit, lane: Lane, parts: Sequence[Part], why: str) -> None:
    """Ask the author, whose task it is, whoever owns the code."""
    question, route = questions.split(lane, parts, why), e.Route(to=(lane.author,), authors=(lane.author,))
    settle_or_open(unit, _create(unit, _draft(unit, question, "split", [lane], route, parts=tuple(parts))))


def reroute(unit: Unit, decisions: Sequence[Decision], codeowners: CodeOwners | None = None) -> None:
    """Send unsettled decisions to those who would be asked now. Without `codeowners`, their owners stay."""
    for decision in decisions:
        kind, old = decision.question.kind, decision.raised.route
        if codeowners and old.specific is not None:
            route = routing.route(kind, old.paths, old.authors, codeowners, unit.settings)
        else:
            route = routing.addressed(kind, old, unit.settings)
        viewers = sorted(filter(unit.settings.directory.is_viewer, {*decision.asked, *old.to}))
        before, after = ((set(each.to), each.authors, each.owners, each.specific) for each in (old, route))
        if viewers or before != after:
            unit.emit(decision, [e.DecisionRerouted(route=route, viewers=tuple(viewers))])


def _agents_draft(
    unit: Unit, lane: Lane, question: Question, exhibits: Sequence[e.Exhibit], codeowners: CodeOwners
) -> e.DecisionRaised:
    if question.kind == "confirm":
        question = question.model_copy(update={"kind": "decide"})
    actual = lane.paths or (*question.paths, *_paths(lane))
    risky = lane.proof.risky or handoff.touches_risk((*actual, *question.paths), unit.settings)
    answered = [unit.get(Decision, answer.decision) for answer in lane.inputs.answers]
    return _draft(
        unit,
        question,
        "agent",
        [lane],
        _route(unit, question, [lane], codeowners),
        guarded=risky or learning.is_looping(question, answered),
        lane_owners=routing.handles_of(actual, codeowners),
        commit=lane.build.head,
        forks=question.kind == "pick" and lane.phase not in ("plan", "vet"),
        exhibits=tuple(exhibits),
    )


def _route(
    unit: Unit, question: Question, lanes: Sequence[Lane], codeowners: CodeOwners, author: str | None = None
) -> e.Route:
    paths = question.paths or tuple(dict.fromkeys(path for lane in lanes for path in _paths(lane)))
    authors = [author] if author else list(dict.fromkeys(name for lane in lanes for name in lane.authors))
    return routing.route(question.kind, paths, authors, codeowners, unit.settings)


def _draft(
    unit: Unit, question: Question, cause: e.Cause, lanes: Sequence[Lane], route: e.Route, **details: Any
) -> e.DecisionRaised:
    # An Investigate's recommendation comes from its check alone, so the agent's own is not even stored.
    recommended = None if question.kind == "investigate" else question.recommended
    raised = e.DecisionRaised(
        decision=f"D{unit.next_number(Decision)}",
        question=question.model_copy(update={"recommended": recommended}),
        cause=cause,
        route=routing.addressed(question.kind, route, unit.settings),
        lanes=tuple(lane.number for lane in lanes),
        landed=tuple(lane.number for lane in lanes if lane.ending),
        **details,
    )
    spared = raised.forks and _spared(unit, Decision(raised=raised, raised_at=unit.now))
    return raised.model_copy(update={"forks": False}) if spared else raised


def _is_plain(unit: Unit, draft: e.DecisionRaised) -> bool:
    """Whether a person gets it at once, in words alone. Only such cards can share a message."""
    shows = draft.forks or draft.exhibits or draft.question.check
    return not (shows or _spared(unit, Decision(raised=draft, raised_at=unit.now)))


def _create(unit: Unit, raised: e.DecisionRaised) -> Decision:
    decision = unit.create(Decision, raised)
    for lane in (unit.get(Lane, number) for number in decision.waiting):
        unreachable = [unreachable_note(handle) for handle in raised.route.unreachable]
        unit.emit(lane, [lane_events.QuestionAsked(decision=decision.key), *lane.note(*unreachable)], by=RELAY)
    if raised.question.check and learning.automatic_answerer(decision, unit.live(Rule), unit.settings.ask):
        unit.emit(decision, decision.request_check(), by=RELAY)
    return decision


def settle_or_open(unit: Unit, decision: Decision) -> Decision:
    """Called whenever a decision that is being prepared has moved on."""
    decision = unit.fresh(decision)
    if decision.status != "preparing":
        return decision
    if spared := _spared(unit, decision):
        return _answer_for_people(unit, decision, *spared)
    unbuilt = decision.raised.forks and len(decision.forks) < len(decision.question.options)
    if unbuilt or decision.check_requested:
        return decision
    return unit.emit(decision, [e.DecisionOpened(remind_at=reminder_time(unit))], by=RELAY)


def reminder_time(unit: Unit) -> datetime | None:
    hours = unit.settings.owners.remind_hours
    return unit.now + timedelta(hours=hours) if hours else None


def unreachable_note(handle: str) -> str:
    return f"The owner {handle} cannot be reached: nobody under [people] has that handle."


def _spared(unit: Unit, decision: Decision) -> tuple[Actor, int] | None:
    rules = unit.live(Rule)
    if learned := learning.learned_answer(decision, rules):
        return learned
    stand_in = learning.automatic_answerer(decision, rules, unit.settings.ask)
    return (stand_in, decision.recommended) if stand_in and decision.recommended else None


def _answer_for_people(unit: Unit, decision: Decision, actor: Actor, option: int) -> Decision:
    answer = e.Answer(option=option, text=decision.option(option).label, recommended=decision.recommended)
    decision = unit.emit(decision, decision.give(actor, answer, unit.now), by=actor)
    decision = unit.emit(decision, decision.release(unit.now), by=RELAY)
    if actor.via == "rule":
        unit.emit(
            unit.get(Rule, actor.name), [rule_events.RuleUsed(decision=decision.key)], by=actor, lanes=decision.concerns
        )
    who = f"Rule {actor.name}" if actor.via == "rule" else f"The switch {actor.name}"
    note = f'{who} answered {decision.key} ("{decision.question.title}") with: {answer.text}'
    for lane in (unit.get(Lane, number) for number in decision.concerns):
        unit.emit(lane, lane.note(note), by=RELAY)
    releasing.deliver(unit, decision)
    return decision


def _paths(lane: Lane) -> tuple[str, ...]:
    return lane.paths or (lane.contract.paths if lane.contract else ())
