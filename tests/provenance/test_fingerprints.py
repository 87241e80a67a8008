"""What counts as the same line, through the alignment that uses the fingerprints."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay_events.provenance.align import Alignment
from relay_events.provenance.fingerprints import FileVersion
from relay_events.provenance.tokens import syntax_of


def all_kept(suffix, old, new):
    before, after = (FileVersion("", text.encode(), syntax_of(f"file.{suffix}")).lines for text in (old, new))
    sources = Alignment(before, after, edges=True).sources
    return all(number in sources for number, line in enumerate(after) if line.literal)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "x=f( a,b )", "x = f(\n    a,\n    b,\n)"),
        ("py", "total = net + tax", "total = (\n    net\n    + tax\n)"),
        ("py", "total = net + \\\n  tax", "total = net + tax"),
        ("py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
        ("py", "if (ready): go(); stop()", "if ready:\n    go()\n    stop()"),
        ("py", "say(u'it\\'s', 0XFF, 1., 1E+3)", 'say("it\'s", 0xFF, 1.0, 1e3)'),
        ("py", "say(f'{a+b}')  #why", 'say(f"{a + b}")  # why'),
        ("py", "class A():\n  '''Says.\n\n  More. \n  '''", 'class A:\n    """Says.\n\n    More.\n    """'),
        ("py", """say(f"{a['b']}")""", """say(f'{a["b"]}')"""),
        ("py", "except Late as error:", "except (\n    Late\n) as error:"),
        ("py", "# one two\n# three", "# one\n# two three"),
        ("py", "\ufeffx = 1\r\n", "x = 1"),
        ("ts", "const f = x => g('a', {b})", 'const f = (x) =>\n  g("a", {\n    b,\n  });'),
        ("go", "if ok {\n  run(a,b)\n}", "if ok {\n\t\trun(\n\t\t\ta,\n\t\t\tb,\n\t\t)\n}"),
        ("json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}'),
        ("yml", "a:\n  b: 'c'", 'a:\n    b: "c"'),
        ("md", "One two\nthree four.", "One two three\nfour."),
    ],
)
def test_formatting_is_no_change(suffix, old, new):
    assert all_kept(suffix, old, new)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "x = (a + b) * c", "x = a + b * c"),
        ("py", "x = (a,)", "x = (a)"),
        ("py", "x = table[a,]", "x = table[a]"),
        ("py", "f((a, b))", "f(a, b)"),
        ("py", "assert (a, b)", "assert a, b"),
        ("py", "x = f()", "x = f"),
        ("py", "x = a + b", "x = a"),
        ("py", "x = ['a' 'b']", "x = ['a', 'b']"),
        ("py", "x = 'a'", "x = b'a'"),
        ("py", "x = '\\n'", "x = r'\\n'"),
        ("py", "x = f'{{ a }}'", "x = f'{{a}}'"),
        ("py", "x = '''\n a\n'''", "x = '''\n  a\n'''"),
        ("py", "return\nx", "return x"),
        ("py", "if a:\n  b()\n  for c in d:\n    e()", "if a:\n  b()\nfor c in d:\n  e()"),
        ("js", "s.split(/a b/)", "s.split(/a  b/)"),
        ("js", "x = `a b`", "x = `a  b`"),
        ("c", "x = 'a';", 'x = "a";'),
        ("rs", "fn f() { x }", "fn f() { x; }"),
        ("sh", "echo '$HOME'", 'echo "$HOME"'),
        ("sh", "a=b", "a = b"),
        ("yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
        ("css", "a .b {}", "a.b {}"),
    ],
)
def test_a_small_edit_is_a_change(suffix, old, new):
    assert not all_kept(suffix, old, new)


PIECES = [*"'\"`\\\n\r\t ()[]{},;:#/*=@é", '"""', "if ", "def ", "name", "1.", "f", "=======\n", "<<<<<<< a\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(deadline=None, max_examples=300, database=None)
@given(st.sampled_from(["py", "js", "c", "rb", "md", "sh", "yml", "other"]), TEXTS, TEXTS)
def test_any_text_aligns_within_bounds(suffix, old, new):
    before, after = (FileVersion("", text.encode(), syntax_of(f"file.{suffix}")).lines for text in (old, new))
    for number, olds in Alignment(before, after, edges=True).sources.items():
        assert 0 <= number < len(after)
        assert olds
        assert all(0 <= line < len(before) for line in olds)
    assert all_kept(suffix, old, old)
