"""Sets a product aside for a customer who is paying."""

from shop.warehouse import Warehouse


def reserve(warehouse: Warehouse, product: str) -> bool:
    left = warehouse.count(product)
    if left > 0:
        warehouse.set_count(product, left - 1)
    return left > 0
