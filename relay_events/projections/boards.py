"""A board as its agent reads it."""

from collections.abc import Callable

from relay_events.aggregates.board import Board
from relay_events.projections.shapes import Card, Json
from relay_events.projections.views import Views


def board_result(board: Board, views: Views, drafts_of: Callable[[str], list[Json]]) -> Json:
    """An answer shows only once it is released: until then it can be undone. Drafts are listed apart."""
    cards = [views.card(key) for key in board.opened.decisions]
    waiting = [card for card in cards if card["status"] not in ("released", "withdrawn")]
    answers = [answer for card in cards if (answer := _answer(card))]
    return {
        "id": board.key,
        "status": "open" if waiting else "answered" if len(answers) == len(cards) else "withdrawn",
        "title": board.opened.title,
        "answers": answers,
        "comments": [
            {"decision": answer["decision"], "by": answer["by"], **comment}
            for answer in answers
            for comment in answer["comments"]
        ],
        "waiting": [{"decision": card["id"], "question": card["title"], "to": card["to"]} for card in waiting],
        "unfinished": [
            {"decision": card["id"], **draft}
            for card in waiting
            if card["status"] == "open"
            for draft in drafts_of(card["id"])
        ],
    }


def _answer(card: Card) -> Json | None:
    if card["status"] != "released" or (answer := card["answer"]) is None:
        return None
    return {
        "decision": card["id"],
        "question": card["title"],
        "option": answer["option"],
        "text": answer["text"],
        "note": answer["note"],
        "by": answer["by"],
        "verified": answer["verified"],
        "comments": answer["comments"],
    }
