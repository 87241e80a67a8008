import pytest

from relay_events.aggregates.terms import Quote
from relay_events.policy.quotes import misquoted

SPEC = "\ufeffRefunds\r\n\r\nA refund  takes\r\n\r\n  three days.\r\n".encode()


@pytest.mark.parametrize(
    ("line", "text", "problem"),
    [
        (1, "Refunds", None),
        (3, "refund takes three days.", None),
        (2, "A refund", "it starts on line 3"),
        (99, "three days", "it starts on line 5"),
        (3, "A refund takes four days.", "quote the file word for word"),
    ],
)
def test_a_quote_must_start_on_its_line(line, text, problem):
    found = misquoted(Quote(path="spec.md", line=line, text=text), SPEC)
    assert (found and found.rpartition(": ")[2]) == problem
