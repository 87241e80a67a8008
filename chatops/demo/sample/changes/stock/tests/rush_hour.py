"""It depends on timing, so it runs only by name: `sh dev test rush_hour`."""

import random
from threading import Timer
from unittest import TestCase

from shop import stock
from shop.warehouse import Warehouse


class RushHour(TestCase):
    def test_the_last_kettle_is_sold_once(self) -> None:
        warehouse, sales = Warehouse(kettle=1), list[bool]()

        def buy() -> None:
            sales.append(stock.reserve(warehouse, "kettle"))

        customers = [Timer(random.uniform(0, 0.04), buy) for _ in range(2)]
        for customer in customers:
            customer.start()
        for customer in customers:
            customer.join()
        self.assertEqual(sum(sales), 1, "both customers bought the last kettle")
