"""Reads the ticket that a new lane's prompt names, for every face that adds a lane."""

import re

from relay_events.aggregates.lane.ticket import TicketText
from relay_events.bootstrap import Relay


def with_ticket(relay: Relay, prompt: str) -> tuple[str, TicketText | None]:
    """Return the person's own words, and the ticket that they began with."""
    if not re.match(r"\s*(#?[0-9]|https?://)", prompt):
        return prompt, None
    from relay_events.forges.tickets import ticket_in  # Most prompts need no forge, which is slow to load.

    return ticket_in(prompt, relay.repo, relay.settings().land)
