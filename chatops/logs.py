"""Relay's own logging. It goes to standard error, as lines for people or as JSON."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import structlog
import typer

from chatops.cli.output import one_line, safe
from chatops.narration import narrate
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.waking import Errand

NARRATION_SECONDS = 0.2
LONGEST_SENTENCE = 400
log = structlog.get_logger()


def configure(level: int = logging.WARNING, *, several: Callable[[], bool] = lambda: False) -> None:
    """RELAY_LOG=json gives one JSON object a line. Tracebacks never show variables, which may hold tokens.

    With `several` projects, a line for people begins with its project.
    """
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer() if _as_json() else partial(_line, several),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )
    logging.lastResort = _Libraries(logging.WARNING)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """The error that ends a service is a JSON line too."""
    try:
        yield
    except RelayError as error:
        if not _as_json():
            raise
        log.error(error.message, code=error.code)
        raise typer.Exit(error.exit_code) from None


@contextmanager
def narrating(relay: Relay) -> Iterator[None]:
    """Log what lanes do from now on."""
    position = relay.follower.catch_up().position

    def tell() -> None:
        nonlocal position
        # The runner reports trouble with the views, and the next look goes on from the same place.
        with suppress(RelayError):
            relay.follower.catch_up(sync=False)
            for entry in relay.views.events(after=position):
                position = entry["position"]
                if sentence := narrate(entry):
                    facts = {name: entry[name] for name in ("lanes", "type", "position")}
                    log.info(one_line(sentence, LONGEST_SENTENCE), **facts)

    errand = Errand("relay-narrator", tell, after=NARRATION_SECONDS)  # The runner has the first turn.
    try:
        with relay.journal.moved.heard(errand.ask):
            yield
    finally:
        errand.end()
        tell()


class _Libraries(logging.Handler):
    """Libraries' warnings, in the same form as ours."""

    def emit(self, record: logging.LogRecord) -> None:
        level = logging.ERROR if record.levelno >= logging.ERROR else logging.WARNING
        log.log(level, record.getMessage(), logger=record.name, exc_info=record.exc_info)


def _as_json() -> bool:
    return os.environ.get("RELAY_LOG", "").lower() == "json"


def _line(several: Callable[[], bool], _logger: object, _method: str, event: MutableMapping[str, Any]) -> str:
    for noise in ("level", "timestamp", "type", "position"):
        event.pop(noise, None)
    message, trace = event.pop("event"), event.pop("exception", None)
    if lanes := event.pop("lanes", None):
        message = f"lane {', '.join(map(str, lanes))}: {message}"
    if (project := event.pop("project", None)) and several():
        message = f"{project}: {message}"
    details = ", ".join(str(value) if name == "cause" else f"{name}={value}" for name, value in event.items())
    return safe("\n".join(filter(None, (f"{message.rstrip('.')}: {details}" if details else message, trace))))
