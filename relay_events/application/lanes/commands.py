"""People's commands on lanes."""

import re
from collections.abc import Sequence

from relay_events.agents.registry import PROGRAMS
from relay_events.aggregates.base import Actor, Event
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane.ticket import TicketText
from relay_events.aggregates.records import Assumption, Requirement
from relay_events.aggregates.terms import LONGEST_PROMPT, Finding, slug
from relay_events.application import limits
from relay_events.application.lanes import dependents, elsewhere, tickets
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions
from relay_events.policy.due import lane_status

_BRANCH = re.compile(r"(?!.*\.\.)\w[^\s~^:?*\[\\]{0,250}")


def add(
    unit: Unit,
    prompt: str,
    *,
    after: Sequence[int | str] = (),
    backlog: bool = False,
    pictures: Sequence[str] = (),
    worker: str | None = None,
    follows: int | None = None,
    part_of: int | None = None,
    brought: e.Brought | None = None,
    reverts: e.Revert | None = None,
    ticket: TicketText | None = None,
    author: str | None = None,
    by: Actor | None = None,
) -> int:
    """Add a lane, `after` lanes such as 3 or "api#3".

    `author` is for one that is added on a person's behalf, by an agent or `by` another person.
    """
    permissions.check_known(unit.actor, unit.settings)
    prompt = tickets.prompt_for(ticket, prompt) if ticket else prompt
    prompt, author = limits.checked(prompt, "prompt", LONGEST_PROMPT), author or unit.actor.name
    _check_room(unit, 1)
    if brought and not brought.commit and not _BRANCH.fullmatch(brought.branch):
        raise Refused("unknown_branch", f"{brought.branch[:100]} cannot be the name of a branch.")
    own, findings = elsewhere.named(unit, after)
    needs = dependents.doing(unit, own)
    earlier = [unit.get(Lane, other) for other in needs]
    if cancelled := [other.number for other in earlier if other.ending == "cancelled"]:
        raise Refused("cancelled", f"Lane {cancelled[0]} was cancelled and will never land. Leave it out of --after.")
    number = unit.next_number(Lane)
    inherited = unit.get(Lane, part_of).ticket if part_of else None
    added = e.LaneAdded(
        lane=number,
        prompt=prompt,
        author=author,
        # The prompt is masked on its way to the log, and a secret in it must not live on in a branch's name.
        branch=f"relay/{number}-{slug(unit.mask(prompt)) or 'lane'}",
        backlog=backlog or not unit.settings.auto_plan,
        pictures=tuple(pictures),
        worker=worker or (author if unit.settings.workers.pin_to_author else None),
        follows=follows,
        needs=tuple(needs),
        part_of=part_of,
        brought=brought,
        reverts=reverts,
        ticket=tickets.take_up(unit, ticket, number) if ticket else inherited,
    )
    lane = unit.create(Lane, added, by=by)
    dependents.queue(unit, note_masking(unit, lane, prompt, "prompt"), needs)
    elsewhere.record(unit, number, (), findings)
    return number


def add_all(unit: Unit, prompts: Sequence[tuple[str, TicketText | None]]) -> list[int]:
    """All of them or none."""
    if prompts:
        _check_room(unit, len(prompts))
    return [add(unit, prompt, ticket=ticket) for prompt, ticket in prompts]


def _check_room(unit: Unit, more: int) -> None:
    if (total := unit.snapshots.count_live(Lane) + more) > limits.OPEN_LANES:
        cause = f"That would make {total:,} open lanes, and the limit is {limits.OPEN_LANES:,}."
        raise Refused("too_many", f"{cause} Add fewer, or cancel or land some.")


def start(unit: Unit, number: int) -> None:
    lane = _steered(unit, number)
    unit.emit(lane, lane.start())


def tell(unit: Unit, number: int, text: str, pictures: Sequence[str] = ()) -> str:
    """Add a requirement, and return its id. Whatever was proven without it no longer counts."""
    lane, text = _steered(unit, number), limits.checked(text, "requirement")
    lane.check_steerable()
    lane = unit.emit(lane, [e.RequirementAdded(text=text, pictures=tuple(pictures))])
    lane = note_masking(unit, lane, text, "requirement")
    passed_on = _has_a_listener(unit, lane) and not pictures
    dependents.rework(unit, lane, Finding(message=_asking(lane.inputs.added[-1])), passed_on=passed_on)
    return lane.inputs.added[-1].id


def _has_a_listener(unit: Unit, lane: Lane) -> bool:
    """Whether its planner or builder takes a requirement while it runs. A run that misses one does not count."""
    if lane.phase != "plan" and lane.phase != "build":
        return False
    program = PROGRAMS.get(unit.settings.agents.for_role(lane.phase).use or "")
    return program is not None and program.listens


