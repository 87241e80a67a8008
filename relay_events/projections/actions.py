"""What can be done with a card as it stands, whoever asks. application/actions.py narrows that to one person."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from relay_events.projections.shapes import Card

if TYPE_CHECKING:  # `relay hand` draws cards, and must not wait for the aggregates to load.
    from relay_events.policy.permissions import Action


def offered(card: Card) -> "frozenset[Action]":
    """List the buttons of a card that many people see at once, as in a channel."""
    review = card["kind"] == "review"
    is_open = card["status"] == "open" and (not review or any(item["status"] == "waiting" for item in card["items"]))
    check, answer = card["check"], card["answer"] if card["status"] in ("answered", "released") else None
    by_person = answer is not None and answer["via"] not in ("rule", "switch")
    teachable = by_person and answer is not None and bool(answer["option"]) and not answer["rule_wanted"]
    possible: dict[Action, bool] = {
        "answer": is_open,
        "request_changes": is_open and review,
        "ask": is_open and review,
        "run_check": is_open and not card["checking"] and bool(check and check["result"] in (None, "inconclusive")),
        "hand_over": is_open and not review,
        "take_back": is_open and card["handover"] is not None,
        "hold": is_open,
        "lift_hold": is_open and bool(card["holds"]),
        "undo": bool(card["pending"]),
        "overturn": card["status"] == "released" and card["cause"] != "split",
        "make_rule": card["can_be_rule"] and (is_open or teachable),
        "rate": by_person,
    }
    return frozenset(action for action, holds in possible.items() if holds)


def recommended_with(card: Card, hand: Iterable[Card]) -> list[Card]:
    """List the open cards of this hand that were asked with this one and recommend an option, if there are several."""
    asked = {
        each["id"]: each for each in hand if each["status"] == "open" and each["recommended"] and not each["holds"]
    }
    found = list[Card]()
    for key in card["asked_with"]:
        if key in asked and not any(key in each["moot_if_recommended"] for each in found):
            found.append(asked[key])
    return found if found[1:] else []
