import random

import pytest

from relay_events.aggregates.terms import Claims, Contract
from relay_events.checks.claims.check import check_claims
from relay_events.checks.claims.languages import BY_SUFFIX
from relay_events.diff import FileChange
from tests.support.diffs import codes

SHOP = {
    "shop/cart.py": "LIMIT = 3\nclass Cart(Basket):\n    def total(self):\n        return 'no refund here'\n"
    "class Till:\n    def ring(self):\n        'Calls chime.'\n        return 1\n",
    "shop/basket.py": "class Basket:\n    def weigh(self):\n        return 2\n",
    "tests/x.py": "from shop import ghost\ndef test_y(n):\n    assert ghost(n)\n",
    "en.json": '{"checkout": {"title": "Pay"}, "pay-now": 1}',
    "cart.go": "package a\nfunc (c *Trolley) Push() int { return 1 }\n",
    "cart.rb": "class Bag\n  attr_reader :size\n  def full?\n    true\n  end\nend\n",
    "a.test.js": 'it("adds two items", () => { expect(1).toBe(2) })',
    "Pay.kt": "// settle\nfun charge() = 1\n",
    "README.md": "Call refund.",
}


def test_an_empty_diff_fails_only_against_a_contract():
    assert codes({}, {}) == codes({"a": "x"}, {"a": "x"}) == ["FAIL_EMPTY_DIFF"]
    assert codes({}, {}, None) == []


@pytest.mark.parametrize("claim", ["./p/a.py", "p\\a.py", "`p/a.py`", "p/a.py:3", "p/", "p/*.py", "/lane/p/a.py"])
def test_a_changed_file_may_be_spelt_in_many_ways(claim):
    assert codes({}, {"p/a.py": "x = 1"}, files=[claim]) == []


@pytest.mark.parametrize("claim", ["a.py", "p/b.py", "p/a", "q/p/a.py"])
def test_an_unchanged_file_is_caught(claim):
    assert codes({"a.py": ""}, {"p/a.py": "x = 1"}, files=[claim]) == ["FAIL_FILE_UNCHANGED"]


@pytest.mark.parametrize(
    "change",
    [
        FileChange("b.py", b"x = 1", b"x = 1", renamed_from="a.py"),
        FileChange("a.py", b"x = 1", b"x = 1", mode_changed=True),
        FileChange("a.py", b"x = 1", None),
        FileChange("a.png", b"\0\1", b"\0\2"),
        FileChange("p/__init__.py", None, b""),
    ],
)
def test_changes_without_new_code_have_substance(change):
    assert check_claims([change], Claims(files=change.paths), Contract(), lambda word: []) == []


@pytest.mark.parametrize(
    "claim",
    [
        "LIMIT",
        "Cart",
        "Cart.total",
        "Cart.total()",
        "Cart.weigh",
        "shop.cart.Cart",
        "shop/cart.py::Cart::total",
        "./shop/cart.py:Till",
        "tests/x.py::test_y[1]",
        "test_y[a.b-c]",
        "checkout.title",
        "pay-now",
        "Trolley.Push",
        "(*Trolley).Push",
        "Bag#full?",
        "Bag#size",
        "charge",
        "adds two items",
        "a.test.js > adds two items",
        "def ring(self)",
        "func (c *Trolley) Push() int",
    ],
)
def test_true_symbols_pass(claim):
    assert codes(SHOP, {"new.py": "x = 1"}, symbols=[claim]) == []


@pytest.mark.parametrize(
    "claim",
    [
        "refund",
        "chime",
        "tot",
        "ghost",
        "settle",
        "Till.total",
        "Nobody.total",
        "tests/x.py::test_z",
        "shop/basket.py::Cart",
        "checkout.body",
        "adds three items",
        "*zz[+",
    ],
)
def test_false_symbols_are_caught(claim):
    assert codes(SHOP, {"new.py": "x = 1"}, symbols=[claim]) == ["FAIL_UNSUPPORTED_CLAIM"]


