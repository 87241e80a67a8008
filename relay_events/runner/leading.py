"""One runner per project. A second process follows it, and takes over when it has gone."""

import socket
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import structlog
from filelock import FileLock, Timeout

from relay_events.aggregates.base import RELAY
from relay_events.application import runs
from relay_events.errors import RelayError
from relay_events.process.run import reap
from relay_events.runner.loop import Runner
from relay_events.runner.workplace import Workplace

FOLLOWING_SECONDS = 0.5
log = structlog.get_logger()


def work(
    place: Workplace,
    stop: threading.Event,
    *,
    until_idle: bool,
    while_leading: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> None:
    """Lead or follow until `stop`, or with `until_idle` until nothing can move without a person.

    `while_leading` starts what only the runner's process may run, such as the Slack bot.
    """
    place.app.follower.catch_up()
    place.base.tip()
    lock, following = FileLock(place.folder / "runner.lock"), False
    while not stop.is_set():
        try:
            with lock.acquire(blocking=False):
                _lead(place, stop, until_idle, while_leading)
            return
        except Timeout:
            if not following:
                log.info("Another Relay is running this project, so this one follows it")
        except RelayError as error:
            if error.code != "superseded":
                raise
            log.warning(error.message)
            return
        following, head = True, place.app.follower.catch_up(sync=False)
        if until_idle and _settled(place):
            return
        place.app.follower.wait(head, FOLLOWING_SECONDS)


def _lead(
    place: Workplace,
    stop: threading.Event,
    until_idle: bool,
    while_leading: Callable[[], AbstractContextManager[object]],
) -> None:
    reap(place.tag)
    place.closing.clear()
    place.epoch = place.app.do(RELAY, runs.take_over, socket.gethostname(), place.base.branch)
    try:
        with while_leading():
            Runner(place).run(stop, until_idle=until_idle)
    finally:
        place.epoch = None


def _settled(place: Workplace) -> bool:
    """As a follower sees it: nothing is due, but for landings that something outside Relay holds up."""
    now = place.app.clock().timestamp()
    held = {f"lane:{row['lane']}" for row in place.views.current_lanes() if row["waits_for"] == "base"}
    moving = [
        task
        for task in place.views.due(now)
        if task.stream not in held and not (held and task.stream.startswith("landing:"))
    ]
    return not moving and place.views.next_due(now, reminders=False) is None
