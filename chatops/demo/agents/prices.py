"""Two lanes that pass alone and fail together: a voucher can take a basket back under the line for free delivery."""

from chatops.demo.agents import files
from chatops.demo.agents.script import Json, Script, passed


class Price(Script):
    no_follow_up = "The demo's agents are scripted, and cannot undo this lane once it has landed."

    def gives_way(self) -> tuple[bool, str | None]:
        """Whether this lane must adapt to the other, and which decision said so."""
        for answer in self.request["answers"][-1:]:
            if answer["text"].startswith(f"Lane {self.request['lane']['number']} adapts"):
                return True, answer["decision"]
        return any(finding["code"] == "FAIL_TESTS" for finding in self.request["feedback"]), None


class FreeDelivery(Price):
    prompt = "Make delivery free from €50"
    requirements = ("Delivery is free for a basket of €50 or more.",)
    paths = ("shop/delivery.py", "tests/test_delivery.py")

    def build(self) -> Json:
        code, written, (adapts, decision) = self.paths[0], files.change("delivery"), self.gives_way()
        if self.request["attempt"] == 1:
            files.write({code: files.read(code).replace("    return", "    # TODO: free delivery\n    return")})
            return passed("Done. Delivery is free from €50.", claims={"files": [code], "symbols": ["is_free"]})
        if not adapts:
            return self.built("Delivery is free from €50, with tests.", written, ">= FREE_FROM")
        goods = "sum(price for price in basket.lines.values() if price > 0)"
        written[code] = written[code].replace("basket.subtotal()", goods)
        return self.built("Free delivery now goes by the goods, before any voucher.", written, goods, decision)


class Vouchers(Price):
    prompt = "Let customers redeem a voucher"
    requirements = ("A voucher takes its value off what the customer pays.", "A voucher is never paid out.")
    paths = ("shop/vouchers.py", "tests/test_vouchers.py", "db/migrations/003_vouchers.sql")

    def build(self) -> Json:
        written, (adapts, decision) = files.change("vouchers"), self.gives_way()
        if not adapts:
            return self.built("A voucher is a line of the basket, with a price below zero.", written, "basket.add(")
        written |= files.change("vouchers-last")
        return self.built("A voucher now comes off after delivery is priced.", written, "basket.credit =", decision)
