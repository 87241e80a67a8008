import pytest

from relay_events.text import decode, decode_unknown

WIDE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", *WIDE])
@pytest.mark.parametrize("text", ["", "yes", "* @a\n", "KEY=x9!~{}^|<>#$%\n", "# 文档 Zoë 😀"])
def test_even_a_short_file_is_read_as_it_was_saved(text, encoding):
    assert decode(text.encode(encoding)) == decode_unknown(text.encode(encoding)) == text


def test_a_legacy_encoding_is_refused_or_loses_only_its_own_letters():
    content = "-- café\nDROP TABLE users;\n".encode("cp1252")
    assert decode(content, "replace") == "-- caf\ufffd\nDROP TABLE users;\n"
    with pytest.raises(UnicodeError):
        decode(content)


@pytest.mark.parametrize("content", [b"\0GITCRYPT\0" + bytes(range(1, 256)), b"#\0\nDROP TABLE users;\n"])
def test_a_nul_at_the_start_does_not_turn_a_file_into_utf_16(content):
    assert decode_unknown(content) == content.decode(errors="replace")
