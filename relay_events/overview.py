"""One hand and one search over several projects, for every face.

A face says who the person is in each project. Nothing is taken from one in which they have no name, not even a count.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from relay_events.errors import RelayError
from relay_events.names import Name
from relay_events.projections.shapes import Card, Decided
from relay_events.projections.views import behind

if TYPE_CHECKING:
    from relay_events.bootstrap import Relay
    from relay_events.server import Projects
    from relay_events.siblings import Siblings

NamesIn = Callable[["Relay"], Sequence[str]]
"""The names that a person goes by in a project, and none if they may not see it."""
_AT_ONCE = 16


class Seen(NamedTuple):
    """A project that the person may see, with its short `name` and their own `names` in it."""

    relay: "Relay"
    name: str
    names: Sequence[str]


class Unread(NamedTuple):
    """A project that could not be read. One that is `stale` is shown as this machine last saw it."""

    project: str | None
    cause: str
    stale: bool = False

    @property
    def sentence(self) -> str:
        how = "may be out of date" if self.stale else "cannot be read, and is left out"
        return f"{f'The project {self.project}' if self.project else 'A project'} {how}. {self.cause}"


class Overview(NamedTuple):
    """What one person can see now. A face must show each `unread` project's sentence."""

    seen: list[Seen]
    unread: list[Unread]
    hidden: Sequence[str] = ()

    def away(self, seen: Seen) -> str | None:
        """The name by which a face that stands in the first project tells another from it."""
        return None if seen is self.seen[0] else seen.name

    def hand(self, *, everyone: bool = False) -> list[tuple[Seen, Card]]:
        """What waits for the person (or for anyone): most lanes unblocked in all projects first, then the oldest."""
        return self.ranked(lambda seen: seen.relay.views.hand() if everyone else hand_of(seen.relay, seen.names))

    def ranked(self, cards_of: Callable[[Seen], Sequence[Card]]) -> list[tuple[Seen, Card]]:
        """Put any cards of these projects in the hand's order, each with all that it unblocks."""
        if not (hands := [(each, cards) for each in self.seen if (cards := cards_of(each))]):
            return []
        waits = _Waits(self)
        return sorted(((each, waits.counted(each, card)) for each, cards in hands for card in cards), key=_rank)

    def counted(self, relay: "Relay", card: Card) -> Card:
        """The card, with what its answer unblocks in the other projects too."""
        return _Waits(self).counted(next(each for each in self.seen if each.relay is relay), card)

    def decisions(self, search: str | None, most: int | None) -> list[tuple[Seen, Decided]]:
        """What was decided: the best matches first, and of equal ones the newest."""
        found = [[(each, *match) for match in each.relay.views.memory.matches(search, most)] for each in self.seen]
        if not any(found) and search:
            found = [[(each, *match) for match in each.relay.views.memory.near(search, most)] for each in self.seen]
        merged = heapq.merge(*found, key=lambda match: (match[1], -_seconds(match[2]["at"])))
        return [(each, row) for each, _, row in islice(merged, most)]


def of_server(projects: "Projects", names_in: NamesIn) -> Overview:
    """Look at a server's projects, as far as this machine has their logs.

    Whom an unopened one lists cannot be read, so only an admin learns its name.
    """
    found = [
        _look(projects.short_name(each), partial(projects.find, each.project), names_in, sync=False)
        for each in projects
    ]
    unopened = [Unread(path.rpartition("/")[2], "The server's log says why.") for path in projects.unopened]
    if unopened and not any(map(_is_admin, _joined(found).seen)):
        unopened = [Unread(None, "An admin can see which.")]
    return _joined([*found, Overview([], unopened)])


def _is_admin(seen: Seen) -> bool:
    return not set(seen.names).isdisjoint(seen.relay.settings().directory.with_role("admin"))


def alone(relay: "Relay", names_in: NamesIn) -> Overview:
    return Overview([Seen(relay, relay.projects.short_name(relay), names_in(relay))], [])