def test_a_removed_symbol_may_be_claimed():
    assert codes(SHOP, {"shop/basket.py": None}, symbols=["Basket.weigh"]) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
        ("a.py", "x = 'a\\n b'", "x = 'a\\n  b'"),
        ("a.py", "x = f'{a:>3}'", "x = f'{a:>4}'"),
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "x = (a,)", "x = (a)"),
        ("a.py", "x = y[a,]", "x = y[a]"),
        ("a.py", "def f(a):\n    return x.a", "def f(b):\n    return x.b"),
        ("a.py", "def f(a):\n    return g(a=a)", "def f(b):\n    return g(b=b)"),
        ("a.py", "def f(*, a):\n    return a", "def f(*, b):\n    return b"),
        ("a.py", "def f(a, b):\n    return a - b", "def f(b, a):\n    return a - b"),
        ("a.py", "def f():\n    global a\n    a = 1", "def f():\n    global b\n    b = 1"),
        ("a.py", "def f(a=ONE):\n    return a", "def f(a=TWO):\n    return a"),
        ("a.py", "@click.command()\ndef f():\n    'a'\n    g()", "@click.command()\ndef f():\n    'b'\n    g()"),
        ("a.py", b"x = '\xe9'", b"x = '\xe8'"),
        ("a.js", "function f(a) { return {a} }", "function f(b) { return {b} }"),
        ("a.js", "function f({a}) { return a }", "function f({b}) { return b }"),
        ("a.js", "x = [a,,]", "x = [a,]"),
        ("a.js", "x = `${a} ${b}`", "x = `${a}${b}`"),
        ("a.rs", "fn f() { let Some(a) = g(); h(a) }", "fn f() { let Ok(a) = g(); h(a) }"),
        (
            "a.php",
            "<?php function f() { foreach ($a as $v) g($v); }",
            "<?php function f() { foreach (h() as $v) g($v); }",
        ),
        ("a.go", "//go:build linux\npackage a\n", "//go:build darwin\npackage a\n"),
        ("a.yml", "a:\n  b: 1\n", "a:\nb: 1\n"),
        ("a.css", "a { b: url(//x/a) }", "a { b: url(//x/b) }"),
        ("README.md", "# One", "# Two"),
        ("a.json", '{"a": 1}', '{"a": 2}'),
    ],
)
def test_small_changes_have_substance(path, before, after):
    assert codes({path: before}, {path: after}) == []


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "def f():\n  return g('a', 1)\n", 'def f():\r\n    "Doc."\r\n    return (g(\n"a",\n1,\n))\r\n'),
        ("a.py", "def f(x):\n  for a in x:\n    g(a)", "def f(y):\n  for b in y:\n    g(b)"),
        ("a.py", None, "# Refunds live here.\n"),
        ("a.py", "", "# Refunds live here.\n"),
        ("a.jsx", "x = <a>\n<b/></a>", "x = <a>\n  {/* b */}\n  <b/>\n</a>;"),
        ("a.c", "int a;\n", "/* The count. */\n  int a; // here\n"),
        ("a.sh", "ls\n", "# List.\nls  \n\n"),
    ],
)
def test_busywork_has_none(path, before, after):
    assert codes({path: before}, {path: after}) == ["FAIL_NO_SUBSTANCE"]


AWKWARD = {
    "binary": random.Random(1).randbytes(5000),
    "rubbish": bytes(random.Random(1).choices(b"(){}[]'\"`<>/*#\n abc=\xff", k=1000)),
    "deep": b"x = " + b"(\n" * 1500 + b"1" + b")\n" * 1500,
    "minified": b"a=1;" * 5_000,
    "huge": b"a = 1\n" * 100_000,
    "utf-16": "x = 'é'".encode("utf-16"),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_files_are_still_judged(kind):
    for suffix in {language: suffix for suffix, language in BY_SUFFIX.items()}.values():
        path = f"tests/test_a{suffix}"
        after = {path: AWKWARD[kind].replace(b"x", b"y").replace(b"a", b"b")}
        assert codes({path: AWKWARD[kind]}, after, symbols=["refund"]) == ["FAIL_UNSUPPORTED_CLAIM"]


def test_text_that_would_stall_the_parser_is_read_by_text_rules():
    assert codes({}, {"A.java": "a<\n" * 100_000 + "// TODO: finish"}) == ["FAIL_STUB_LEFTOVER"]


def test_a_long_file_is_still_read_by_syntax():
    assert codes({}, {"a.py": f"x = '{'é' * 100}'\n" * 200 + "def refund(): pass"}) == ["FAIL_EMPTY_IMPL"]
