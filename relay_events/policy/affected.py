"""Names the people whom someone else's act concerns."""

from relay_events.aggregates import escape
from relay_events.aggregates.base import Envelope
from relay_events.aggregates.decision import events as decision_events
from relay_events.aggregates.lane.events import LaneReverted
from relay_events.aggregates.review import events as review_events

PASSING_OVER = (decision_events.DecisionAnswered, decision_events.AnswerOverturned, decision_events.DecisionWithdrawn)
PROBLEMS = (escape.EscapeReported, LaneReverted)
LIFTING = (decision_events.DecisionHoldLifted, review_events.ReviewHoldLifted)


def passed_over(envelope: Envelope) -> list[str]:
    """List the owners in whose place someone answered, or whose hold someone else lifted."""
    event = envelope.data
    people = (
        event.passed_over if isinstance(event, PASSING_OVER) else event.people if isinstance(event, LIFTING) else ()
    )
    return [name for name in people if name != envelope.actor.name]


def told_of_problem(envelope: Envelope) -> list[str]:
    """List those who hear that a landed lane has a problem, or was reverted. Whoever reported it knows."""
    people = envelope.data.tell if isinstance(envelope.data, PROBLEMS) else ()
    return [name for name in people if name != envelope.actor.name]
