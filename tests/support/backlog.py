"""Commands that raise a card for a new lane, which stays in the backlog so that no agent has to run."""

from owners.codeowners import CodeOwners
from relay_events.aggregates.base import Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Irreversible
from relay_events.aggregates.terms import Finding, Question
from relay_events.application import reviews
from relay_events.application.decisions import asking
from relay_events.application.lanes import commands as lanes
from relay_events.policy import questions
from tests.support import states
from tests.support.project import ask

CODEOWNERS = "/locales/ @acme/product\n/pay/ @acme/payments\n"
AUTHOR = Actor(kind="person", name="author", via="cli")
PROMPT, WORD = "Paint it", "coupons"
_OWNERS = CodeOwners.load({"CODEOWNERS": CODEOWNERS.encode()}.get)


def question(unit, title="Which colour?", *labels, **more):
    asked = Question.model_validate(ask(title, *(labels or ("Red", "Blue")), **more)["question"])
    return asking.ask(unit, asked, "agent", [_lane(unit)], _OWNERS).key


def confirm(unit, path="db/7.sql"):
    lane = _lane(unit)
    part = Irreversible(fingerprint="drop", word=WORD, losses=[Finding(message="It drops a table.", path=path)])
    return asking.ask(unit, questions.confirm(lane, part), "gate", [lane], _OWNERS, irreversible=part).key


def review(unit, name):
    """The lane adds the line `name` to a file that payments owns."""
    lane, diff = _lane(unit, f"Change {name}"), unit.evidence.put(f"+{name}\n".encode())
    assessed, _ = states.assessed(states.need("payments", edits={f"pay/{name}.txt": name}) | {"diff": diff}, step=0)
    reviews.seat(unit, unit.emit(lane, [assessed]))


def _lane(unit, prompt=PROMPT):
    return unit.get(Lane, lanes.add(unit, prompt, backlog=True))
