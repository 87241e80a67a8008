"""What the property tests of parsers are fed."""

import os

from hypothesis import settings
from hypothesis import strategies as st

checked = settings(deadline=None, max_examples=25 * int(os.environ.get("RELAY_TEST_SEEDS", "1")))


def made_of(*pieces):
    """Text from the pieces that mean something to a parser, and a little of anything else."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=12).map("".join)


def json_of(*keys):
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner),
        max_leaves=4,
    )
