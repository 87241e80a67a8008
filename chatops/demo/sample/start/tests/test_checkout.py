from unittest import TestCase

from shop import checkout, payments
from shop.basket import Basket


class Checkout(TestCase):
    def test_the_total_includes_delivery(self) -> None:
        self.assertEqual(checkout.total(Basket({"kettle": 3400, "tea": 650})), 4540)

    def test_an_empty_basket_costs_nothing(self) -> None:
        self.assertEqual(checkout.total(Basket()), 0)

    def test_the_bank_decides_on_a_payment(self) -> None:
        self.assertTrue(payments.charge(lambda order, amount: amount < 5000, 1, 4540))
        self.assertFalse(payments.charge(lambda order, amount: amount < 5000, 2, 9000))
