"""Money off an order."""

from shop.basket import Basket


def redeem(basket: Basket, cents: int) -> None:
    basket.add("voucher", -min(cents, basket.subtotal()))
