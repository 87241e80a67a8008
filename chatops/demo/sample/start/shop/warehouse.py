"""The warehouse's count of each product. It is another system, so a change takes a moment to arrive."""

import time

LATENCY_SECONDS = 0.015


class Warehouse:
    def __init__(self, **counts: int) -> None:
        self._counts = counts

    def count(self, product: str) -> int:
        return self._counts.get(product, 0)

    def set_count(self, product: str, count: int) -> None:
        time.sleep(LATENCY_SECONDS)
        self._counts[product] = count
