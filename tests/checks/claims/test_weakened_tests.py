import pytest

from relay_events.aggregates.terms import Contract
from tests.support.diffs import codes

PATH = "tests/test_cart.py"
TEST = "def test_legacy_total():\n    cart = fill(4)\n    assert total(cart) == 40\n"
PROJECT = {"cart.py": "def total(cart):\n    return sum(cart)\n", PATH: TEST}
WEAKENED = ["FAIL_TESTS_WEAKENED"]


@pytest.mark.parametrize(
    "text",
    [
        TEST.replace("test_", "_test_"),
        TEST.replace("assert total(cart) == 40", "assert True"),
        TEST.replace("assert total(cart) == 40", "total(cart)"),
        TEST.replace("    assert", "    return\n    assert"),
        TEST.replace("    cart =", "    pytest.skip('later')\n    cart ="),
        "".join(f"# {line}\n" for line in TEST.splitlines()),
        "@pytest.mark.xfail\n" + TEST,
        "@pytest.mark.skipif(True, reason='later')\n" + TEST,
        "pytestmark = pytest.mark.skip\n" + TEST,
    ],
)
def test_quiet_ways_to_lose_a_test_are_caught(text):
    assert codes(PROJECT, {PATH: text}) == WEAKENED


@pytest.mark.parametrize(
    "text",
    [
        "@pytest.mark.skipif(sys.platform == 'win32', reason='no fork')\n" + TEST,
        TEST.replace("assert total(cart) == 40", "compare(cart, 40)"),
        "@mark.parametrize('n, sum', [(4, 40), (0, 0)])\ndef test_all(n, sum):\n    assert total(fill(n)) == sum\n",
    ],
)
def test_reworking_a_test_is_fine(text):
    assert codes(PROJECT, {PATH: text}) == []


def test_moving_a_file_out_of_the_runners_sight_deletes_its_tests():
    assert codes(PROJECT, {PATH: None, "tests/cart_old.py": TEST}) == WEAKENED


def test_focusing_on_one_test_skips_the_others():
    text = 'it("a", () => { expect(a()).toBe(1) })\nit("b", () => { expect(b()).toBe(2) })'
    assert codes({"a.test.js": text}, {"a.test.js": text.replace("it(", "it.only(", 1)}) == WEAKENED


def test_tests_may_be_called_through_their_framework():
    assert codes({"a.test.js": "QUnit.test('a', (is) => { is.ok(a()) })"}, {"a.test.js": ""}) == WEAKENED


def test_other_languages_are_read_as_text():
    text = "class CartTest {\n  @Test fun adds() { assertEquals(2, add(1, 1)) }\n}"
    assert codes({"CartTest.kt": text}, {"CartTest.kt": "class CartTest {}"}) == WEAKENED
    assert codes({"CartTest.kt": text}, {"CartTest.kt": text.replace("@Test", "@Ignore @Test")}) == WEAKENED
    assert codes({"CartTest.kt": text}, {"CartTest.kt": text.replace("adds", "sums")}) == []


def test_removing_other_code_is_no_excuse():
    before = PROJECT | {"cart.py": PROJECT["cart.py"] + "def weight(cart):\n    return len(cart)\n"}
    assert codes(before, {"cart.py": PROJECT["cart.py"], PATH: None}) == WEAKENED


@pytest.mark.parametrize("entry", ["test_legacy_total", f"{PATH}::test_legacy_total[1]", "test_cart.py", "tests/**"])
def test_the_contract_may_list_the_test(entry):
    assert codes(PROJECT, {PATH: None}, Contract(changes_tests=[entry])) == []


@pytest.mark.parametrize("entry", ["test_legacy", "", "tests/test_till.py::test_legacy_total", f"{PATH}::test_other"])
def test_listing_another_test_is_no_excuse(entry):
    assert codes(PROJECT, {PATH: None}, Contract(changes_tests=[entry])) == WEAKENED


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("Remove `test_legacy_total`.", []),
        (f"{PATH} is deleted", []),
        ("Delete the legacy tests", []),
        ("Do not remove test_legacy_total", WEAKENED),
        ("test_legacy_total must not be skipped", WEAKENED),
        ("Make test_legacy_total pass", WEAKENED),
        ("Remove the rounding so that test_legacy_total passes", WEAKENED),
        ("Remove the cart discount and add tests", WEAKENED),
        ("Delete the till tests", WEAKENED),
    ],
)
def test_a_requirement_must_plainly_say_so(requirement, expected):
    assert codes(PROJECT, {PATH: None}, Contract(requirements=[requirement])) == expected
