"""What a customer is about to buy."""

from dataclasses import dataclass, field


@dataclass
class Basket:
    lines: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, price: int) -> None:
        self.lines[name] = self.lines.get(name, 0) + price

    def subtotal(self) -> int:
        return sum(self.lines.values())
