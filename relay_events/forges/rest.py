"""Calls a forge's REST API: paging, conditional requests, rate limits, and a token that goes to one address only."""

import json
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from relay_events.forges.terms import ForgeError, not_a_forge

SECONDS = 30
LARGEST_ANSWER = 20_000_000
MOST_PAGES = 200
MOST_REMEMBERED = 2000
_CHUNK = 100_000
_REDIRECTS = (301, 302, 307, 308)
_HEADERS = {"Accept": "application/json", "User-Agent": "relay-events", "X-GitHub-Api-Version": "2022-11-28"}
_PERMISSIONS = (
    "On GitHub use an app or a classic token with the scope repo, since a fine-grained one cannot read checks; "
    "on Gitea and Forgejo, a token with the scopes write:repository and write:issue."
)


@dataclass(frozen=True)
class RestResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body or "null")
        except ValueError:
            raise not_a_forge() from None


class Rest:
    """`token` is a function where tokens expire."""

    def __init__(self, api: str, token: str | Callable[[], str] | None, clock: Callable[[], float] = time.time) -> None:
        self.api, self._clock = api, clock
        self._token = token if callable(token) else lambda: token or ""
        self._authorities = ssl.create_default_context()
        self._remembered: dict[str, RestResponse] = {}
        self._quiet_until, self._refusals = 0.0, 0

    def get(self, path: str, **query: str | int) -> Any:
        return self._call("GET", self._url(path, query)).json()

    def send(self, method: str, path: str, accept: tuple[int, ...] = (), /, **body: object) -> Any:
        """`accept` lists statuses beside 2xx that come with an answer, and are no error."""
        return self._call(method, self._url(path, {}), json.dumps(body).encode(), accept=accept).json()

    def pages(self, path: str, key: str | None = None, **query: str | int) -> Iterator[Any]:
        """Every item of a list, or of the list under `key`. Gitea may give only a total, and no link to go on by."""
        seen = 0
        for page in range(1, MOST_PAGES + 1):
            response = self._call("GET", self._url(path, {**query, "page": page}))
            data = response.json()
            # Gitea sends null for an empty list.
            items = (data.get(key) or []) if key and isinstance(data, dict) else [] if data is None else data
            if not isinstance(items, list):
                raise not_a_forge()
            yield from items
            seen += len(items)
            linked = 'rel="next"' in response.headers.get("Link", "")
            # The headers of a remembered page may be out of date, so a full one is never taken for the last.
            if not items or not (linked or seen < _total(response) or len(items) in (50, 100)):
                return
        raise ForgeError("forge_unreadable", f"The forge lists more than {MOST_PAGES} pages at {path}. Look there.")

    def download(self, path: str) -> bytes:
        """A file, which the forge may keep at another address. That address gets no token."""
        return self._call("GET", self._url(path, {}), elsewhere=True).body

    def _url(self, path: str, query: dict[str, str | int]) -> str:
        return f"{self.api}{path}?{urlencode(query)}" if query else f"{self.api}{path}"

    def _call(
        self, method: str, url: str, body: bytes | None = None, *, elsewhere: bool = False, accept: tuple[int, ...] = ()
    ) -> RestResponse:
        if self._clock() < self._quiet_until:
            raise self._rate_limited()
        known = self._remembered.get(url) if method == "GET" else None
        response, at = self._exchange(method, url, body, known), url
        for _ in range(3):
            if response.status not in _REDIRECTS:
                break
            at = urljoin(at, response.headers.get("Location", ""))
            if not (self._is_home(at) or (elsewhere and urlsplit(at).scheme == urlsplit(self.api).scheme)):
                break
            response = self._exchange(method, at, body, known)
        self._heed_limits(response)
        if known and response.status == 304:
            # A page that has not changed may have gained a next one.
            return RestResponse(known.status, response.headers, known.body) if "Link" in response.headers else known
        if not (200 <= response.status < 300 or response.status in accept):
            raise self._refusal(response)
        if method == "GET" and not elsewhere and "ETag" in response.headers:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[url] = response
        return response

    def _is_home(self, url: str) -> bool:
        return urlsplit(url)[:2] == urlsplit(self.api)[:2]

    def _exchange(self, method: str, url: str, body: bytes | None, known: RestResponse | None) -> RestResponse:
        headers = {**_HEADERS, "Content-Type": "application/json"} if body else dict(_HEADERS)
        if self._is_home(url) and (token := self._token()):
            headers["Authorization"] = f"Bearer {token}"
        if known:
            headers["If-None-Match"] = known.headers["ETag"]
        import httpx2  # It is slow to load, and most projects have no forge.

        try:
            # It follows no redirect unless asked, so `_call` decides where the token goes.
            with (
                httpx2.Client(verify=self._authorities, proxy=_proxy(url), trust_env=False, timeout=SECONDS) as client,
                client.stream(method, url, content=body, headers=headers) as answer,
            ):
                content = b"".join(islice(answer.iter_bytes(_CHUNK), LARGEST_ANSWER // _CHUNK))
                return RestResponse(answer.status_code, answer.headers, content)
        except (httpx2.HTTPError, httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
            cause = f"The forge at {self.api} cannot be reached ({error})."
            raise ForgeError("forge_unreachable", f"{cause} Check the network, and land.api_url.") from None

    def _heed_limits(self, response: RestResponse) -> None:
        """Stay quiet for as long as the forge asks, or if it does not say, ever longer from a minute on."""
        headers, now = response.headers, self._clock()
        asked, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", "")
        spent = headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal()
        if spent:
            self._quiet_until = min(int(reset), now + 3600)
        hinted = spent or bool(asked) or b"rate limit" in response.body[:2000].lower()
        if not (response.status == 429 or (response.status == 403 and hinted)):
            self._refusals = 0
            return
        if asked.isdecimal():
            self._quiet_until = max(self._quiet_until, now + min(int(asked), 3600))
        elif self._quiet_until <= now:
            self._quiet_until = now + 60 * 2 ** min(self._refusals, 6)
        self._refusals += 1
        raise self._rate_limited()

    def _rate_limited(self) -> ForgeError:
        message = "The forge's rate limit is reached. Relay goes on when it lifts; land.poll_seconds sets the pace."
        return ForgeError("forge_rate_limit", message, retry_after=self._quiet_until - self._clock())

    def _refusal(self, response: RestResponse) -> ForgeError:
        status, said = response.status, self._said(response)
        code, message = "forge_refused", f"The forge refused ({said}). Mend that there."
        if status == 401:
            code, message = "forge_token", "The forge does not accept the token. Put a valid one in RELAY_FORGE_TOKEN."
        elif status == 403:
            code, message = "forge_permission", f"The token lacks a permission ({said}). {_PERMISSIONS}"
        elif status == 404:
            cause = f"The forge at {self.api} has no such repository or pull request, or hides it from this token."
            code, message = "forge_not_found", f"{cause} Check land.repository and the token's access."
        elif status in _REDIRECTS:
            cause = f"The forge at {self.api} redirects to another address, and Relay sends the token nowhere else."
            code, message = "forge_moved", f"{cause} Set land.api_url to the forge's own address."
        elif status >= 500:
            code, message = "forge_unreachable", f"The forge at {self.api} is failing. Relay keeps trying."
        return ForgeError(code, message, status=status, said=said)

    def _said(self, response: RestResponse) -> str:
        said = f"HTTP {response.status}"
        with suppress(ValueError, TypeError, KeyError):
            answer = json.loads(response.body)
            said = answer["message"] or said
            said = "; ".join([said, *(error["message"] for error in answer["errors"])])
        return re.sub(r"\s+", " ", str(said).replace(self._token() or "\0", "***")).strip(" .")[:500]


def _proxy(url: str) -> str | None:
    """The proxy that HTTPS_PROXY and its kin name. Left to itself, httpx would send even loopback through one."""
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _total(response: RestResponse) -> int:
    total = response.headers.get("X-Total-Count", "")
    return int(total) if total.isdecimal() else 0
