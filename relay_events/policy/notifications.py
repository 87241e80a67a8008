"""Who is told of an event."""

from typing import Any

PASSING_OVER = ("decision.answered", "decision.overturned", "decision.hold_lifted", "review.hold_lifted")


def passed_over(entry: dict[str, Any]) -> list[str]:
    """The owners in whose place someone answered, or whose hold someone else lifted."""
    if entry["type"] not in PASSING_OVER:
        return []
    people = entry["data"].get("passed_over") or entry["data"].get("people", ())
    return [name for name in people if name != entry["actor"]["name"]]


def told_of_problem(entry: dict[str, Any]) -> list[str]:
    """Those who hear of a problem that was found in a landed lane. Whoever reported it knows."""
    people = entry["data"]["tell"] if entry["type"] == "escape.reported" else ()
    return [name for name in people if name != entry["actor"]["name"]]
