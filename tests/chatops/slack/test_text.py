import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatops.slack.text import as_typed, clean, cut, escape, read, utf8_bytes, utf16_units


@pytest.mark.parametrize(
    ("arrives", "words"),
    [
        ("a &lt; b &amp;&amp; c &gt; d", "a < b && c > d"),
        ("&amp;lt; &copy; &#65;", "&lt; &copy; &#65;"),
        ("see <http://main.py|main.py>:3", "see main.py:3"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<https://example.com|the spec>", "the spec (https://example.com)"),
        ("<mailto:pm@example.com|pm@example.com> <mailto:qa@example.com>", "pm@example.com qa@example.com"),
        ("<@U1>\xa0add retries", "@R&amp;D add retries"),
        ("<@W2|qa> <#C1|relay> <!subteam^S1|@pay> <!here|here>", "@qa #relay @pay @here"),
        ("<!date^1^{date}|1 January> :tada:", "1 January :tada:"),
    ],
)
def test_incoming_text_becomes_what_was_typed(arrives, words):
    assert read(arrives, {"U1": "R&amp;D"}).words == words


def test_only_real_mentions_count():
    said = read("<@U2>\xa0<!subteam^S1|@pay> <@U1> <@U2|qa> over to you &lt;@U3&gt; &lt;!here&gt;")
    assert (said.users, said.groups) == (("U2", "U1"), ("S1",))
    assert said.without_mentions == "over to you <@U3> <!here>"


def test_a_command_gets_its_quotes_and_dashes_back():
    assert as_typed("add “it’s” —after 2") == 'add "it\'s" --after 2'


@given(st.text("a&<>é漢😀\ud800\n", max_size=60), st.integers(0, 80), st.sampled_from([len, utf16_units, utf8_bytes]))
def test_cutting_keeps_as_much_as_fits_once_escaped(text, limit, measure):
    short, whole = cut(text, limit, measure), clean(text)
    assert measure(escape(short)) <= limit
    if measure(escape(whole)) <= limit:
        assert short == whole
    elif short:
        assert short == whole[: len(short) - 1] + "…"
        assert measure(escape(whole[: len(short)] + "…")) > limit
