"""Relay's own logging. It goes to standard error, as lines for people or as JSON."""

import logging
import os
import sys
from collections.abc import MutableMapping
from typing import Any

import structlog

from chatops.cli.output import safe


def configure(level: int = logging.WARNING) -> None:
    """RELAY_LOG=json gives one JSON object a line. Tracebacks never show variables, which may hold tokens."""
    as_json = os.environ.get("RELAY_LOG", "").lower() == "json"
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer() if as_json else _line,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )


def _line(_logger: object, _method: str, event: MutableMapping[str, Any]) -> str:
    for noise in ("level", "timestamp"):
        event.pop(noise, None)
    message, trace = event.pop("event"), event.pop("exception", None)
    details = ", ".join(str(value) if name == "cause" else f"{name}={value}" for name, value in event.items())
    return safe("\n".join(filter(None, (f"{message.rstrip('.')}: {details}" if details else message, trace))))
