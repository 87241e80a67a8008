"""Where a project's log lives on NATS, and how to log in there."""

import logging
import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from relay_events.errors import Refused
from relay_events.log.commit import digest
from relay_events.log.nats.logins import saved_for

# nats-py starts TLS behind its stream's back, so asyncio would say this whenever such a connection closes.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received() has no effect" not in str(record.msg))


@dataclass(frozen=True)
class Address:
    project: str
    servers: tuple[str, ...]
    """URLs without their logins, and so fit to show."""
    login: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, store: str, project: str) -> Self:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", project):
            raise Refused(
                "bad_project",
                f"{project!r} cannot name a log on NATS. Set `project` in relay.toml to at most 100 ASCII letters, "
                "digits, hyphens and underscores.",
            )
        servers: list[str] = []
        login: dict[str, str] = {}
        try:
            for text in re.split(r",\s*(?=\w+://)", store.strip(" \t\n,")):
                url = urlsplit(text.strip())
                if url.scheme not in ("nats", "tls") or not url.hostname or url.path.strip("/") or url.query:
                    raise ValueError
                if url.fragment or not re.fullmatch(r"[\w.:-]+", url.hostname):
                    raise ValueError
                host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
                servers.append(f"{url.scheme}://{host}:{url.port or 4222}")
                if url.password is not None:
                    login = {"user": unquote(url.username or ""), "password": unquote(url.password)}
                elif url.username:
                    login = {"token": unquote(url.username)}
        except ValueError:
            # The setting is not repeated, as it may hold a password.
            raise Refused(
                "bad_store",
                'Set `store` (or RELAY_STORE) to "local", or to URLs such as nats://host:4222 or tls://host:4222 '
                "with commas between them. Percent-encode any punctuation in a password.",
            ) from None
        if not (login or os.environ.get("NATS_CREDS")) and (saved := saved_for(tuple(servers))):
            login = {"user": saved.user, "password": saved.password}
        return cls(project, tuple(servers), login)

    def __str__(self) -> str:
        return ", ".join(self.servers)

    @property
    def secret(self) -> str | None:
        return self.login.get("password") or self.login.get("token")

    @property
    def folder_name(self) -> str:
        """The same for the same servers, whatever their order, scheme or login."""
        hosts = ",".join(sorted({server.partition("://")[2] for server in self.servers}))
        return f"nats-{digest(f'{self.project}@{hosts}'.encode())[:16]}"

    @property
    def stream(self) -> str:
        return f"RELAY_LOG_{self.project}"

    @property
    def subject(self) -> str:
        return f"relay.{self.project}.log"

    @property
    def bucket(self) -> str:
        return f"RELAY_EVIDENCE_{self.project}"

    def options(self) -> dict[str, Any]:
        """Arguments for nats-py's `connect`."""
        options: dict[str, Any] = {"servers": list(self.servers), **self.login}
        try:
            if path := os.environ.get(name := "NATS_CREDS"):
                options |= _credentials(Path(path).expanduser())
            if path := os.environ.get(name := "NATS_CA"):
                options["tls"] = ssl.create_default_context(cafile=Path(path).expanduser())
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or "it holds no NATS credentials"
            raise Refused(
                "bad_credentials", f"The file that {name} names cannot be used: {cause}. Correct {name}, or unset it."
            ) from None
        if (saved := saved_for(self.servers)) and saved.authority:
            options["tls"] = ssl.create_default_context(cadata=saved.authority)
        return options


def _credentials(path: Path) -> dict[str, str]:
    """A .creds file, or a bare nkey seed."""
    text = path.read_text()
    seed = re.search(r"\bSU[A-Z2-7]{56}\b", text)
    if seed is None:
        raise ValueError
    return {"user_credentials": str(path)} if "BEGIN NATS USER JWT" in text else {"nkeys_seed_str": seed[0]}