def correct(unit: Unit, number: int, name: str, text: str) -> Assumption:
    """Correct an agent's assumption: by a requirement or, if the lane has ended, by a lane that follows it up."""
    lane, text = _steered(unit, number), limits.checked(text, "correction")
    assumed = lane.assumption(name)
    if lane.outcome.is_gone:
        raise Refused("too_late", f"Lane {number} is no longer on the base. {lane.outcome.reason}")
    if assumed.correction and not (assumed.follow_up and unit.get(Lane, assumed.follow_up).ending == "cancelled"):
        where = f"lane {assumed.follow_up}" if assumed.follow_up else f"the requirement {assumed.requirement}"
        cause = f"{assumed.corrected_by} has corrected {assumed.id} of lane {number}, with {where}"
        step = f"`relay tell {assumed.follow_up or number}` adds to it"
        raise Refused("already_corrected", f"{cause} ({step}): {assumed.correction}")
    wanted, requirement, follow_up = f"{text} (in place of the assumption: {assumed.text})", None, None
    if lane.ending in (None, "cancelled"):
        requirement = tell(unit, number, wanted)
    else:
        prompt = f"Follow up lane {number}: {wanted}\n\nThat lane's prompt was: {lane.prompt[:2000]}"
        after = [part for part in dependents.doing(unit, lane.outcome.parts) if unit.get(Lane, part).live]
        follow_up = add(unit, prompt, follows=number, after=after)
        dependents.pass_on_answers(unit, lane.inputs.answers, unit.get(Lane, follow_up))
    corrected = e.AssumptionCorrected(assumption=assumed.id, text=text, requirement=requirement, follow_up=follow_up)
    return unit.emit(lane, [corrected]).assumption(name)


def request_changes(unit: Unit, lane: Lane, text: str, review: str, owner: Actor) -> None:
    """Make an owner's request a requirement. If the lane has ended meanwhile, it is kept as a note."""
    if not lane.live or lane.landing:
        late = f"Too late for this lane, {owner.name} asked for changes in {review}: {text}"
        unit.emit(lane, lane.note(late, problem=True))
        return
    lane = unit.emit(lane, [e.RequirementAdded(text=text, review=review)], by=owner)
    dependents.rework(unit, lane, Finding(message=_asking(lane.inputs.added[-1])))


def withdraw_requirement(unit: Unit, number: int, name: str) -> str:
    """Take an added requirement back, and return its text. The lane is built again without it."""
    lane = _steered(unit, number)
    lane.check_steerable()
    gone = lane.requirement(name)
    permissions.check_may_withdraw(unit.actor, lane, gone, unit.settings)
    lane = unit.emit(lane, [e.RequirementWithdrawn(requirement=gone.id, text=gone.text)])
    message = f"{unit.actor.name} took a requirement back, so remove whatever was done only for it: {gone.text}"
    dependents.rework(unit, lane, Finding(message=message), in_place_of=Finding(message=_asking(gone)))
    return gone.text


def _asking(added: Requirement) -> str:
    if added.review:
        reply = "They will read your summary: say there what you did about it, or why not."
        return f"{added.by} asks for changes: {added.text}\n\n{reply}"
    return f"{added.by} added a requirement: {added.text}"


def pause(unit: Unit, number: int) -> None:
    lane = _steered(unit, number)
    unit.emit(lane, lane.pause(f"Paused by {unit.actor.name}. `relay start {number}` goes on."))
    dependents.stop_runs(unit, lane, "The lane was paused.")


def retry(unit: Unit, number: int) -> None:
    lane = _steered(unit, number)
    if lane_status(lane).waits_for == "review":
        # CODEOWNERS may have changed on the base, so the gate looks again.
        unit.emit(lane, [e.WorkHandedOff(to="land")])
        return
    ended = (e.DependencyRemoved(lane=other) for other in lane.waits.after if unit.get(Lane, other).ending)
    gone: list[Event] = [*ended, *elsewhere.waivers(lane)]
    unit.emit(lane, gone if gone and lane_status(lane).waits_for == "lanes" else [*lane.retry(), *gone])


def cancel(unit: Unit, number: int, reason: str | None = None) -> None:
    lane = _steered(unit, number)
    dependents.cancel(unit, lane, reason or f"Cancelled by {unit.actor.name}.")


def remark(unit: Unit, number: int, text: str) -> None:
    """A watcher's reply to the notice of a landing."""
    lane, text = unit.get(Lane, number), limits.checked(text, "reply")
    unit.emit(lane, [e.RemarkReceived(text=text), *lane.note(f"{unit.actor.name} replied to the landing: {text}")])


def note_masking(unit: Unit, lane: Lane, text: str, what: str) -> Lane:
    said = (
        f"{unit.actor.name}'s {what} held a secret, which agents do not get. Put it in a file that checks.copy names."
    )
    return unit.emit(lane, lane.note(said) if unit.mask(text) != text else [])


def _steered(unit: Unit, number: int) -> Lane:
    permissions.check_known(unit.actor, unit.settings)
    return unit.get(Lane, number)
