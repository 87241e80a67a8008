"""Who may do what. Each `check_` raises `Refused`, and `refusal` gives the faces the same answers beforehand."""

import re
from collections.abc import Collection
from typing import Literal

from owners.directory import Directory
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

_DEMO_PROJECT = re.compile(r"demo-[0-9a-f]{8}")

Action = Literal[
    "answer", "request_changes", "ask", "run_check", "hand_over", "take_back",
    "hold", "lift_hold", "undo", "overturn", "make_rule", "rate",
]  # fmt: skip
"""What people do with a card. To `answer` a review is to approve it."""


def refusal(action: Action, actor: Actor, card: Decision | Review, settings: Settings, project: Project) -> str | None:
    """Say why this person may not do that with this card, if they may not.

    Another's hold takes no button away: pressing one names the holder, and says how to lift the hold.
    """
    try:
        if action == "undo":
            check_may_undo(actor, card, settings)
        elif action == "hold":
            check_may_hold(actor, card)
            return f"You have put {card.key} on hold." if actor.name in card.holds else None
        elif isinstance(card, Review):
            _check_on_review(action, actor, card, settings, project)
        elif action == "take_back":
            check_may_take_back(actor, card, settings)
        else:
            despite_handover = action == "lift_hold" or (action != "answer" and card.status != "open")
            check_may_answer(actor, card, settings, despite_handover=despite_handover)
            if action == "answer" and card.question.kind == "confirm":
                check_consent(actor, card.raised.route.authors, "a Confirm", settings, project)
    except Refused as error:
        return error.message
    return None


def _check_on_review(action: Action, actor: Actor, review: Review, settings: Settings, project: Project) -> None:
    """A verdict names its lanes, so it is refused beforehand only if it would be for each of them."""
    standing_in = check_may_review(actor, review, settings)
    items = [review.expected[lane] for lane in (review.stranded_lanes if standing_in else review.undecided)]
    if action == "answer" and items and not standing_in and all(actor.name in item.by for item in items):
        raise Refused("already_answered", f"You have approved {review.key}. It waits for another owner.")
    if action in ("answer", "request_changes"):
        authors = ((item.joined.author, *item.joined.co_authors) for item in items)
        wrote_all = items and all(settings.directory.is_among(actor.name, each) for each in authors)
        check_consent(actor, [actor.name] if wrote_all else (), "a review", settings, project)


def answerers(decision: Decision, settings: Settings, *, despite_handover: bool = False) -> tuple[str, ...]:
    if decision.holder and not despite_handover:
        return (decision.holder,)
    route, holder = decision.raised.route, [decision.holder] if decision.holder else []
    names = dict.fromkeys((*holder, *route.to, *route.authors, *stand_ins(decision.question.kind, settings)))
    return settings.directory.without_viewers(names)


def stand_ins(kind: str, settings: Settings) -> tuple[str, ...]:
    """List those who may answer a decision of this kind unasked. Whoever was asked is then told."""
    directory = settings.directory
    return (*(directory.with_role("product") if kind == "decide" else ()), *directory.with_role("admin"))


def check_person(actor: Actor) -> None:
    if actor.kind != "person":
        raise Refused("needs_person", "Only a person can do that.")


def check_admin(actor: Actor, settings: Settings, deed: str) -> None:
    check_person(actor)
    if actor.name not in (admins := settings.directory.with_role("admin")):
        raise Refused("not_allowed", f"Only an admin can {deed}. Ask {' or '.join(admins) or 'for one to be named'}.")
    if _in_anothers_name(actor, settings):
        cause = f"On a team's log, nobody can {deed} in another's name."
        raise Refused("not_allowed", f"{cause} {actor.name} can do it under their own.")


def check_may_answer(actor: Actor, decision: Decision, settings: Settings, *, despite_handover: bool = False) -> None:
    check_person(actor)
    allowed = answerers(decision, settings, despite_handover=despite_handover)
    if actor.name not in allowed:
        raise Refused("not_allowed", f"{decision.key} is not for {actor.name}. It is for {' or '.join(allowed)}.")


def check_may_take_back(actor: Actor, decision: Decision, settings: Settings) -> None:
    if actor.name != decision.passed_by:
        check_may_answer(actor, decision, settings, despite_handover=True)


def check_may_hold(actor: Actor, card: Decision | Review) -> None:
    owners = card.opened.to if isinstance(card, Review) else card.asked
    if actor.name not in owners:
        names = " or ".join(owners) or "nobody"
        raise Refused("not_allowed", f"Only those whom {card.key} is for can put it on hold: {names}.")


def check_may_undo(actor: Actor, card: Decision | Review, settings: Settings) -> None:
    """Let people undo what they themselves said, and an admin anybody's."""
    if actor.name in settings.directory.with_role("admin"):
        return
    if isinstance(card, Review):
        if card.pending and all(given.by.name != actor.name for given in card.pending):
            raise Refused("not_allowed", f"Only {card.pending[-1].by.name} can undo what they said in {card.key}.")
    elif (by := card.answered_by) and by.name != actor.name:
        raise Refused("not_allowed", f"Only {by.name} can undo their answer. Once it is released you can overturn it.")


