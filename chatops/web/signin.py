"""Signing in: a personal link is exchanged, once, for a session cookie.

Each link and each session is a file in the project's folder, and a token is that file's signed name. Deleting the file
ends it for every process, and only one of several can delete it.
"""

import json
import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import itsdangerous

from chatops.web import address
from relay_events.aggregates.base import Actor
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.log.disk import flush_folder, write_once
from relay_events.settings import Settings

Use = Literal["link", "cookie"]
LIFE: dict[Use, timedelta] = {"link": timedelta(minutes=15), "cookie": timedelta(days=14)}
_USED = "This link has been used already, and a link signs in only once. Get a new one."


class Visitor(NamedTuple):
    """The person who is signed in.

    `terminal` is the user of the terminal that printed their link, and None for a link from Slack. `proved` is the
    id and the address by which Slack knows them.
    """

    name: str
    terminal: str | None = None
    proved: Sequence[str] = ()

    def in_project(self, relay: Relay, home: Relay) -> "Visitor | None":
        """The same person in another project, if it lists them. `home` is the project whose link they used.

        Whoever can change `home`'s people must not get into others that way, so after Slack only its word counts.
        """
        theirs, ours = home.settings().directory, relay.settings().directory
        if self.terminal is None:
            names = ours.in_slack(self.proved)
            return self._replace(name=names[0]) if names else None
        name = ours.counterpart(self.name, theirs)
        return (
            Visitor(name, ours.counterpart(self.terminal, theirs) or f"{self.terminal} of {home.project}")
            if name
            else None
        )

    def actor(self, settings: Settings) -> Actor:
        """A terminal's user can claim any name, so under `strict` their link proves nothing."""
        typed_by = self.terminal if self.terminal != self.name else None
        verified = self.terminal is None or not (settings.strict or typed_by)
        return Actor(kind="person", name=self.name, via="web", verified=verified, typed_by=typed_by)


def link_for(relay: Relay, person: str, *, terminal: str | None = None, proved: Sequence[str] = ()) -> str:
    """A new link. Show it to the person alone: whoever uses it first is signed in as them."""
    return f"{address.public(relay)}/signin/{Tokens(relay, 'link').issue(Visitor(person, terminal, proved))}"


class Tokens:
    """The links, or the session cookies, that are still good."""

    def __init__(self, relay: Relay, use: Use) -> None:
        self._relay, self._use = relay, use
        self._folder = relay.folder / "track-signins"

    def issue(self, visitor: Visitor) -> str:
        for old in filter(self._has_expired, self._folder.glob("[0-9]*-*")):
            old.unlink(missing_ok=True)
        name = f"{int((self._relay.clock() + LIFE[self._use]).timestamp())}-{os.urandom(12).hex()}"
        write_once(self._folder / name, json.dumps(visitor).encode())
        return self._signer().sign(name).decode()

    def check(self, token: str) -> Visitor:
        """Whom a token signs in. It uses nothing up, and a refusal says what is wrong in a link's terms."""
        file = self._file(token)
        if self._has_expired(file):
            raise Refused("bad_link", "This link has run out: a link lasts 15 minutes. Get a new one.")
        try:
            visitor = Visitor(*json.loads(file.read_bytes()))
        except FileNotFoundError:
            raise Refused("bad_link", _USED) from None
        if visitor.terminal is None and self._relay.settings().directory.get(visitor.name) is None:
            raise Refused("bad_link", f"This link is for {visitor.name}, who is no longer under [people].")
        return visitor

    def spend(self, token: str) -> Visitor:
        """Check a token and end it. Of several callers at once, one succeeds."""
        visitor = self.check(token)
        try:
            self._file(token).unlink()
        except FileNotFoundError:
            raise Refused("bad_link", _USED) from None
        flush_folder(self._folder)
        return visitor

    def _file(self, token: str) -> Path:
        try:
            return self._folder / self._signer().unsign(token.encode(errors="replace")).decode()
        except itsdangerous.BadSignature:
            raise Refused("bad_link", "This link is cut short, or is not for this project. Get a new one.") from None

    def _has_expired(self, file: Path) -> bool:
        return int(file.name.partition("-")[0]) <= self._relay.clock().timestamp()

    def _signer(self) -> itsdangerous.Signer:
        """The key is read each time, so that deleting its file signs everyone out at once."""
        path = self._relay.folder / "track.secret"
        if not path.exists():
            write_once(path, os.urandom(32))
        return itsdangerous.Signer(path.read_bytes(), salt=self._use, key_derivation="hmac")
