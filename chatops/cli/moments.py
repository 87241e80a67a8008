"""Times as people type them."""

import re
from datetime import UTC, datetime, time, timedelta

from relay_events.errors import Refused

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment(text: str, now: datetime, *, day_ends: bool = False) -> datetime:
    """ISO 8601, in UTC unless it says otherwise, or an age such as 2h. A bare date is its start, or its end."""
    text = text.strip()
    try:
        if age := re.fullmatch(r"([0-9]+)([smhdw])", text):
            return now - timedelta(**{_UNITS[age[2]]: int(age[1])})
        parsed = datetime.fromisoformat(text)
        if day_ends and len(text) <= len("2026-12-25"):
            parsed = datetime.combine(parsed, time.max)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        advice = "Give one such as 2026-12-25, 2026-12-25T10:00Z or 2h (ago)."
        raise Refused("bad_time", f"{text[:80]!r} is not a time. {advice}") from None
