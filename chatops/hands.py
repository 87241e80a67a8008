"""Whose hand a card could go to, and what lies beside a person's hand."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from chatops.phrases import problem_text
from owners.directory import Directory
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Card, LaneRow

if TYPE_CHECKING:
    from chatops.story import Blockage

RECENT, MOST_RECENT = timedelta(days=7), 5


class Teammate(NamedTuple):
    name: str
    owns: bool


class InTheirPlace(NamedTuple):
    card: Card
    sentence: str


class Problem(NamedTuple):
    lane: int
    sentence: str


def undoable(cards: Iterable[Card], *names: str) -> list[Card]:
    """The cards on which this person has something to undo, each with the last such thing as its `answer`."""
    own = ((card, [given for given in card["pending"] if given["by"] in names]) for card in cards)
    return [{**card, "answer": given[-1]} for card, given in own if given]


def in_their_place(relay: Relay, names: Iterable[str]) -> list[InTheirPlace]:
    """What others have lately done on this person's cards, newest first. An answer that was undone is left out."""
    found = list[InTheirPlace]()
    for entry in relay.views.affecting(names, "passed_over", _lately(relay)):
        card = relay.views.card(entry["stream"].partition(":")[2])
        if "answer" not in entry["data"] or (card["answer"] and _time(card["answer"]["at"]) == _time(entry["at"])):
            from chatops.narration import narrate  # It loads every event, and most hands need none.

            found.append(InTheirPlace(card, narrate(entry) or ""))
    return found[:MOST_RECENT]


def problems_for(relay: Relay, names: Iterable[str]) -> list[Problem]:
    """What has lately been reported in lanes that this person approved, confirmed or added, newest first."""
    reports = relay.views.affecting(names, "problem", _lately(relay))[:MOST_RECENT]
    return [Problem(entry["lanes"][0], problem_text(entry)) for entry in reports]


def blocked_for(relay: Relay, names: Iterable[str] | None) -> list["Blockage"]:
    """The blocked lanes that this person added, or that owe them a change. With None, everybody's."""
    theirs = None if names is None else set(relay.settings().directory.without_viewers(names))
    rows = (row for row in relay.views.current_lanes() if row["state"] == "blocked")
    if not (kept := [row for row in rows if theirs is None or theirs & _waited_on_by(relay, row)]):
        return []
    from chatops.story import blockage

    return [found for row in kept if (found := blockage(relay, row))]


def _waited_on_by(relay: Relay, row: LaneRow) -> set[str]:
    from relay_events.aggregates.lane import Lane  # Most hands have no blocked lane, and start sooner without it.

    return {row["author"], *relay.app.snapshots.get(Lane, row["lane"]).unmet_requesters}


def _lately(relay: Relay) -> float:
    return (relay.clock() - RECENT).timestamp()


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)


def teammates(card: Card, directory: Directory, *, but: str | None = None) -> list[Teammate]:
    """Whom to offer for a handover: the owners, then those whom the card is for, then everyone else."""
    owners = directory.owners(card["impact"]["owners"])
    everyone = [*(person.name for person in directory.people), *card["authors"]]
    names = dict.fromkeys((*owners, *card["to"], *sorted(everyone)))
    return [Teammate(name, name in owners) for name in directory.without_viewers(names) if name != but]