def strict_fault(
    actor: Actor, authors: Collection[str], *directories: Directory
) -> Literal["unverified", "author"] | None:
    """Say why `strict` does not take a Confirm, a review or a sign-off from this person. The audit asks this too."""
    if not actor.verified:
        return "unverified"
    return "author" if any(each.is_among(actor.name, authors) for each in directories) else None


def check_consent(actor: Actor, authors: Collection[str], what: str, settings: Settings, project: Project) -> None:
    """Refuse a Confirm, a review or a sign-off in another's name, or that `strict` does not take.

    The log's settings count too, or an author could switch it off in their checkout.
    """
    if _in_anothers_name(actor, settings):
        ways = "in Slack, on the track with a link from `/relay web`, or in a terminal of their own"
        raise Refused(
            "not_allowed", f"On a team's log, nobody gives {what} in another's name. {actor.name} can give it {ways}."
        )
    logged = GateSettings.logged(project.settings)
    if not (settings.strict or logged.strict):
        return
    hint = "" if settings.strict else " Your relay.toml is not strict, but the one that the runner last worked by is."
    needs = f"With strict = true, {what} needs"
    match strict_fault(actor, authors, settings.directory, logged.directory):
        case "unverified":
            raise Refused("not_verified", f"{needs} a verified person. Use Slack or the track.{hint}")
        case "author":
            raise Refused("not_allowed", f"{needs} someone other than the author. Ask an owner.{hint}")


def _in_anothers_name(actor: Actor, settings: Settings) -> bool:
    """`--as` on a team's log, also through a link. A person's own log and the demo's have only one user."""
    shared = settings.store != "local" and not _DEMO_PROJECT.fullmatch(settings.project or "")
    return shared and bool(actor.typed_by) and not actor.in_chat


def check_may_review(actor: Actor, review: Review, settings: Settings) -> bool:
    """Refuse all but an owner, and an admin who may stand in. Returns whether the actor stands in."""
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
        raise Refused("not_allowed", f"{cause} Add them under [people], or have an admin stand in.")
    raise Refused("not_allowed", f"Only an owner can give {review.key}. Ask {' or '.join(review.opened.to)}.")


def check_stranded(review: Review, lanes: tuple[int, ...]) -> None:
    """Refuse to let an admin stand in for a lane that its owners can still review."""
    if owned := [lane for lane in lanes if lane not in review.stranded_lanes]:
        raise Refused("not_allowed", f"Only an owner can review lane {owned[0]}. Ask {' or '.join(review.opened.to)}.")


def check_may_withdraw(actor: Actor, lane: Lane, added: Requirement, settings: Settings) -> None:
    """Let whoever added a requirement, or an admin, take it back.

    A lane's author may take back anybody's requirement, but not an owner's request for changes.
    """
    check_person(actor)
    allowed = dict.fromkeys(
        (added.by, *([] if added.review else [lane.author]), *settings.directory.with_role("admin"))
    )
    if not settings.directory.is_among(actor.name, allowed):
        raise Refused("not_allowed", f"{added.by} asked for {added.id}. Ask {' or '.join(allowed)} to take it back.")


def check_may_give(actor: Actor, lane: Lane, taker: str, settings: Settings) -> None:
    """Let whoever has the lane give it back, and in their absence its author or an admin."""
    check_person(actor)
    if not settings.directory.is_among(actor.name, (taker, lane.author, *settings.directory.with_role("admin"))):
        raise Refused(
            "not_allowed", f"{taker} has lane {lane.number}. Ask them, its author or an admin to give it back."
        )


def check_not_held(actor: Actor, card: Decision | Review) -> None:
    for name, note in card.holds.items():
        if name != actor.name:
            why = f": {note.rstrip('.')}" if note else ""
            lift = "Wait for them, or lift the hold, of which they are told."
            raise Refused("on_hold", f"{name} has put {card.key} on hold{why}. {lift}")


def accepters(rule: Rule, settings: Settings) -> tuple[str, ...]:
    directory = settings.directory
    names = (*rule.offered.teachers, *directory.holders(rule.binding.owners), *directory.with_role("admin"))
    return directory.without_viewers(names)


def check_may_accept(actor: Actor, rule: Rule, settings: Settings) -> None:
    check_person(actor)
    allowed = accepters(rule, settings)
    if actor.name not in allowed:
        names = " or ".join(dict.fromkeys(allowed))
        raise Refused("not_allowed", f"{rule.key} would answer for other people. Ask {names} to accept it.")


def check_known(actor: Actor, settings: Settings) -> None:
    """Refuse a chat user who is not in the directory, since anyone can walk into a channel."""
    if actor.in_chat and settings.directory.get(actor.name) is None:
        raise Refused("not_allowed", "Only people under [people] can do that. Ask to be added there.")
