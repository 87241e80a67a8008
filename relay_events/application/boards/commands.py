"""An outside agent's commands: put a board of questions, and take it back. It never answers one."""

import json
from collections.abc import Sequence

from owners.codeowners import CodeOwners
from relay_events.aggregates.board import Board, BoardOpened
from relay_events.aggregates.decision import Decision
from relay_events.application.boards.validation import Posed
from relay_events.application.decisions import asking
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.log.commit import digest


def ask(unit: Unit, title: str, posed: Sequence[Posed], author: str, codeowners: CodeOwners) -> str:
    """Returns the board's name, or the first one's if the author has asked the same before.

    Its decisions are guarded: no rule or switch answers them, or runs the check that they offer.
    """
    known_as = _digest(unit, title, posed, author)
    for entry in unit.views.events(types=[BoardOpened]):
        earlier = entry["data"]
        statuses = (unit.get(Decision, key).status for key in earlier["decisions"])
        if earlier["digest"] == known_as and "withdrawn" not in statuses:
            return str(earlier["board"])
    name = f"B{unit.next_number(Board)}"
    decisions = [
        asking.ask(
            unit,
            each.question,
            "board",
            [],
            codeowners,
            author=author,
            board=name,
            guarded=True,
            irreversible=each.irreversible,
            exhibits=tuple(shown.store(unit.evidence.put) for shown in each.shown),
        ).key
        for each in posed
    ]
    unit.create(Board, BoardOpened(board=name, title=title, author=author, digest=known_as, decisions=tuple(decisions)))
    return name


def withdraw(unit: Unit, name: str, author: str) -> None:
    """Take back the questions that nobody has answered."""
    opened = unit.get(Board, name).opened
    if author not in (opened.author, *unit.settings.directory.with_role("admin")):
        raise Refused("not_allowed", f"{opened.board} was asked for {opened.author}. Ask them to withdraw it.")
    for key in opened.decisions:
        if unit.get(Decision, key).answer is None:
            dependents.withdraw(unit, key, f"{author} withdrew {opened.board}.")


def _digest(unit: Unit, title: str, posed: Sequence[Posed], author: str) -> str:
    """Of what is asked and shown, however its file was laid out."""
    questions = [
        (
            each.question.model_dump(mode="json", exclude_defaults=True),
            [(x.kind, x.title, digest(x.data), x.option) for x in each.shown],
        )
        for each in posed
    ]
    return digest(unit.mask(json.dumps([author, title, questions], sort_keys=True, ensure_ascii=False)).encode())
