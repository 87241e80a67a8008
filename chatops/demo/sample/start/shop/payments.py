"""Taking the money."""

from collections.abc import Callable

Bank = Callable[[int, int], bool]
"""Given an order's number and an amount, says whether the card was accepted. It may time out."""


def charge(bank: Bank, order: int, amount: int) -> bool:
    return bank(order, amount)