def around(siblings: "Siblings", names_in: NamesIn) -> Overview:
    """Look at a project, which comes first and must have caught up, and then at its siblings."""
    here, known = alone(siblings.own, names_in), siblings.known()
    if not known:
        return here
    from concurrent.futures import ThreadPoolExecutor  # A project alone starts sooner without it.

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        looks = threads.map(lambda each: _look(known[each], partial(siblings.named, each), names_in, sync=True), known)
        return _joined([here, *looks])


def hand_of(relay: "Relay", names: Iterable[str]) -> list[Card]:
    """What waits in one project for a person who goes by these names, in rank order. Nothing waits for a viewer."""
    directory, names = relay.settings().directory, list(names)
    if any(map(directory.is_viewer, names)):
        return []
    admins = directory.with_role("admin")
    hands = [relay.views.hand(name, admin=name in admins) for name in names]
    if len(hands) == 1:
        return hands[0]
    theirs = {card["id"] for hand in hands for card in hand}
    return [card for card in relay.views.hand() if card["id"] in theirs]


def _look(name: str, opening: Callable[[], "Relay"], names_in: NamesIn, *, sync: bool) -> Overview:
    try:
        relay = opening()
        fault = relay.follower.catch_up_or_mirror(sync=sync) or (None if sync else relay.journal.fault)
        stale = [Unread(name, fault.message, stale=True)] if fault else []
        names = names_in(relay)
    except (RelayError, OSError) as error:
        # Nothing says whether the person may see it, and a message may quote its settings.
        code = error.code if isinstance(error, RelayError) else "os_error"
        cause = (
            str(error)
            if code.startswith(("store_", "unknown_project", "never_run"))
            else f"`relay doctor` there says why ({code})."
        )
        return Overview([], [Unread(name, cause)])
    return Overview([Seen(relay, name, names)], stale) if names else Overview([], [], [relay.project])


def _joined(parts: Sequence[Overview]) -> Overview:
    seen, unread = [each for part in parts for each in part.seen], [each for part in parts for each in part.unread]
    return Overview(seen, unread, [each for part in parts for each in part.hidden])


class _Waits:
    """Which lanes wait for which, over the projects that a person sees."""

    def __init__(self, found: Overview) -> None:
        seen = _with_those_that_wait(found)
        self._names = {each.relay.project: each.name for each in seen}
        self._waiting: dict[tuple[str, int], list[tuple[str, int]]] = {}
        for project, relay in ((each.relay.project, each.relay) for each in seen):
            for lane, others in relay.views.waiting_on().items():
                self._waiting.setdefault((project, lane), []).extend((project, other) for other in others)
            for wait in relay.views.waits_elsewhere():
                if wait.standing != "landed":
                    self._waiting.setdefault((wait.project, wait.other), []).append((project, wait.lane))

    def counted(self, seen: Seen, card: Card) -> Card:
        own = seen.relay.project
        found = sorted(behind([(own, lane) for lane in card["impact"]["lanes"]], self._waiting))
        lanes = [lane for project, lane in found if project == own]
        elsewhere = [str(Name(self._names[project], str(lane))) for project, lane in found if project != own]
        return {**card, "unblocks": len(found), "impact": {**card["impact"], "lanes": lanes, "elsewhere": elsewhere}}


def _with_those_that_wait(found: Overview) -> list[Seen]:
    """Add the projects that wait for these and that another server runs, where the same person is listed."""
    seen, tried = list(found.seen), {*(each.relay.project for each in found.seen), *found.hidden}
    for each in seen:
        for project, short in each.relay.views.of_project("waiting").items():
            if project not in tried and all(short != unread.project for unread in found.unread):
                tried.add(project)
                opening, names_in = partial(each.relay.siblings.named, project), partial(_same_person, each)
                seen += _look(short, opening, names_in, sync=True).seen
    return seen


def _same_person(seen: Seen, other: "Relay") -> list[str]:
    here, there = seen.relay.settings().directory, other.settings().directory
    return [found for name in seen.names if (found := there.counterpart(name, here))]


def _rank(held: tuple[Seen, Card]) -> tuple[int, float]:
    return -held[1]["unblocks"], _seconds(held[1]["raised_at"])


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
