"""Starts a lane for a ticket that a person has labelled."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.ticket import TicketText
from relay_events.application.lanes import commands
from relay_events.application.unit_of_work import Unit
from relay_events.policy.forge_verdicts import person


def start(unit: Unit, text: TicketText, login: str, *, seen: bool) -> None:
    """Add the ticket's first lane, in the name of whoever set the label. It waits if they have not `seen` this text."""
    if unit.snapshots.of_ticket(text.number):
        return
    with unit.acting_as(person(login, unit.settings.directory)):
        lane = unit.get(Lane, commands.add(unit, "", ticket=text, backlog=not seen))
    if not seen:
        cause = f"Ticket #{text.number} is an outsider's, and has changed since {lane.author} labelled it."
        unit.emit(lane, lane.note(f"{cause} Read it, then `relay start {lane.number}`.", problem=True))
