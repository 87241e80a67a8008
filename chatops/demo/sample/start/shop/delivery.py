"""What delivery costs."""

from shop.basket import Basket

FEE = 490


def fee(basket: Basket) -> int:
    return FEE if basket.lines else 0
