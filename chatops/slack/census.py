"""Tells a second server on the Slack app from a connection that is only closing."""

import time

import structlog

log = structlog.get_logger()


class Census:
    """The app is `shared` once connections that nothing explains have been counted twice, `confirm_seconds` apart."""

    def __init__(self, confirm_seconds: float) -> None:
        self.confirm_seconds, self.others, self.shared = confirm_seconds, 0, False
        self._since: float | None = None

    @property
    def in_doubt(self) -> bool:
        return self._since is not None and not self.shared

    def note(self, others: int, peers: int) -> None:
        """`peers` are the servers that lead projects for which this one stands by. They pass on what is for it."""
        self.others, now = others, time.monotonic()
        if others <= peers:
            if self.shared:
                log.info("No other program is connected to this Slack app any more")
            self._since, self.shared = None, False
        elif self._since is None:
            self._since = now
        elif not self.shared and now - self._since >= self.confirm_seconds:
            self.shared = True
            log.warning(
                "Another program is connected to this Slack app, or seems to be, and takes some replies and clicks",
                cause="Stop it, and run all projects in one `relay serve DIR...`. If there is none, Slack still holds "
                "a dead connection. Meanwhile Relay looks for lost replies more often, asks which project is meant, "
                "and a lost click has to be made again.",
            )
