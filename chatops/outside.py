"""An outside agent's dealings with Relay, the same from the command line and over MCP. None needs a runner."""

import threading
import time
from typing import Literal

from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.board import Board
from relay_events.aggregates.decision import Decision
from relay_events.application.boards import commands as boards
from relay_events.application.boards.form import parse_board
from relay_events.application.boards.validation import read_board
from relay_events.application.decisions import open_cards
from relay_events.bootstrap import Relay
from relay_events.drafts import Drafts
from relay_events.errors import Refused
from relay_events.policy import permissions
from relay_events.policy.viewers import AGENT_OF
from relay_events.projections.boards import board_result
from relay_events.projections.shapes import Json

LOOK_SECONDS = 0.5


def agent(relay: Relay, author: str, via: Literal["cli", "mcp"], typed_by: str | None = None) -> Actor:
    """The actor for what an agent does on `author`'s behalf."""
    if relay.in_lane:
        cause = "An agent inside a lane cannot ask through a board or add a lane."
        raise Refused("in_lane", f'{cause} Put the question in your report, with the verdict "ask".')
    return Actor(kind="agent", name=author + AGENT_OF, via=via, typed_by=typed_by)


def ask(relay: Relay, actor: Actor, author: str, raw: bytes) -> str:
    form = parse_board(raw)
    posed = read_board(form, relay.repo.root, relay.masker)
    relay.follower.catch_up()
    return relay.app.do(actor, boards.ask, form.title, posed, author, relay.bases.codeowners())


def wait(relay: Relay, name: str, seconds: float, stop: threading.Event) -> Json:
    """The board once it is settled, or as it stands when the time is up or `stop` is set."""
    deadline, head = time.monotonic() + seconds, relay.follower.catch_up()
    board = relay.app.snapshots.get(Board, name.strip().upper())

    def drafts_of(card: str) -> list[Json]:
        decision = relay.app.snapshots.get(Decision, card)
        people = permissions.answerers(decision, relay.settings(), despite_handover=True)
        return [draft for draft in Drafts(relay.journal.folder).of(card) if draft["by"] in people]

    while True:
        for task in relay.views.due(relay.clock().timestamp()):
            if task.name == "release" and task.key in board.opened.decisions:
                relay.app.do(RELAY, open_cards.release, task.key)
        result, left = board_result(board, relay.views, drafts_of), deadline - time.monotonic()
        if result["status"] != "open" or left <= 0 or stop.is_set():
            return result
        head = relay.follower.wait(head, min(left, LOOK_SECONDS))
