"""Signing in: a personal link that soon expires becomes a cookie. Both are signed, so the server remembers neither."""

import base64
import hmac
import json
import os
from datetime import timedelta
from typing import Literal, NamedTuple

from chatops.web import address
from relay_events.aggregates.base import Actor
from relay_events.bootstrap import Relay
from relay_events.settings import Settings

Use = Literal["link", "cookie"]
LIFE: dict[Use, timedelta] = {"link": timedelta(minutes=15), "cookie": timedelta(days=14)}


class Visitor(NamedTuple):
    """`terminal` is the user of the terminal that printed their link, and None for a link from Slack."""

    name: str
    terminal: str | None = None

    def actor(self, settings: Settings) -> Actor:
        """A terminal's user can claim any name, so under `strict` their link proves nothing."""
        typed_by = self.terminal if self.terminal != self.name else None
        verified = self.terminal is None or not (settings.strict or typed_by)
        return Actor(kind="person", name=self.name, via="web", verified=verified, typed_by=typed_by)


def link_for(relay: Relay, person: str, *, terminal: str | None = None) -> str:
    """It works any number of times until it expires, so a preview of it uses nothing up."""
    return f"{address.public(relay)}/signin/{Signer(relay).sign('link', Visitor(person, terminal))}"


class Signer:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay

    def sign(self, use: Use, visitor: Visitor) -> str:
        expires = int((self._relay.clock() + LIFE[use]).timestamp())
        claim = _encoded(json.dumps([*visitor, expires], separators=(",", ":")).encode())
        return f"{claim}.{self._signature(use, claim)}"

    def read(self, use: Use, token: str) -> Visitor | None:
        """None for a token that is not ours, has expired, or is of someone who has left `[people]`."""
        claim, _, signature = token.partition(".")
        if not token.isascii() or not hmac.compare_digest(signature, self._signature(use, claim)):
            return None
        name, terminal, expires = json.loads(base64.urlsafe_b64decode(f"{claim}=="))
        known = terminal is not None or self._relay.settings().directory.get(name) is not None
        return Visitor(name, terminal) if known and self._relay.clock().timestamp() < expires else None

    def _signature(self, use: Use, claim: str) -> str:
        return hmac.new(self._secret(), f"{use}.{claim}".encode(), "sha256").hexdigest()[:32]

    def _secret(self) -> bytes:
        """Read each time, so that deleting the file signs everyone out at once."""
        path = self._relay.folder / "track.secret"
        if not path.exists():
            part = path.with_suffix(f".{os.urandom(8).hex()}.part")
            with os.fdopen(os.open(part, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(os.urandom(32))
                file.flush()
                os.fsync(file.fileno())
            try:
                os.link(part, path)
            except FileExistsError:
                pass  # Another server was first, and its secret holds.
            finally:
                part.unlink()
        return path.read_bytes()


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
