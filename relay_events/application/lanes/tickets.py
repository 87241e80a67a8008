"""Ties a ticket to its one lane."""

import json
from typing import Any

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.ticket import Ticket, TicketText, TicketTold
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy.due import ticket_news
from relay_events.policy.pull_request_text import inert


def prompt_for(text: TicketText, words: str) -> str:
    """Write the lane's prompt. Only the title gets into it, and may from there get into a commit's message."""
    return f"Ticket #{text.number}: {inert(text.title)}\n\n{words}".strip()


def take_up(unit: Unit, text: TicketText, lane: int) -> Ticket:
    """Keep the ticket's text for a new lane, unless an earlier one is not yet done with it."""
    earlier = [*unit.snapshots.of_ticket(text.number), *unit.live(Lane)]
    for other in (each for each in earlier if each.ticket and each.ticket.number == text.number):
        if other.live or (other.ending == "landed" and ticket_news(other) == "landed"):
            cause = f"Ticket #{text.number} has lane {other.number} already."
            raise Refused("ticket_taken", f"{cause} `relay lane {other.number}` shows it.")
    kept = unit.evidence.put(json.dumps(_masked(unit, text.model_dump()), ensure_ascii=False).encode(errors="replace"))
    return Ticket(number=text.number, url=text.url, title=text.title, text=kept, lane=lane)


def record_told(unit: Unit, number: int, told: TicketTold) -> None:
    unit.emit(unit.get(Lane, number), [told])


def _masked(unit: Unit, value: Any) -> Any:
    """Mask each text by itself. In JSON a secret may be spelt otherwise, and masking it could break the quoting."""
    if isinstance(value, dict):
        return {name: _masked(unit, each) for name, each in value.items()}
    if isinstance(value, tuple):
        return [_masked(unit, each) for each in value]
    return unit.mask(value) if isinstance(value, str) else value
