"""Puts the people who count into the settings, so that every process on a log agrees on who is who."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from relay_events.errors import RelayError
from relay_events.git.repo import Repo
from relay_events.policy.people import with_admitted, with_shared
from relay_events.projections import recorded_people
from relay_events.projections.views import Views
from relay_events.settings import Member, Settings
from relay_events.settings_file import logged_people

if TYPE_CHECKING:
    from relay_events.shared_people import SharedPeople


class _OnTheLog(NamedTuple):
    position: int | None
    recorded: dict[str, Member] | None
    admitted: dict[str, Member]


class PeopleInForce:
    """On a team's log the runner reads the files and records what it finds. Everyone else goes by that record.

    `views` gives None until the process has opened the log.
    """

    def __init__(self, repo: Repo, views: Callable[[], Views | None]) -> None:
        self._repo, self._views = repo, views
        self.speaks_for_the_team = False
        """Set while this process is the runner and has fetched the base. A stale clone must not bring anyone back."""
        self._logged = _OnTheLog(None, None, {})
        self._last: tuple[Settings, object, Settings] | None = None

    def __call__(self, settings: Settings) -> Settings:
        shared, logged, last = self.shared(settings), self._on_the_log(), self._last
        stamp = (shared and shared.version, logged.position, self.speaks_for_the_team)
        if last is None or last[0] is not settings or last[1] != stamp:
            people = with_admitted(self._listed(settings, shared, logged), logged.admitted)
            # The same object for as long as nothing changes: its digest and directory are worked out once.
            known = (settings, last[2]) if last and last[0] is settings else (settings,)
            same = (each for each in known if _plain(each.people) == _plain(people))
            self._last = last = settings, stamp, next(same, None) or settings.changed(people=people)
        return last[2]

    def shared(self, settings: Settings) -> "SharedPeople | None":
        if settings.team.people is None:
            return None
        from relay_events.shared_people import SharedPeople

        return SharedPeople.of(settings, self._repo)

    def _listed(self, settings: Settings, shared: "SharedPeople | None", logged: _OnTheLog) -> dict[str, Member]:
        """A shared list that has never been fetched here is not taken for an empty one."""
        everyone = shared.people() if shared else {}
        follows = everyone is None or (settings.store != "local" and not self.speaks_for_the_team)
        return logged.recorded if follows and logged.recorded is not None else with_shared(settings, everyone or {})

    def _on_the_log(self) -> _OnTheLog:
        """While the views cannot be read, this is what they last said."""
        found = None
        with suppress(RelayError):
            if (views := self._views()) and (
                position := recorded_people.changed_at(views.database)
            ) != self._logged.position:
                found = recorded_people.read(views.database)
        if found:
            self._logged = _OnTheLog(
                position, None if found[0] is None else logged_people(found[0]), logged_people(found[1])
            )
        return self._logged


def _plain(people: dict[str, Member]) -> dict[str, object]:
    return {name: dict(member) for name, member in people.items()}
