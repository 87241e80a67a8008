import pytest
from hypothesis import given
from hypothesis import strategies as st

from owners.directory import Directory, Person
from relay_events.policy.plain_words import plain_reading

LABELS = ["Keep it", "Größe ändern", "折り返す"]
PEOPLE = Directory([Person("pm", ("@acme/product",), None, (), ())])


@pytest.mark.parametrize(
    "words", ["2", "option 2", "Option\u00a02", "#2", "2.", " 2) ", "２", "GRÖSSE ÄNDERN", "größe  ändern."]
)
def test_a_number_or_a_label_is_an_option(words):
    assert plain_reading(words, LABELS, PEOPLE).option == 2


@pytest.mark.parametrize(
    "words", ["not 2", "1 or 2?", "2?", "2 but smaller", "keep", "2.5", "-2", "0", "@nobody", "@pm what do you think"]
)
def test_nothing_else_is_guessed(words):
    assert plain_reading(words, LABELS, PEOPLE) is None


def test_a_name_or_a_handle_is_a_handover():
    assert {plain_reading(words, LABELS, PEOPLE).person for words in ("@PM", "@acme/product")} == {"pm"}


def test_a_number_that_is_another_options_label_is_not_guessed():
    assert plain_reading("2", ["2", "3", "5"], PEOPLE) is None
    assert plain_reading("5", ["2", "3", "5"], PEOPLE).option == 3


@given(st.text())
def test_words_around_a_number_never_choose(text):
    assert plain_reading(f"not {text} 2", LABELS, PEOPLE) is None
