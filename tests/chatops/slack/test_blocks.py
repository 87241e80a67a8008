from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatops.slack.blocks import elements, layout, surfaces
from chatops.slack.blocks.elements import SelectOption, button
from chatops.slack.blocks.markup import bold, code, italic, join, link, mention, moment, strike
from tests.support.slack.block_kit import check_blocks, check_view
from tests.support.slack.reading import Reading, stored

OURS = "https://relay.example.com/d/1?a=1&b=2"
TRICKS = [
    "<!channel>",
    "<@U666>",
    "@here",
    "<https://evil.example|spec>",
    "https://evil.example",
    "&lt;",
    "<",
    ">",
    "|",
]
pieces = st.sampled_from([*TRICKS, "😀", "漢", "\ud800", "\x00", "\n", " ", "`", "*", '"']) | st.text(max_size=5)
texts = st.builds(lambda parts, n: "".join(parts) * n, st.lists(pieces, max_size=4), st.sampled_from([1, 1, 30, 3000]))
spans = st.one_of(
    texts,
    *(texts.map(style) for style in (bold, italic, strike, code)),
    texts.map(lambda label: link(OURS, label)),
    st.sampled_from([mention("U1"), moment(datetime(2026, 1, 1, tzinfo=UTC))]),
)
markup = st.lists(spans, max_size=3).map(join)
buttons = st.builds(button, texts, st.just("answer"), value=st.sampled_from(["", "1"]))
options = st.builds(
    lambda label, n: [SelectOption(label[:200], str(each % 110), label[:200]) for each in range(n)],
    texts,
    st.sampled_from([0, 1, 11, 120]),
)
menus = st.builds(elements.menu, texts, options) | st.builds(elements.radio_buttons, options)
repeats = st.sampled_from([0, 1, 2, 27])
plain_blocks = st.one_of(
    st.just(layout.divider()),
    *(texts.map(build) for build in (layout.header, layout.preformatted)),
    *(markup.map(build) for build in (layout.paragraph, layout.quote)),
    st.builds(layout.section, markup, beside=st.none() | buttons),
    st.builds(lambda text, n: layout.context(*[text] * n), markup, repeats),
    st.builds(lambda text, n: layout.bullets([text] * n), markup, repeats),
    st.builds(lambda one, n: layout.actions(*[one] * n), buttons, repeats),
    st.builds(layout.image, st.just("F1") | st.just(OURS) | texts, texts, title=texts),
)
any_blocks = st.lists(plain_blocks, max_size=4)
boxes = st.builds(elements.text_box, initial=texts)
fields = st.builds(layout.field, st.just("word"), texts, boxes | menus, hint=texts)
thorough = settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))


def assert_inert(reading):
    assert reading.pings <= {"U1"}
    assert {address for address, _ in reading.links} <= {OURS}


@thorough
@given(markup, any_blocks)
def test_any_message_is_valid_and_inert(text, blocks):
    message = surfaces.message(text, blocks, key="D1")
    check_blocks(message.blocks)
    assert 0 < len(stored(message.text).encode()) <= 4000
    assert_inert(Reading(message.blocks, message.text))


@thorough
@given(texts, st.lists(plain_blocks, max_size=3), fields)
def test_any_view_is_valid_and_inert(title, blocks, field):
    for view in surfaces.modal(title, [*blocks, field], submit=title, close=title), surfaces.home(blocks):
        check_view(view)
        assert_inert(Reading(view["blocks"]))


def test_markup_pings_and_links_in_both_forms():
    text = "ask " + mention("U1") + " or " + mention("S1") + ": " + link(OURS, "a <b>")
    for block in layout.section(text), layout.paragraph(text):
        reading = Reading(surfaces.message("x", [block]).blocks)
        assert (reading.pings, reading.links) == ({"U1", "S1"}, [(OURS, "a <b>")])
        assert reading.visible == "ask @U1 or @S1: a <b>"


def test_a_false_id_or_address_stays_text():
    text = mention("U1><!here") + link("javascript:x", "y") + link("https://a.example/|b><!here>", "c")
    reading = Reading([], surfaces.message(text).text)
    assert (reading.pings, reading.links) == (set(), [("https://a.example/%7Cb%3E%3C!here%3E", "c")])


def test_styles_survive_spaces_and_lines():
    assert (bold(" a\nb ") + code("x`y")).mrkdwn() == " *a*\n*b* `xˋy`"


@pytest.mark.parametrize(("text", "times"), [("short", 300), ("<&>" * 1000, 8), ("😀" * 3000, 120)])
def test_too_much_text_never_costs_the_buttons(text, times):
    blocks = [layout.header("Decide"), *[layout.section(text)] * times, layout.actions(button("Yes", "answer"))]
    message = surfaces.message("x", blocks)
    check_blocks(message.blocks)
    check_view(surfaces.home(blocks))
    shown = Reading(message.blocks).visible.splitlines()
    left_out = times - sum(block["type"] == "section" for block in message.blocks)
    assert bool(left_out) == (times > 8)
    assert shown[0] == "Decide"
    assert shown[-2:] == ["Yes", f"{left_out} more parts do not fit here."] if left_out else shown[-1] == "Yes"


def test_block_ids_change_with_the_content_and_carry_the_key():
    one, other = (surfaces.message("x", [layout.section(text)], key="a~b") for text in "12")
    assert one.blocks[0]["block_id"] != other.blocks[0]["block_id"]
    assert surfaces.key_of({"blocks": one.blocks}) == "a~b"
    assert surfaces.key_of({"blocks": surfaces.message("x", [layout.divider()]).blocks}) is None


def test_mistakes_of_the_programmer_are_loud():
    with pytest.raises(ValueError, match="send an id"):
        button("Yes", "answer", value="x" * 2001)
    with pytest.raises(ValueError, match="name of its own"):
        surfaces.modal("x", [layout.field("a", "A", elements.text_box())] * 2)
    with pytest.raises(TypeError, match="f-string"):
        f"{bold('x')}"
