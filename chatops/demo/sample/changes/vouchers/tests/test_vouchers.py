from unittest import TestCase

from shop import checkout, vouchers
from shop.basket import Basket


class Vouchers(TestCase):
    def test_ten_euros_off_saves_ten_euros(self) -> None:
        basket = Basket({"kettle": 3400, "tea": 1950})
        before = checkout.total(basket)
        vouchers.redeem(basket, 1000)
        self.assertEqual(before - checkout.total(basket), 1000)

    def test_a_voucher_is_never_paid_out(self) -> None:
        basket = Basket({"tea": 650})
        vouchers.redeem(basket, 1000)
        self.assertEqual(checkout.total(basket), 490)
