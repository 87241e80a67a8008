"""What an audit itself puts on the record: sign-offs and erasures."""

import json
from collections.abc import Sequence

from relay_events.aggregates.base import Actor
from relay_events.aggregates.erasure import Erasure, EvidenceErased
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.signoff import ReleaseSigned, Signoff
from relay_events.application import limits
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions


def sign(
    unit: Unit, name: str, old: str | None, new: str, commits: Sequence[str], lanes: Sequence[int], meaning: str
) -> ReleaseSigned:
    """`name` is the range as the person gave it, and `lanes` are those that its commits hold. A repeat adds nothing."""
    permissions.check_person(unit.actor)
    unit.actor.check_not_spoken("signs")
    permissions.check_known(unit.actor, unit.settings)
    authors = tuple(name for number in lanes for name in unit.snapshots.get(Lane, number).authors)
    permissions.check_consent(unit.actor, authors, "a sign-off", unit.settings, unit.project)
    meaning = unit.mask(limits.checked(meaning, "meaning"))
    for entry in unit.views.events(types=[ReleaseSigned], person=unit.actor.name):
        earlier = ReleaseSigned.model_validate(entry["data"])
        if (earlier.old, earlier.new, earlier.meaning) == (old, new, meaning) and Actor(**entry["actor"]) == unit.actor:
            return earlier
    statement = {
        "by": unit.actor.name,
        "meaning": meaning,
        "commits": list(commits),
        "log": f"{unit.head.seq}:{unit.head.hash}",
    }
    signed = ReleaseSigned(
        signoff=f"S{unit.next_number(Signoff)}",
        range=name,
        old=old,
        new=new,
        commits=len(commits),
        lanes=tuple(lanes),
        meaning=meaning,
        statement=unit.evidence.put(json.dumps(statement, indent=1).encode()),
    )
    return unit.create(Signoff, signed).signed


def record_erasure(unit: Unit, hash: str, reason: str | None) -> EvidenceErased:
    """Evidence that is lost already can be put on the record too."""
    permissions.check_person(unit.actor)
    if unit.settings.directory.with_role("admin"):
        permissions.check_admin(unit.actor, unit.settings, "erase evidence")
    if not unit.evidence.has(hash) and not unit.views.names(hash):
        raise Refused("unknown_evidence", f"There is no evidence {hash}. `relay log --json` shows the hashes.")
    erased = EvidenceErased(erasure=unit.next_number(Erasure), hash=hash, reason=limits.optional(reason, "reason"))
    return unit.create(Erasure, erased).erased
