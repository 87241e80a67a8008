"""What `relay team init` keeps on a server. It lies in Relay's home, where no run and no other user can read it."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.settings import Section
from relay_events.state_folder import team_folder
from relay_events.text import decode

LOOPBACK = "127.0.0.1"
_FIRST = """\
# The settings of this team's server. `relay team init` changes the first two, and the rest is yours.
host = "127.0.0.1"
port = 4222

[env]  # For `relay team start`, `relay people sync` and `relay doctor`. Your own environment comes first
SLACK_APP_TOKEN = ""  # xapp-...
SLACK_BOT_TOKEN = ""  # xoxb-...
RELAY_FORGE_TOKEN = ""
"""


class ServerSettings(Section):
    """`host` is the name by which machines reach NATS. Any but the default means TLS."""

    host: Annotated[str, Field(pattern=r"^[A-Za-z0-9]([A-Za-z0-9.-]{0,251}[A-Za-z0-9])?$")] = LOOPBACK
    port: Annotated[int, Field(ge=1, le=65535)] = 4222
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], str] = Field(default_factory=dict)

    @property
    def has_tls(self) -> bool:
        return self.host != LOOPBACK

    @property
    def store(self) -> str:
        return f"{'tls' if self.has_tls else 'nats'}://{self.host.lower()}:{self.port}"


class TeamFolder:
    def __init__(self) -> None:
        self.root = team_folder()
        self.settings_file, self.manifest = self.root / "server.toml", self.root / "slack-manifest.yaml"
        self.nats, self.logins = self.root / "nats", self.root / "logins"
        self.links = self.root / "projects"
        """A link to each project's checkout, under the project's name. `relay serve` watches it."""

    def projects(self) -> dict[str, Path]:
        links = sorted(self.links.iterdir()) if self.links.is_dir() else []
        return {link.name: link.resolve() for link in links if link.is_symlink()}

    def around(self, folder: Path) -> list[Path]:
        """The checkouts that are still there, unless `folder` is in some other repository."""
        checkouts = [each for each in self.projects().values() if each.is_dir()]
        with suppress(Refused):
            return checkouts if checkouts and Repo.discover(folder).root in checkouts else []
        return checkouts

    def settings(self) -> ServerSettings:
        """A fault names its place and not its value, which may be a token."""
        try:
            return ServerSettings.model_validate(tomllib.loads(decode(self.settings_text())))
        except ValidationError as invalid:
            cause = f"{'.'.join(map(str, invalid.errors()[0]['loc']))}: {invalid.errors()[0]['msg']}"
        except ValueError as error:
            cause = str(error)
        raise Refused("bad_settings", f"{self.settings_file} does not load ({cause}). Mend it.")

    def settings_text(self) -> bytes:
        return self.settings_file.read_bytes() if self.settings_file.exists() else _FIRST.encode()

    def variables(self) -> dict[str, str]:
        """Those of the server's settings that the environment does not have."""
        return {name: value for name, value in self.settings().env.items() if value and not os.environ.get(name)}

    @contextmanager
    def environment_for(self, folder: Path) -> Iterator[None]:
        """Set the server's variables for a while, if this folder is in one of its projects."""
        added = self.variables() if self.around(folder) else {}
        os.environ.update(added)
        try:
            yield
        finally:
            for name in added:
                os.environ.pop(name, None)
