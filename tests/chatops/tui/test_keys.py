import pytest

from chatops.tui.input_line import InputLine
from chatops.tui.keys import Key, decode, seconds_to_wait


@pytest.mark.parametrize(
    ("burst", "typing", "names"),
    [
        ("1", False, ["1"]),
        ("\r\n", False, ["enter"]),
        ("\x1b", False, ["escape"]),
        ("\x1b[A\x1bOBjj", False, ["up", "down", "j", "j"]),
        ("\x1b[15~", False, ["f5"]),
        ("\x1b1", False, ["alt-1"]),
        ("\x1b\r", True, ["alt-enter"]),
        ("\x1b[991~", False, ["paste"]),
        ("\x01\x05\x17\x15\x7f\x1b[3~\t", True, ["home", "end", "c-w", "c-u", "backspace", "delete", "tab"]),
        ("1\r", False, ["paste"]),
        ("/2\r", False, ["paste"]),
        ("\x1b[200~1\x1b[201~", False, ["paste"]),
        ("\x1b[200~a\x1b[201~1\r\x1b[201~", True, ["paste"]),
        ("ab\r", True, ["a", "b", "enter"]),
        ("a\r1\r", True, ["paste"]),
    ],
)
def test_keys_are_told_from_pasted_text(burst, typing, names):
    assert [key.name for key in decode(burst, typing=typing)] == names


def test_a_paste_or_a_sequence_that_is_half_sent_is_waited_for():
    assert (
        seconds_to_wait("\x1b[200~a")
        > seconds_to_wait("\x1b[")
        > seconds_to_wait("\x1b[200~a\x1b[201~")
        == seconds_to_wait("1")
    )


def test_an_entry_is_edited_like_a_shell_line():
    entry = InputLine("Say:", print, "keep the old")
    for name in ("c-w", "ö", "x", "backspace", "home", "delete", "K", "end", "left", "f5"):
        entry.edit(Key(name))
    entry.edit(Key("paste", "a\x1b[2J\n"))
    assert entry.value == "Keep the a\nö"
    entry.edit(Key("c-u"))
    assert entry.value == "ö"


def test_a_name_typed_in_full_beats_a_longer_one():
    entry = InputLine("To:", print, choices=["pm-lead", "pm", "ops"])
    assert entry.value == "pm-lead"
    entry.edit(Key("paste", "@PM"))
    assert (entry.value, entry.matches) == ("pm", ["pm", "pm-lead"])
