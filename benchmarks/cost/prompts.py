"""A small shop, and the prompts that it is given, each with what its scripted model does."""

from dataclasses import dataclass, field
from typing import NamedTuple

Files = dict[str, str]

SHOP: Files = {
    ".gitignore": "__pycache__/\n",
    "pytest.ini": "[pytest]\naddopts = -q --color=yes -p no:cacheprovider\npythonpath = .\n",
    "README.md": "# Shop\n\nCustomers recieve their order in three days.\n",
    "AGENTS.md": "Keep functions short. Every change of behaviour comes with a test in tests/. Run `pytest`.\n",
    "shop/AGENTS.md": "Money is a whole number of cents, never a float.\n",
    "docs/specs/orders.md": (
        "# Orders\n\n- Delivery costs 490 cents, and is free from 5,000 cents.\n- A discount is at most 50%.\n"
        "- An order can be returned for 30 days.\n- A payment is tried at most three times.\n"
    ),
    "shop/__init__.py": "",
    "shop/money.py": 'def show(cents):\n    return f"{cents // 100}.{cents % 100:02}"\n',
    "shop/basket.py": "def total(prices):\n    return sum(set(prices))\n",
    "shop/delivery.py": "def fee(cents):\n    return 0 if cents > 5000 else 490\n",
    "shop/names.py": "def tidy(name):\n    return name.title()\n",
    "shop/stock.py": "def left(held, sold):\n    return held - sold\n",
    "shop/pages.py": "def count(items, size):\n    return items // size\n",
    "shop/offers.py": "def discounted(cents, percent):\n    return cents * (100 - percent) // 100\n",
    "shop/cards.py": 'def declined():\n    return "Error 51"\n',
    "shop/search.py": "def find(names, word):\n    return [name for name in names if word in name]\n",
    "shop/tax.py": "def calc(cents):\n    return cents // 5\n",
    "requirements.lock": "".join(f"package-{n}==1.0 --hash=sha256:{n:064x}\n" for n in range(60)),
    "tests/test_money.py": (
        "import pytest\n\nfrom shop.money import show\n\n\n@pytest.mark.parametrize('cents', range(700))\n"
        "def test_show(cents):\n    assert round(100 * float(show(cents))) == cents\n\n\n"
        "def test_small_change():\n    assert show(5) == '0.05'\n"
    ),
}


class Version(NamedTuple):
    """What the builder writes once its conversation holds the `cue`."""

    cue: str
    files: Files


class Fault(NamedTuple):
    """A planted fault. Its `judge` sends it back with the `finding`, but only if its brief shows the `sign`."""

    judge: str
    sign: str
    finding: str = ""


@dataclass(frozen=True)
class Prompt:
    """`questions` maps a stage to its questions, each a title and two options. `told` is said while it builds."""

    name: str
    text: str
    requirements: list[str]
    versions: list[Version]
    change: str = "behaviour"
    fault: Fault | None = None
    questions: dict[str, list[tuple[str, str, str]]] = field(default_factory=dict)
    told: str | None = None


def _fix(module: str, old: str, new: str, *assertions: str) -> Files:
    """Change a module, and add a file with a test for each assertion."""
    path = f"shop/{module}.py"
    tests = "".join(f"\n\ndef test_{module}_{n}():\n    assert {each}\n" for n, each in enumerate(assertions, 1))
    return {path: SHOP[path].replace(old, new), f"tests/test_{module}_cases.py": f"from shop import {module}\n{tests}"}


def _once(files: Files) -> list[Version]:
    return [Version("", files)]


_RETURNS = "# Returns\n\nSend an order back within {} days, and we refund it in full.\n"
_SIGNED = "'-' * (cents < 0) + f\"{abs(cents) // 100}.{abs(cents) % 100%s}\""
_SHOWN, _NEGATIVE = 'f"{cents // 100}.{cents % 100:02}"', "money.show(-150) == '-1.50'"
_FOUND = "search.find(['Tea'], 'tea') == ['Tea']"
_VOUCHERS = {
    "shop/vouchers.py": (
        "from datetime import date\n\nCODES = {'SPRING': (500, date(2030, 6, 1))}\n\n\n"
        "def worth(code, today):\n    cents, last_day = CODES.get(code.upper(), (0, today))\n"
        "    return cents if today <= last_day else 0\n"
    ),
    "shop/checkout.py": (
        "from shop import basket, vouchers\n\n\ndef due(prices, code, today):\n"
        "    return max(basket.total(prices) - vouchers.worth(code, today), 0)\n"
    ),
    "docs/vouchers.md": "# Vouchers\n\nOne voucher counts for an order. What is left of it is lost.\n",
    "tests/test_vouchers.py": "from datetime import date\n\nfrom shop.checkout import due\n"
    + "".join(
        f"\n\ndef test_{name}():\n    assert due([{price}], {code!r}, date({year}, 1, 1)) == {cents}\n"
        for name, price, code, year, cents in (
            ("taken_off", 900, "spring", 2030, 400),
            ("unknown", 900, "x", 2030, 900),
            ("expired", 900, "SPRING", 2031, 900),
            ("never_negative", 100, "SPRING", 2030, 0),
        )
    ),
}

