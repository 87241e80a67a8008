"""Starts the bot beside the runners, where Slack is set up. Nothing that goes wrong with Slack stops a lane."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

import structlog

from chatops.slack import setup
from relay_events.server import Projects

log = structlog.get_logger()


@contextmanager
def running(projects: Projects, environ: Mapping[str, str], stop: threading.Event) -> Iterator[None]:
    """Serve in Slack whichever projects are led. On leaving, the bot first posts what is due, unless `stop` is set."""
    looked_at: set[str] = set()

    def warn_where_off() -> None:
        for relay in filter(projects.leads, projects):
            if relay.project not in looked_at:
                looked_at.add(relay.project)
                if 0 < len(absent := setup.missing(relay.settings(), environ)) < len(setup.PARTS):
                    which = {"project": projects.short_name(relay)} if len(projects) > 1 else {}
                    log.warning("Slack is off", cause=setup.how_to_finish(absent), **which)

    with projects.watched(warn_where_off), ExitStack() as stack:
        warn_where_off()
        if setup.has_tokens(environ):
            from chatops.slack.bot_thread import bot_thread  # Bolt is slow to load.

            stack.enter_context(bot_thread(projects, environ, stop))
        yield
