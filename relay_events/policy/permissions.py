"""Who may do what. Every face gets the same answer, since only the application asks."""

from collections.abc import Collection
from typing import Literal

from relay_events.aggregates.base import Actor
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.project import Project
from relay_events.aggregates.records import Requirement
from relay_events.aggregates.review import Review
from relay_events.aggregates.rule import Rule
from relay_events.errors import Refused
from relay_events.policy.gate import GateSettings
from relay_events.settings import Settings


def answerers(decision: Decision, settings: Settings, *, despite_handover: bool = False) -> tuple[str, ...]:
    if decision.holder and not despite_handover:
        return (decision.holder,)
    route, holder = decision.raised.route, [decision.holder] if decision.holder else []
    return tuple(dict.fromkeys((*holder, *route.to, *route.authors, *settings.directory.with_role("admin"))))


def check_person(actor: Actor) -> None:
    if actor.kind != "person":
        raise Refused("needs_person", "Only a person can do that.")


def check_may_answer(actor: Actor, decision: Decision, settings: Settings, *, despite_handover: bool = False) -> None:
    check_person(actor)
    allowed = answerers(decision, settings, despite_handover=despite_handover)
    if actor.name not in allowed:
        raise Refused("not_allowed", f"{decision.key} is not for {actor.name}. It is for {' or '.join(allowed)}.")


def strict_fault(actor: Actor, authors: Collection[str]) -> Literal["unverified", "author"] | None:
    """Say why `strict` does not take a Confirm, a review or a sign-off from this person. The audit asks this too."""
    return "unverified" if not actor.verified else "author" if actor.name in authors else None


def check_strict(actor: Actor, authors: Collection[str], what: str, settings: Settings, project: Project) -> None:
    """Hold the actor to `strict`. The log's settings count too, or an author could switch it off in their checkout."""
    if not (settings.strict or GateSettings.logged(project.settings).strict):
        return
    hint = "" if settings.strict else " Your relay.toml is not strict, but the one that the runner last worked by is."
    needs = f"With strict = true, {what} needs"
    match strict_fault(actor, authors):
        case "unverified":
            raise Refused("not_verified", f"{needs} a verified person. Use Slack or the track.{hint}")
        case "author":
            raise Refused("not_allowed", f"{needs} someone other than the author. Ask an owner.{hint}")


def stands_in(actor: Actor, review: Review, settings: Settings) -> bool:
    """False for an owner, True for an admin who may stand in. Anyone else is refused."""
    check_person(actor)
    admin = actor.name in settings.directory.with_role("admin")
    approved = all(actor.name in review.expected[lane].by for lane in review.waiting)
    if actor.name in review.opened.to and not (admin and review.stranded and approved):
        return False
    if admin and review.stranded:
        return True
    if review.stranded:
        owners = ", ".join(review.opened.handles) or "a second person"
        cause = f"{review.key} needs {owners}, who cannot be reached."
        raise Refused("not_allowed", f"{cause} Add them under [people] in relay.toml, or have an admin stand in.")
    raise Refused("not_allowed", f"Only an owner can give {review.key}. Ask {' or '.join(review.opened.to)}.")


def check_stranded(review: Review, lanes: tuple[int, ...]) -> None:
    """An admin stands in for no lane that its owners can still review."""
    if owned := [lane for lane in lanes if lane not in review.stranded_lanes]:
        raise Refused("not_allowed", f"Only an owner can review lane {owned[0]}. Ask {' or '.join(review.opened.to)}.")


def check_may_withdraw(actor: Actor, lane: Lane, added: Requirement, settings: Settings) -> None:
    """A lane's author may take back anybody's requirement, but not an owner's request for changes."""
    check_person(actor)
    allowed = dict.fromkeys(
        (added.by, *([] if added.review else [lane.author]), *settings.directory.with_role("admin"))
    )
    if actor.name not in allowed:
        raise Refused("not_allowed", f"{added.by} asked for {added.id}. Ask {' or '.join(allowed)} to take it back.")


def check_not_held(actor: Actor, card: Decision | Review) -> None:
    for name, note in card.holds.items():
        if name != actor.name:
            why = f": {note.rstrip('.')}" if note else ""
            lift = "Wait for them, or lift the hold, of which they are told."
            raise Refused("on_hold", f"{name} has put {card.key} on hold{why}. {lift}")


def accepters(rule: Rule, settings: Settings) -> tuple[str, ...]:
    directory = settings.directory
    return (*rule.offered.teachers, *directory.holders(rule.binding.owners), *directory.with_role("admin"))


def check_may_accept(actor: Actor, rule: Rule, settings: Settings) -> None:
    check_person(actor)
    allowed = accepters(rule, settings)
    if actor.name not in allowed:
        names = " or ".join(dict.fromkeys(allowed))
        raise Refused("not_allowed", f"{rule.key} would answer for other people. Ask {names} to accept it.")


def check_known(actor: Actor, settings: Settings) -> None:
    """Anyone can walk into a Slack channel, so from there only people in the directory may steer."""
    if actor.via == "slack" and settings.directory.get(actor.name) is None:
        raise Refused("not_allowed", "Only people under [people] in relay.toml can do that. Ask to be added there.")
