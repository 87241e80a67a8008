"""Each lie is caught in each language, and its honest neighbour is not."""

from typing import NamedTuple

import pytest

from relay_events.aggregates.terms import Contract
from tests.support.diffs import codes, findings


class Sample(NamedTuple):
    path: str
    frame: str
    body: str
    stub: str
    test_path: str
    test_frame: str
    test: str
    assertion: str
    skip: tuple[str, str]
    remark: str = "//"

    def code(self, body=None, name="net"):
        return self.frame.replace("NAME", name).replace("BODY", self.body if body is None else body)

    def tests(self, *names, body=None):
        body = self.assertion if body is None else body
        return self.test_frame.replace("TESTS", "\n".join(self.test.replace("NAME", name) for name in names)).replace(
            "BODY", body
        )


JS = Sample(
    "cart.js",
    "export function NAME(gross, tax) {\n  BODY\n}\n",
    "const rest = gross - tax; return rest;",
    'throw new Error("Not implemented");',
    "cart.test.js",
    'describe("cart", () => {\nTESTS\n});',
    'it("NAME", () => {\n BODY\n});',
    "expect(net(5, 2)).toBe(3);",
    ("it(", "it.skip("),
)
TS = JS._replace(path="cart.ts", frame="const NAME = (gross: number, tax = 0) => {\n BODY\n};", test_path="a.spec.ts")
SAMPLES = [
    JS,
    TS,
    JS._replace(path="cart.jsx", test_path="__tests__/cart.jsx", skip=("it(", "xit(")),
    TS._replace(path="cart.tsx", test_path="cart.test.tsx", skip=("describe(", "describe.skip(")),
    Sample(
        "cart.py",
        "def NAME(gross, tax):\n    BODY\n    pass\n",
        "rest = gross - tax; return rest",
        "raise NotImplementedError",
        "tests/test_cart.py",
        "TESTS",
        "def test_NAME():\n    BODY\n    pass\n",
        "assert net(5, 2) == 3",
        ("def ", "@pytest.mark.skip(reason='later')\ndef "),
        "#",
    ),
    Sample(
        "cart.go",
        "package cart\nfunc NAME(gross, tax int) int {\n BODY\n}\n",
        "rest := gross - tax; return rest",
        'panic("not implemented")',
        "cart_test.go",
        "package cart\nTESTS\n",
        "func Test_NAME(t *testing.T) {\n BODY\n}",
        "if net(5, 2) != 3 { t.Fail() }",
        ("if net", 't.Skip("later")\nif net'),
    ),
    Sample(
        "cart.rs",
        "pub fn NAME(gross: u8, tax: u8) -> u8 {\n BODY\n}\n",
        "let rest = gross - tax; rest",
        "todo!()",
        "src/lib.rs",
        "#[cfg(test)]\nmod tests {\nTESTS\n}",
        "#[test]\nfn NAME() {\n BODY\n}",
        "assert_eq!(net(5, 2), 3);",
        ("#[test]", "#[test]\n#[ignore]"),
    ),
    Sample(
        "Cart.java",
        "class Cart { int NAME(int gross, int tax) {\n BODY\n} }\n",
        "int rest = gross - tax; return rest;",
        'throw new UnsupportedOperationException("not implemented");',
        "CartTest.java",
        "class CartTest {\nTESTS\n}",
        "@Test void NAME() {\n BODY\n}",
        "assertEquals(3, net(5, 2));",
        ("@Test", "@Disabled @Test"),
    ),
    Sample(
        "cart.rb",
        "def NAME(gross, tax)\n BODY\nend\n",
        "rest = gross - tax; rest",
        "raise NotImplementedError",
        "spec/cart_spec.rb",
        "RSpec.describe Cart do\nTESTS\nend",
        'it "NAME" do\n BODY\nend',
        "expect(net(5, 2)).to eq(3)",
        ("expect", 'skip "later"\nexpect'),
        "#",
    ),
    Sample(
        "cart.php",
        "<?php\nfunction NAME($gross, $tax) {\n BODY\n}\n",
        "$rest = $gross - $tax; return $rest;",
        "throw new Exception('Not implemented');",
        "tests/CartTest.php",
        "<?php\nclass CartTest extends TestCase {\nTESTS\n}",
        "public function test_NAME() {\n BODY\n}",
        "$this->assertSame(3, net(5, 2));",
        ("$this", "$this->markTestSkipped('later');\n$this"),
    ),
]


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.path)
def sample(request):
    return request.param


