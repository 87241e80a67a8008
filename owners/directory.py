"""The people of a project, and the handles by which CODEOWNERS knows them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from owners.patterns import matches

VIEWER = "viewer"


@dataclass(frozen=True)
class Person:
    """One entry under `[people]`."""

    name: str
    handles: tuple[str, ...] = ()
    slack: str | None = None
    roles: tuple[str, ...] = ()
    watches: tuple[str, ...] = ()


class Directory:
    """Looks people up. Several come back in the order of the settings."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        self.people = tuple(people)
        self._named = {person.name: person for person in self.people}
        self._holding: dict[str, list[Person]] = {}
        for person in self.people:
            for handle in {_fold(handle) for handle in person.handles}:
                self._holding.setdefault(handle, []).append(person)

    def get(self, name: str) -> Person | None:
        """The person of exactly this name."""
        return self._named.get(name)

    def identify(self, email: str) -> str:
        """The name of the one person with this address, else the address itself."""
        person = _only(self._holding.get(_fold(email), []))
        return person.name if person else email

    def present_names(self, names: Iterable[str]) -> tuple[str, ...]:
        """What these people are called now. Someone who acted before they were listed went by their address."""
        return tuple(dict.fromkeys(name if name in self._named else self.identify(name) for name in names))

    def is_among(self, name: str, names: Iterable[str]) -> bool:
        """Whether this is one of those people, by any name that either went by. A shared address is each holder's."""
        return any(self._aliases(name) & self._aliases(other) for other in names)

    def _aliases(self, name: str) -> set[str]:
        return {name} if name in self._named else {name, *self.holders([name])}

    def find(self, word: str) -> Person | None:
        """Whom a name, `@name`, handle or address means. A handle that several hold means nobody."""
        word = word.strip()
        bare = word.removeprefix("@")
        named = self.get(bare) or _only([person for person in self.people if _fold(person.name) == _fold(bare)])
        holding = self._holding.get(_fold(word)) or self._holding.get(_fold(f"@{bare}"), [])
        return named or _only(holding)

    def holders(self, handles: Iterable[str]) -> tuple[str, ...]:
        """The names of all who hold any of the handles."""
        names = {person.name for handle in handles for person in self._holding.get(_fold(handle), [])}
        return tuple(name for name in self._named if name in names)

    def owners(self, handles: Iterable[str]) -> tuple[str, ...]:
        """The holders who can act for the handles, which a viewer cannot."""
        return self.without_viewers(self.holders(handles))

    def is_viewer(self, name: str) -> bool:
        """Whether this name, or else this address or login, is a viewer's."""
        names = [name] if name in self._named else self.holders([name])
        return any(VIEWER in map(_fold, self._named[each].roles) for each in names)

    def without_viewers(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if not self.is_viewer(name))

    def counterpart(self, name: str, theirs: "Directory") -> str | None:
        """The name here of someone in another directory, by a Slack id or an address. A name alone proves nothing.

        A directory that lists nobody keeps nobody out.
        """
        person = theirs.get(name) or Person(name, (name,))
        addresses = [handle for handle in person.handles if "@" in handle[1:]]
        same = [each.name for each in self.people if each.slack and each.slack == person.slack]
        return next(iter((*same, *self.holders(addresses))), None) if self.people else next(iter(addresses), name)

    def in_slack(self, proved: Iterable[str]) -> tuple[str, ...]:
        """The entries of the Slack user with these ids and this address. An entry's id outranks its addresses."""
        holders = self.holders(proved := tuple(proved))
        return tuple(
            each.name for each in self.people if (each.slack in proved if each.slack else each.name in holders)
        )

    def holds(self, name: str, handles: Iterable[str]) -> bool:
        """Whether this person holds one of the handles. Someone known only by an address holds that address."""
        wanted = {_fold(handle) for handle in handles}
        if person := self.get(name):
            return any(_fold(handle) in wanted for handle in person.handles)
        return "@" in name and not name.strip().startswith("@") and _fold(name) in wanted

    def unmapped(self, handles: Iterable[str]) -> tuple[str, ...]:
        """The handles that nobody holds."""
        return unique(handle for handle in handles if _fold(handle) not in self._holding)

    def with_role(self, role: str) -> tuple[str, ...]:
        """The names of all who have a role. A viewer's other roles count for nothing."""
        names = tuple(person.name for person in self.people if _fold(role) in map(_fold, person.roles))
        return names if _fold(role) == VIEWER else self.without_viewers(names)

    def watchers(self, paths: Iterable[str]) -> dict[str, tuple[str, ...]]:
        """For each person who watches any of the paths, which ones."""
        paths = tuple(dict.fromkeys(paths))
        watching = (person for person in self.people if person.watches)
        seen = {person.name: tuple(path for path in paths if matches(person.watches, path)) for person in watching}
        return {name: watched for name, watched in seen.items() if watched}


def unique(handles: Iterable[str]) -> tuple[str, ...]:
    """Each handle once, as it was first spelt."""
    first: dict[str, str] = {}
    for handle in handles:
        first.setdefault(_fold(handle), handle)
    return tuple(first.values())


def _fold(word: str) -> str:
    return unicodedata.normalize("NFC", word.strip()).casefold()


def _only(people: list[Person]) -> Person | None:
    return people[0] if len(people) == 1 else None
