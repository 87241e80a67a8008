"""Money off an order."""

from shop.basket import Basket


def redeem(basket: Basket, cents: int) -> None:
    basket.credit = min(basket.credit + cents, basket.subtotal())
