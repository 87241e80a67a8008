"""Which new tests show a change at work, with real runs of pytest."""

from tests.support.states import cases
from tests.support.trees import REPORT, PytestTrees

pytest_plugins = ["pytester"]

CODE = "def total(prices):\n    return sum(prices[1:])\n"
OLD = "import shop\n\n\ndef test_empty():\n    assert shop.total([]) == 0\n"
NEW = "\n\ndef test_first():\n    assert shop.total([2, 3]) == 5\n"
SHOP = {"shop.py": CODE, "test_shop.py": OLD}
FIXED = {"shop.py": CODE.replace("[1:]", "")}
TAXED = {"shop.py": CODE + "\n\ndef tax(price):\n    return price // 5\n"}
TAX = "from shop import tax\ndef test_tax():\n    assert tax(10) == 2\n"
METHOD = (
    "import unittest, shop\nclass Total(unittest.TestCase):\n"
    "    def test_f(self):\n        self.assertEqual(shop.total([2]), 2)\n"
)
SKIPS = NEW.replace("    assert", "    if shop.total([1]): __import__('pytest').skip()\n    assert")


@cases(
    ("change", "proven"),
    {
        "a fix": (FIXED | {"test_shop.py": OLD + NEW}, ["test_first"]),
        "a new function": (TAXED | {"test_tax.py": TAX}, ["test_tax"]),
        "named like its file": (FIXED | {"test_first.py": "import shop\n" + NEW}, ["test_first"]),
        "a method named like its file": (FIXED | {"test_f.py": METHOD}, ["test_f"]),
        "only imported": (TAXED | {"test_tax.py": TAX.replace("tax(10)", "1 + 1")}, []),
        "passes on the base": (FIXED | {"test_shop.py": OLD + NEW.replace("2, 3", "0, 5")}, []),
        "asserts nothing": (TAXED | {"test_shop.py": OLD + "def test_tax():\n    shop.tax(1)\n"}, []),
        "skipped on the lane": (FIXED | {"test_shop.py": OLD + SKIPS}, []),
        "an old test is loosened": (FIXED | {"test_shop.py": OLD.replace("== 0", ">= 0") + NEW}, []),
        "a fixture comes along": (FIXED | {"test_shop.py": OLD + NEW, "conftest.py": "LIMIT = 1\n"}, []),
        "no test": (FIXED, []),
    },
)
def test_which_new_tests_are_evidence(pytester, change, proven):
    assert PytestTrees(pytester, SHOP, "-q", REPORT).proven(change) == proven


@cases(("new", "proven"), {"it passes": (NEW, ["test_first"]), "it is skipped": (SKIPS, [])})
def test_a_runner_that_only_counts_must_count_the_new_test_as_passed(pytester, new, proven):
    assert PytestTrees(pytester, SHOP, "-q").proven(FIXED | {"test_shop.py": OLD + new}) == proven
