"""What the customer pays."""

from shop import delivery
from shop.basket import Basket


def total(basket: Basket) -> int:
    return basket.subtotal() + delivery.fee(basket) - basket.credit
