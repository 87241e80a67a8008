"""Requests to Slack: made once, within its rate limits, with each failure sorted by what it means."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from chatops.slack.errors import SlackRefused, SlackUnclear, SlackUnreachable

# The libraries print a traceback for each failed attempt, some with the socket's ticket. Relay reports for itself.
SILENT = logging.Logger("slack", logging.CRITICAL)
_UNCLEAR = {"internal_error", "fatal_error", "request_timeout", "service_unavailable"}


class Transport:
    """Sends one request.

    Holds no connection between calls, so a failure to connect always means that nothing was sent.
    """

    def __init__(self, token: str, base_url: str, *, timeout: float, max_wait: float) -> None:
        # The default retry handler would post twice when a reply is lost.
        self.web = AsyncWebClient(token, base_url=base_url.rstrip("/") + "/", retry_handlers=[], logger=SILENT)
        host = urlsplit(base_url).hostname or ""
        if host in {"localhost", "127.0.0.1", "::1"} or proxy_bypass(host):
            self.web.proxy = None  # the SDK ignores NO_PROXY
        self._timeout = timeout
        self.max_wait = max_wait
        self._held_until: dict[str, float] = {}

    async def call(self, method: str, arguments: dict[str, Any], *, token: str = "") -> AsyncSlackResponse:
        """Only a rate limit is retried, since only then is it certain that nothing happened."""
        form = {key: each if isinstance(each, str) else json.dumps(each) for key, each in arguments.items()}
        authorised = {"Authorization": f"Bearer {token or self.web.token}"}
        give_up = time.monotonic() + self.max_wait
        while True:
            while (wait := self._held_until.get(method, 0) - time.monotonic()) > 0:
                if self._held_until[method] > give_up:
                    raise SlackUnreachable(method, "rate limit", retry_after=wait)
                await asyncio.sleep(wait)
            try:
                with _sorted(method):
                    async with asyncio.timeout(self._timeout):
                        return await self.web.api_call(method, data=dict(form), headers=dict(authorised))
            except SlackApiError as failure:
                self._hold_or_raise(method, failure.response)

    @asynccontextmanager
    async def request(self, what: str, verb: str, url: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        """A request outside the Web API: a file's bytes, or a `response_url`."""
        with _sorted(what):
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=self._timeout * 4)) as session,
                session.request(verb, url, proxy=self.web.proxy, **options) as response,
            ):
                if response.status == 429:
                    raise SlackUnreachable(what, "rate limit", _retry_after(response.headers))
                if response.status >= 500:
                    raise SlackUnclear(what, f"HTTP {response.status}")
                if response.status != 200:
                    raise SlackRefused(what, f"http_{response.status}")
                yield response

    def _hold_or_raise(self, method: str, response: object) -> None:
        if not isinstance(response, AsyncSlackResponse):
            raise SlackUnclear(method, "an unreadable reply")
        body = response.data if isinstance(response.data, dict) else {}
        error = body.get("error")
        if response.status_code == 429 or error in {"ratelimited", "rate_limited"}:
            until = time.monotonic() + _retry_after(response.headers)
            self._held_until[method] = max(until, self._held_until.get(method, 0))
        elif not error or error in _UNCLEAR or response.status_code >= 500:
            raise SlackUnclear(method, error or f"HTTP {response.status_code}")
        else:
            details = body.get("errors") or body.get("response_metadata", {}).get("messages") or []
            raise SlackRefused(method, error, body.get("needed") or "; ".join(map(str, details)))


def _retry_after(headers: Any) -> float:
    try:
        return max(float(headers.get("Retry-After", 1)), 0.05)
    except ValueError:
        return 1


@contextmanager
def _sorted(what: str) -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError, aiohttp.InvalidURL) as failure:
        raise SlackUnreachable(what, type(failure).__name__) from failure
    except (aiohttp.ClientError, OSError) as failure:
        raise SlackUnclear(what, type(failure).__name__) from failure