ORDINARY = [
    Prompt(
        "typo",
        "Fix the typo in the README",
        ["The README says receive"],
        _once({"README.md": SHOP["README.md"].replace("recieve", "receive")}),
        "docs",
    ),
    Prompt(
        "fix: total",
        "Two items at the same price are only charged once",
        ["Every item counts towards the total"],
        _once(_fix("basket", "set(prices)", "prices", "basket.total([2, 2]) == 4")),
    ),
    Prompt(
        "fix: delivery",
        "Delivery should be free at exactly 50.00",
        ["An order of 5,000 cents has no fee"],
        _once(_fix("delivery", ">", ">=", "delivery.fee(5000) == 0", "delivery.fee(4999) == 490")),
    ),
    Prompt(
        "fix: names",
        "Strip spaces around customers' names",
        ["A name has no space at either end"],
        _once(_fix("names", "name.title", "name.strip().title", "names.tidy(' ann ') == 'Ann'")),
    ),
    Prompt(
        "fix: stock",
        "Stock must never show as negative",
        ["Overselling leaves a stock of 0"],
        _once(_fix("stock", "held - sold", "max(held - sold, 0)", "stock.left(1, 2) == 0")),
    ),
    Prompt(
        "fix that breaks an old test",
        "Refunds are shown wrongly: -150 cents comes out as -2.50",
        ["A negative amount is shown with its sign"],
        [
            Version("", _fix("money", _SHOWN, _SIGNED.replace("%s", ""), _NEGATIVE)),
            Version("'0.5' == '0.05'", _fix("money", _SHOWN, _SIGNED.replace("%s", ":02"), _NEGATIVE)),
        ],
        fault=Fault("relay", '% 100}"'),
    ),
    Prompt(
        "fix with a hollow test",
        "The last page of results is missing",
        ["A page that is partly filled counts"],
        [
            Version("", _fix("pages", "items // size", "items // size + 1", "pages.count(11, 5) > 0")),
            Version(
                "Assert the count",
                _fix(
                    "pages", "items // size", "-(-items // size)", "pages.count(11, 5) == 3", "pages.count(10, 5) == 2"
                ),
            ),
        ],
        fault=Fault("test", "(11, 5) > 0", "The test passes without the change. Assert the count, for full pages too."),
    ),
    Prompt(
        "send-back: code",
        "Cap discounts",
        ["A discount stops at the spec's limit"],
        [
            Version("", _fix("offers", "- percent", "- min(percent, 60)", "offers.discounted(100, 90) == 40")),
            Version("not 60%", _fix("offers", "- percent", "- min(percent, 50)", "offers.discounted(100, 90) == 50")),
        ],
        fault=Fault("review", "min(percent, 60)", "The spec's limit is 50%, not 60%."),
    ),
    Prompt(
        "send-back: docs",
        "Write a short page on returns",
        ["A page says how long an order can be returned"],
        [
            Version("", {"docs/returns.md": _RETURNS.format(14)}),
            Version("not 14", {"docs/returns.md": _RETURNS.format(30)}),
        ],
        "docs",
        Fault("review", "within 14 days", "The spec says 30 days, not 14."),
    ),
    Prompt(
        "question",
        "Say something friendlier when a card is declined",
        ["A declined card gets a plain sentence"],
        [Version("Try another card", _fix("cards", "Error 51", "Try another card", "'another' in cards.declined()"))],
        questions={"build": [("What does a declined card say?", "Try another card", "Ask your bank")]},
    ),
    Prompt(
        "second thought",
        "Search should ignore case",
        ["A search finds a name in any case"],
        [
            Version("", _fix("search", "word in name", "word.lower() in name.lower()", _FOUND)),
            Version(
                "spaces around the word",
                _fix(
                    "search",
                    "word in name",
                    "word.strip().lower() in name.lower()",
                    _FOUND,
                    _FOUND.replace("'tea", "' tea"),
                ),
            ),
        ],
        told="Ignore spaces around the word too",
    ),
    Prompt(
        "feature",
        "Add vouchers to the checkout",
        ["A voucher lowers what is due", "An unknown code does not", "Nor does an expired one", "Nothing is paid out"],
        [Version("It is lost", _VOUCHERS)],
        questions={
            "plan": [
                ("Can vouchers be combined?", "One an order", "Any number"),
                ("Do vouchers expire?", "On a set day", "Never"),
                ("What becomes of the rest of a voucher?", "It is lost", "It stays as credit"),
            ]
        },
    ),
]

NO_SAVING = [
    Prompt(
        "refactor",
        "Rename tax.calc to tax.vat",
        ["The function is called vat"],
        _once({"shop/tax.py": SHOP["shop/tax.py"].replace("calc", "vat")}),
        "refactor",
    ),
    Prompt(
        "chore",
        "Update the pinned packages",
        ["Every pin is at 1.1"],
        _once({"requirements.lock": SHOP["requirements.lock"].replace("==1.0", "==1.1")}),
        "chore",
    ),
]
"""Kinds of prompt that always meet the test agent, and so save no run. They are counted apart."""
