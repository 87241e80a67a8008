"""What a ticket is told of its lane. Anybody may read a ticket, so it gets no question, finding or output."""

from collections.abc import Sequence
from typing import Literal

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.ticket import News
from relay_events.policy.pull_request_text import plain, quoted


def news_of(lane: Lane, waits_for: str | None) -> News | None:
    """Say what the lane's ticket has yet to hear. Of a split lane's parts it hears only the ends."""
    if lane.ticket is None or (lane.live and lane.part_of):
        return None
    holding: dict[News, object] = {
        "dropped": lane.outcome.dropped,
        "reverted": lane.outcome.reverted_at,
        **({lane.ending: True} if lane.ending else {}),
        "blocked": lane.waits.blocked,
        "taken": lane.waits.taken,
        "paused": lane.waits.paused,
        "backlog": lane.waits.backlog,
        "decision": waits_for == "decision",
        "review": waits_for == "review",
        "pull_request": lane.pull_request and lane.pull_request.url,
    }
    news: News = next((name for name, holds in holding.items() if holds), "working")
    return None if lane.ticket_told[-1:] == (news,) else news


def state_after(news: News, family: Sequence[Lane], *, pushed: bool) -> Literal["open", "closed"] | None:
    """Close a ticket once all of its work is on the remote's base, and open it again when some has left."""
    if news in ("dropped", "reverted"):
        return "open"
    done = all(each.ending not in (None, "cancelled") and not each.outcome.is_gone for each in family)
    return "closed" if pushed and done and any(each.ending == "landed" for each in family) else None


def words(lane: Lane, news: News, *, pushed: bool) -> str:
    request, outcome, start = lane.pull_request, lane.outcome, f"`relay start {lane.number}`"
    address = request.url if request else None
    landed = (
        f"has landed as {outcome.found_at or outcome.commit}" if outcome.commit else "found its change there already"
    )
    said: dict[News, str] = {
        "backlog": f"waits in the backlog, until somebody has read this ticket and runs {start}.",
        "working": "is working on this.",
        "decision": "waits for a person's decision.",
        "review": "waits for its owners' review.",
        "pull_request": f"has a pull request: {address}",
        "taken": "is being finished by a person.",
        "paused": "is paused.",
        "blocked": f"is blocked. `relay lane {lane.number}` says why.",
        "landed": f"{landed}{f', through {address}' if address else ''}"
        + ("." if pushed else ", in a clone. Close this once that is pushed."),
        "dropped": "had landed, but its change is no longer on the base.",
        "reverted": f"had landed, but its change was reverted. {plain(outcome.reason or '')}",
        "cancelled": f"was cancelled. {plain(outcome.reason or '')}",
        "answered": f"changed nothing, and answers:\n\n{quoted(outcome.answer or '')}",
        "split": f"was split into lanes {', '.join(map(str, outcome.parts))}.",
    }
    return f"Relay's lane {lane.number} {said[news]}"
