"""Tells a provider's errors apart. A limit or an outage passes by itself; a refused login or request does not."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

Failure = Literal["invalid", "missing", "login", "rate_limit", "timeout", "stopped", "budget", "crashed"]

_LOGIN = re.compile(
    r"not logged in|log ?in again|sign in again|/login|api.key|unauthori[sz]ed|missing environment"
    r"|session expired|authentication required",
    re.I,
)
# These are limits whatever status comes with them, and however the message goes on to speak of keys or logins.
_LIMIT = re.compile(
    r"usage.limit|hit your .*(limit|cap)|out of (\w+ )?(credits|usage)|credit (balance|limit)|spend (cap|limit)"
    r"|(?<!disk )quota exceeded|(exceeded|exhausted) your .*quota|insufficient.quota|resource.exhausted"
    r"|process is refreshing",
    re.I,
)
_OUTAGE = re.compile(
    r"rate.?limit|too many requests|overloaded|high demand|at capacity|capacity is unavailable|try again later"
    r"|timed out|stream disconnected|connection (error|failed|refused|reset)|(unable to|cannot) connect"
    r"|error sending request|waiting for network|fetch failed",
    re.I,
)
_DELAY = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(ms|s|m|h|d)", re.I)
_MOMENT = re.compile(r"try again at (?:(\w{3} \d{1,2})\w{0,2}, (\d{4}) )?(\d{1,2}:\d\d [AP]M)", re.I)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


@dataclass(frozen=True)
class Fault:
    failure: Failure
    detail: str = ""
    retry_after: float | None = None


def provider_fault(message: str, status: int | None, named: Failure | None = None) -> Fault:
    """Classify an error by its words, by the kind that the program has `named`, and by its HTTP status."""
    failure = (
        "rate_limit" if _LIMIT.search(message) else named or (_by_status(status) if status else _by_words(message))
    )
    return Fault(failure, message, retry_after(message, datetime.now()) if failure == "rate_limit" else None)


def retry_after(message: str, now: datetime) -> float | None:
    """Read how many seconds a message says to wait. A moment in it is in local time, to the minute."""
    if delay := _DELAY.search(message):
        return float(delay[1]) * _SECONDS[delay[2].lower()]
    if found := _MOMENT.search(message):
        day = f"{found[1]} {found[2]}" if found[1] else f"{now:%b %d %Y}"
        with suppress(ValueError):
            end = datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p") + timedelta(minutes=1)
            return end.timestamp() - now.timestamp() if end > now else None
    return None


def _by_status(status: int) -> Failure:
    return (
        "login" if status in (401, 403) else "rate_limit" if status in (402, 408, 429) or status >= 500 else "crashed"
    )


def _by_words(message: str) -> Failure:
    return "login" if _LOGIN.search(message) else "rate_limit" if _OUTAGE.search(message) else "crashed"