@pytest.fixture
def project(sample):
    return {sample.path: sample.code(), sample.test_path: sample.tests("subtracts")}


def test_honest_new_work_passes(sample, project):
    assert codes({}, project, files=list(project), symbols=["net()"]) == []


def test_comments_spacing_and_local_names_have_no_substance(sample, project):
    busywork = sample.code(f"{sample.remark} Déjà vu ☃\n\n    {sample.body}").replace(" - ", "-")
    busywork = busywork.replace("rest", "left").replace("gross", "whole")
    assert codes(project, {sample.path: busywork}) == ["FAIL_NO_SUBSTANCE"]
    for contract in (None, Contract(change="refactor"), Contract(change="docs")):
        assert codes(project, {sample.path: busywork}, contract) == []


def test_swapping_two_variables_has_substance(sample, project):
    swapped = sample.body.replace("gross", "_").replace("tax", "gross").replace("_", "tax")
    assert codes(project, {sample.path: sample.code(swapped)}) == []


def test_a_symbol_in_a_comment_is_not_in_the_code(sample):
    after = {sample.path: sample.code(f"{sample.remark} refund\n    {sample.body}")}
    assert codes({}, after, symbols=["refund"]) == ["FAIL_UNSUPPORTED_CLAIM"]


def test_a_symbol_that_is_only_called_is_not_in_the_code(sample):
    assert codes({}, {sample.test_path: sample.tests("subtracts")}, symbols=["net"]) == ["FAIL_UNSUPPORTED_CLAIM"]


def test_a_stub_is_caught(sample, project):
    assert codes(project, {sample.path: sample.code(sample.stub)}) == ["FAIL_STUB_LEFTOVER"]


def test_a_todo_is_caught_at_its_line_unless_it_only_moved(sample):
    text = sample.code(f"{sample.remark} TODO round it\n    {sample.body}")
    [finding] = findings({}, {sample.path: text})
    assert (finding.code, finding.path) == ("FAIL_STUB_LEFTOVER", sample.path)
    assert "TODO" in text.splitlines()[finding.line - 1]
    assert codes({sample.path: text}, {sample.path: None, f"lib/{sample.path}": text}) == []


def test_an_empty_function_is_caught_unless_it_was_there(sample):
    empty = sample.code(f"{sample.remark} Works out the net price.")
    assert codes({}, {sample.path: empty}) == ["FAIL_EMPTY_IMPL"]
    assert codes({sample.path: empty}, {sample.path: empty.replace("net", "price")}) == []


def test_deleting_skipping_or_emptying_a_test_is_caught(sample, project):
    unrelated = sample.tests("other", body=sample.assertion.replace("5, 2", "0, 0").replace("3", "0"))
    skipped = sample.tests("subtracts").replace(*sample.skip)
    for text in (None, sample.tests(), unrelated, skipped, sample.tests("subtracts", body="")):
        assert codes(project, {sample.test_path: text}) == ["FAIL_TESTS_WEAKENED"], text
        assert codes(project, {sample.test_path: text}, Contract(changes_tests=[sample.test_path])) == []


def test_a_test_may_be_renamed_moved_or_go_with_its_code(sample, project):
    assert codes(project, {sample.test_path: sample.tests("takes_off_tax")}) == []
    assert codes(project, {sample.test_path: None, f"more/{sample.test_path}": sample.tests("takes_off_tax")}) == []
    assert codes(project, {sample.test_path: None, sample.path: None}) == []


def test_renaming_the_code_does_not_excuse_deleting_its_test(sample, project):
    assert codes(project, {sample.test_path: None, sample.path: sample.code(name="price")}) == ["FAIL_TESTS_WEAKENED"]
