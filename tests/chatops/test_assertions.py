"""Which lines of a failed run a blocked lane shows."""

import subprocess
import sys

import pytest

from chatops.assertions import failing_lines
from relay_events.checks.suite.run import SuiteRun

SUITE = """import unittest

class Cart(unittest.TestCase):
    def test_a_total(self):
        self.assertEqual("old", "broken")

    def test_a_total_is_logged(self):
        print("Error: only logged")

    def test_a_total_with_vat(self):
        self.assertEqual(119, 1190)
"""
NESTED = """  1) cart
       old one:
      AssertionError: 'old' == 'broken'
  2) cart
       adds vat:
      AssertionError: 119 !== 1190
"""


@pytest.mark.parametrize("runner", [["unittest"], ["pytest", "-p", "no:cacheprovider", "-v"]])
def test_the_new_failure_is_shown_and_not_the_old_one_before_it(tmp_path, runner):
    (tmp_path / "test_cart.py").write_text(SUITE)
    ran = subprocess.run([sys.executable, "-m", *runner], cwd=tmp_path, capture_output=True, text=True, check=False)
    output = ran.stdout + ran.stderr
    old, new = sorted(failure.label for failure in SuiteRun(1, False, output).failures)
    shown = "\n".join(failing_lines(output, (new,), (old,)))
    assert "119 != 1190" in shown
    assert "broken" not in shown and "only logged" not in shown


def test_a_name_may_be_printed_over_several_lines():
    shown = failing_lines(NESTED, ("cart adds vat",), ("cart old one",))
    assert [line.strip() for line in shown] == ["adds vat:", "AssertionError: 119 !== 1190"]


def test_output_of_no_known_shape_gives_its_end_without_colours():
    shown = failing_lines("step\n" * 99 + f"\x1b[31m{'x' * 999}\x1b[0m\n\nthe sums differ\n")
    assert (len(shown), shown[-2], shown[-1]) == (13, f"{'x' * 240}…", "the sums differ")
