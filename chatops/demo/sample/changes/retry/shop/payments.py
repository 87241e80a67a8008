"""Taking the money."""

from collections.abc import Callable
from contextlib import suppress

MAX_TRIES = 5

Bank = Callable[[int, int], bool]
"""Given an order's number and an amount, says whether the card was accepted. It may time out."""


def charge(bank: Bank, order: int, amount: int) -> bool:
    for _ in range(MAX_TRIES - 1):
        with suppress(TimeoutError):
            return bank(order, amount)
    return bank(order, amount)
