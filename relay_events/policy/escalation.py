"""When a card goes to its lanes' authors too. Queries use this, so it imports nothing heavy."""

from collections.abc import Sequence


def waits_for(asked: Sequence[str], authors: Sequence[str], reminders: int, *, stranded: bool) -> list[str]:
    """List those who were asked, and the authors too from the second reminder on or once owners cannot be reached."""
    return [*asked, *(authors if reminders >= 2 or stranded else ())]
