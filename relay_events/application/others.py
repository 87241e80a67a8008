"""What commands and the runner need of other projects. `Siblings` and `Relay` provide it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from relay_events.log.journal import Journal
from relay_events.projections.follower import Follower
from relay_events.projections.views import Views
from relay_events.settings import Settings

if TYPE_CHECKING:
    from relay_events.application.unit_of_work import Application


class OtherProject(Protocol):
    @property
    def project(self) -> str: ...

    @property
    def folder(self) -> Path: ...

    @property
    def journal(self) -> Journal: ...

    @property
    def views(self) -> Views: ...

    @property
    def follower(self) -> Follower: ...

    @property
    def app(self) -> "Application": ...

    def settings(self) -> Settings: ...


class Others(Protocol):
    @property
    def own(self) -> OtherProject: ...

    def find(self, name: str) -> OtherProject: ...

    def named(self, project: str) -> OtherProject: ...

    def short_name(self, project: str) -> str: ...

    def served(self) -> dict[str, str] | None: ...

    def watched(self, changed: Callable[[], None]) -> AbstractContextManager[None]: ...
