"""The NATS logins that this machine has saved, so that a committed `store` needs none in it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from relay_events.errors import Refused
from relay_events.log.commit import digest
from relay_events.log.disk import replace_file
from relay_events.state_folder import team_folder


@dataclass(frozen=True)
class Login:
    """`store` is one server's URL with its port, and `authority` the certificate that signed that server's."""

    store: str
    user: str
    password: str = field(repr=False)
    authority: str | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            login = cls(**json.loads(path.read_bytes()))
            if not all(
                isinstance(part, str) for part in (login.store, login.user, login.password, login.authority or "")
            ):
                raise TypeError
        except (ValueError, TypeError):
            mend = "Copy one again from the folder `logins` that `relay team init` named."
            raise Refused("bad_credentials", f"{path} holds no login for Relay. {mend}") from None
        return login

    def as_file(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"


def save(login: Login) -> None:
    replace_file(_path((login.store,)), login.as_file())


def saved_for(servers: tuple[str, ...]) -> Login | None:
    """Only for exactly its own server and scheme: a changed `store` must not take the password elsewhere."""
    return Login.read(path) if (path := _path(servers)).exists() else None


def _path(servers: tuple[str, ...]) -> Path:
    return team_folder() / "joined" / f"{digest(','.join(servers).encode())[:16]}.json"
