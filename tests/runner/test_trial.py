"""A check whose commands go wrong says why."""

from tests.support.states import cases
from tests.support.trials import Trials

CHANGE = {"flag.txt": "on\n"}


@cases(
    ("checks", "cause"),
    {
        "no runner": ({"test": "no-such-runner"}, "lacks a tool"),
        "a broken base": ({"test": "echo 'conftest.py is broken' >&2; : {junit_dir}; exit 1"}, "on the base too"),
        "too slow": ({"test": "sleep 60", "minutes": 0.002}, "timed out"),
        "no set-up": ({"setup": "echo no network; exit 3"}, "set-up command"),
    },
)
def test_a_check_that_proves_nothing_blames_nobody_and_gives_its_cause(project, checks, cause):
    check = Trials(project, {}, **checks).check(CHANGE)
    assert (check.result, check.codes) == ("inconclusive", [])
    assert cause in check.summary


def test_a_report_that_cannot_be_read_is_named_and_excuses_nothing(project):
    check = Trials(project, {}, test="echo '<testsuite' > {junit_dir}/all.xml; test ! -e flag.txt").check(CHANGE)
    assert (check.codes, "all.xml" in check.summary) == (["FAIL_TESTS"], True)
