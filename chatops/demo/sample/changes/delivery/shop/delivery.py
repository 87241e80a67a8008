"""What delivery costs."""

from shop.basket import Basket

FEE = 490
FREE_FROM = 5000


def is_free(basket: Basket) -> bool:
    return basket.subtotal() >= FREE_FROM


def fee(basket: Basket) -> int:
    return FEE if basket.lines and not is_free(basket) else 0
