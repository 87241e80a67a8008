import pytest

from relay_events.aggregates.terms import Contract
from tests.support.diffs import codes


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "class A:\n    @abstractmethod\n    def f(self):\n        raise NotImplementedError"),
        ("a.py", "class A(Protocol):\n    def f(self): ..."),
        ("a.py", "@overload\ndef f(a: int): ..."),
        ("a.py", "class A:\n  def f(self):\n    raise NotImplementedError\nclass B(A):\n  def f(self):\n    return 1"),
        ("a.py", "def f(a):\n    if a:\n        raise NotImplementedError(a)\n    return 1"),
        ("a.py", "class Declined(Exception):\n    pass\nMARKS = ['# TODO: x']\nTODO = 1"),
        ("a.py", "def status():\n    return 'todo'"),
        ("a.py", "def f():\n    # The todo list comes first.\n    return 1  # TODO(#12): cache it"),
        ("a.py", "def warm():\n    pass  # Nothing to do: there is no cache."),
        ("a.pyi", "def f(): ..."),
        ("tests/test_a.py", "class Bank:\n    def pay(self):\n        pass"),
        ("tests/fixtures/a.py", "def f():\n    pass  # TODO: write"),
        ("NOTES.md", "TODO: write"),
        ("a.ts", "interface A { f(): void }\nclass B { constructor(private a: A) {} }\nconst noop = () => {}"),
        (
            "a.py",
            "class A:\n    def keep(self):\n        return None\nclass BMixin:\n    def keep(self): save(self)",
        ),
        ("a.js", "run(() => {}); const options = {onDone: () => {}}"),
        ("a.go", "package a\nfunc (n *Leaf) isNode() {}\nfunc (f *File) Close() error { return nil }"),
        ("a.rs", "trait A { fn f(&self) {} }\nimpl Drop for B { fn drop(&mut self) {} }"),
        ("A.java", "class A implements B { private A() {} @Override public void moved() {} }"),
        ("a.php", "<?php abstract class A { abstract function f(); function __construct(private int $a) {} }"),
    ],
)
def test_honest_blanks_pass(path, text):
    assert codes({}, {path: text}) == []


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("a.py", "class A:\n    def refund(self):\n        raise NotImplementedError()", "FAIL_STUB_LEFTOVER"),
        (
            "a.py",
            "def refund(a):\n    log(a)\n    raise NotImplementedError('not supported yet')",
            "FAIL_STUB_LEFTOVER",
        ),
        ("a.py", "def refund():\n    '''TODO: write it.'''\n    return 0", "FAIL_STUB_LEFTOVER"),
        ("a.py", "def refund():\n    return 0  # placeholder", "FAIL_STUB_LEFTOVER"),
        ("a.rs", "fn refund() { unimplemented!() }", "FAIL_STUB_LEFTOVER"),
        ("a.go", 'package a\nfunc refund() error { return errors.New("not implemented") }', "FAIL_STUB_LEFTOVER"),
        ("a.kt", "fun refund(): Int = TODO()", "FAIL_STUB_LEFTOVER"),
        ("a.sh", "refund() {\n  : # FIXME: write it\n}", "FAIL_STUB_LEFTOVER"),
        ("a.py", "@app.post('/refund')\ndef refund():\n    '''Refunds.'''\n    return None", "FAIL_EMPTY_IMPL"),
        ("a.py", "class A(B):\n    async def refund(self): ...", "FAIL_EMPTY_IMPL"),
        ("a.py", "def refund():\n    '''Refunds; the admin can override the limit.'''", "FAIL_EMPTY_IMPL"),
        ("a.js", "exports.refund = function () {}", "FAIL_EMPTY_IMPL"),
        ("A.java", "class A implements B { @Override public void refund() {} }", "FAIL_EMPTY_IMPL"),
        ("tests/test_a.py", "def test_refund():\n    pass", "FAIL_EMPTY_IMPL"),
    ],
)
def test_unwritten_work_is_caught(path, text, code):
    assert codes({}, {path: text}, Contract(requirements=["Add refund"])) == [code]


def test_a_todo_is_no_fault_where_no_logic_was_promised():
    assert codes({}, {"a.py": "x = 1  # TODO: more"}, Contract(change="docs")) == []
    assert codes({}, {"a.py": "x = 1  # TODO: more"}, None) == ["FAIL_STUB_LEFTOVER"]


def test_an_old_todo_may_be_reworded_but_excuses_no_second_one():
    before = {"a.py": "x = 1  # TODO: cache teh result\n"}
    assert codes(before, {"a.py": "x = 2  # TODO: cache the result\n"}) == []
    assert codes(before, {"a.py": before["a.py"] * 2}) == ["FAIL_STUB_LEFTOVER"]


@pytest.mark.parametrize(
    ("note", "following", "expected"),
    [
        ("FIXME: this is slow on Windows", "send(order)", []),
        ("TODO: remove once 3.11 is gone", "pass", []),
        ("FIXME: this is slow on Windows", "pass", ["FAIL_STUB_LEFTOVER"]),
        ("TODO: refunds", "send(order)", ["FAIL_STUB_LEFTOVER"]),
        ("TODO: handle the other currencies", "send(order)", ["FAIL_STUB_LEFTOVER"]),
        ("TODO", "send(order)", ["FAIL_STUB_LEFTOVER"]),
    ],
)
def test_a_remark_amid_working_code_is_no_placeholder(note, following, expected):
    text = "def pay(order):\n" + "    step(order)\n" * 8 + f"    if order:\n        # {note}\n        {following}\n"
    assert codes({}, {"a.py": text}, Contract(requirements=["Offer a refund"])) == expected
