from unittest import TestCase

from shop import stock
from shop.warehouse import Warehouse


class Stock(TestCase):
    def test_a_product_is_reserved_until_none_is_left(self) -> None:
        warehouse = Warehouse(kettle=2)
        self.assertEqual([stock.reserve(warehouse, "kettle") for _ in range(3)], [True, True, False])
