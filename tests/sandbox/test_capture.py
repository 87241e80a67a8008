import re

import pytest

from relay_events.sandbox.capture import HEAD, TAIL, Capture


def captured(output):
    capture = Capture()
    for start in range(0, len(output), 4099):
        capture.add(output[start : start + 4099])
    return bytes(capture)


def test_output_within_the_cap_is_untouched():
    output = b"\xff\x00\r\n" * ((HEAD + TAIL) // 4)
    assert captured(output) == output


@pytest.mark.parametrize("count", [60_000, 300_000])
def test_the_cut_keeps_whole_lines_and_says_how_much_went(count):
    lines = [b"secret-%012d\n" % number for number in range(count)]
    head, cut, tail = re.split(rb"\[\.\.\. Relay cut (\d+) bytes.*\n", captured(b"".join(lines)))
    assert head == b"".join(lines[: HEAD // 20])
    assert tail == b"".join(lines[-(TAIL // 20) :])
    assert len(head) + int(cut) + len(tail) == 20 * count


def test_one_endless_line_is_dropped_whole():
    assert captured(b"a\n" + b"x" * 5_000_000 + b"\nz\n") == b"a\n[... Relay cut 5000001 bytes of output here ...]\nz\n"


def test_a_private_key_is_not_cut_in_half():
    key = b"-----BEGIN RSA PRIVATE KEY-----\n" + b"keykeykey\n" * 50 + b"-----END RSA PRIVATE KEY-----\n"
    assert b"key" not in captured(b"\n" * (HEAD - 200) + key + b"\n" * 5000 + key + b"\n" * (TAIL - 200))
