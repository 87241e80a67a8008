"""Reads the settings that a runner has recorded on the log."""

from typing import Any

from pydantic import ValidationError

from relay_events.errors import Refused
from relay_events.settings import Settings


def logged_settings(table: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(_without_nulls(table))
    except ValidationError:
        raise Refused(
            "settings_unknown", "The server has settings that this Relay does not know. Upgrade it."
        ) from None


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    """Drop unset values, since a role inherits from the default agent only what it does not set."""
    return {key: _without_nulls(v) if isinstance(v, dict) else v for key, v in table.items() if v is not None}
