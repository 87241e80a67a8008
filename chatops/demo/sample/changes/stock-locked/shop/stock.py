"""Sets a product aside for a customer who is paying."""

from threading import Lock

from shop.warehouse import Warehouse

_one_at_a_time = Lock()


def reserve(warehouse: Warehouse, product: str) -> bool:
    with _one_at_a_time:
        left = warehouse.count(product)
        if left > 0:
            warehouse.set_count(product, left - 1)
    return left > 0
