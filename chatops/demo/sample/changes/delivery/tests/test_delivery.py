from unittest import TestCase

from shop import delivery
from shop.basket import Basket


class Delivery(TestCase):
    def test_it_is_free_from_fifty_euros(self) -> None:
        self.assertEqual(delivery.fee(Basket({"kettle": 5000})), 0)

    def test_it_is_charged_below_that(self) -> None:
        self.assertEqual(delivery.fee(Basket({"kettle": 4999})), 490)
