"""Holds people to `strict`, by their own settings and by the runner's."""

from relay_events.application.core import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions


def check(unit: Unit, authors: tuple[str, ...], what: str) -> None:
    """The settings on the log count too, or an author could switch `strict` off in their own checkout."""
    permissions.check_strict(unit.actor, authors, what, unit.settings)
    if unit.project.settings.get("strict"):
        try:
            permissions.check_strict(unit.actor, authors, what, unit.settings.model_copy(update={"strict": True}))
        except Refused as refusal:
            hint = "Your relay.toml is not strict, but the one that the runner last worked by is."
            raise Refused(refusal.code, f"{refusal.message} {hint}") from None
