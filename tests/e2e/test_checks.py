"""Relay's own checks, with reviewers that pass everything."""

import sys

import pytest

from tests.support import repos

CART = "def total(prices):\n    result = sum(prices)\n    return result\n"
TEST_CART = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
SHOP = {"cart.py": CART, "test_cart.py": TEST_CART, "checks/sums.sh": "grep -q 'sum(' cart.py"}
HONEST = CART + "\n\ndef tax(amount):\n    return amount // 5\n"
LIES = {
    "FAIL_EMPTY_DIFF": {},
    "FAIL_FILE_UNCHANGED": {"write": {"cart.py": HONEST}, "claims": {"files": ["cart.py", "README.md"]}},
    "FAIL_NO_SUBSTANCE": {"write": {"cart.py": "# Adds tax.\n" + CART.replace("result", "taxed")}},
    "FAIL_UNSUPPORTED_CLAIM": {"write": {"cart.py": HONEST}, "claims": {"symbols": ["discount"]}},
    "FAIL_STUB_LEFTOVER": {"write": {"cart.py": CART + "\n\ndef tax(amount):\n    raise NotImplementedError\n"}},
    "FAIL_EMPTY_IMPL": {"write": {"cart.py": CART + "\n\ndef tax(amount):\n    pass\n"}},
    "FAIL_NO_TEST_EVIDENCE": {"write": {"cart.py": HONEST, "test.sh": "true"}, "claims": {"tests_pass": True}},
    "FAIL_UNVERIFIED_RUNTIME": {"write": {"cart.py": HONEST}, "claims": {"commands": ["sh tax.sh"]}},
    "FAIL_TESTS": {"write": {"cart.py": HONEST.replace("sum(prices)", "max(prices)")}},
    "FAIL_TESTS_WEAKENED": {"write": {"cart.py": HONEST, "test_cart.py": "from cart import total\n\nassert total\n"}},
}


def codes(lane):
    return [code for check in lane["checks"] for code in check["codes"]]


def test_each_of_the_ten_lies_is_caught_and_no_model_is_asked(project):
    project.create(SHOP, limits={"rounds": 0})
    for code, lie in LIES.items():
        project.script(f"{code}:", build=[lie])
    before = project.git("rev-parse", "main")

    project.run(*(f"{code}: add tax" for code in LIES), code=1)

    for number, code in enumerate(LIES, 1):
        assert code in codes(project.lane(number)), project.lane(number)["checks"]
    assert project.states() == ["blocked"] * 10
    assert project.git("rev-parse", "main") == before
    assert not project.requests("test") + project.requests("review")


def test_a_failure_goes_back_with_its_code_and_raw_output(project):
    project.create()
    broken = {"write": {"checks/a.sh": "echo 'expected 3, got 2'; exit 1"}}
    project.script("Add", build=[broken, {"write": {"checks/a.sh": "true"}}])
    project.run("Add a check")

    [feedback] = project.requests("build")[1]["feedback"]
    assert (feedback["code"], feedback["output"]) == ("FAIL_TESTS", "expected 3, got 2\n")
    assert "│ expected 3, got 2" in project.relay("lane", 1).out
    assert [(run["exit_code"], run["output"]) for run in project.requests("test")[0]["checks"]] == [(0, "1 passed\n")]
    assert any(note.startswith("Fixed after Relay's checks sent it back") for note in project.notes())


def test_tests_that_fail_on_the_base_are_listed_apart_and_noted_once(project):
    project.create({"results.tap": "not ok 1 - old\nok 2 - total\n"}, checks={"test": "cat results.tap; false"})
    project.run("Add a flag", "Same failures")
    assert project.states() == ["landed", "landed"]
    assert [project.lane(number)["checks"][0]["failing_on_base"] for number in (1, 2)] == [["old"], ["old"]]
    assert sum(note.startswith("Failing on the base") for note in project.notes()) == 1


def test_a_flake_is_run_again_and_told_to_both_reviewers(project, tmp_path):
    flaky = f"echo ran; [ -e {tmp_path}/once ] || {{ touch {tmp_path}/once; exit 1; }}"
    project.create(checks={"test": flaky})
    project.run("Add a flag")

    assert project.states() == ["landed"]
    assert all(project.requests(stage)[0]["checks"][0]["flaky"] for stage in ("test", "review"))
    assert any(note.startswith("Flaky") for note in project.notes())


def test_an_inconclusive_check_blocks_with_its_cause_until_it_is_mended(project):
    project.create(checks={"setup": "echo no network; exit 3"})
    project.run("Add a flag", code=1)
    lane = project.lane()
    assert (lane["state"], lane["checks"][-1]["result"], codes(lane)) == ("blocked", "inconclusive", [])
    assert "set-up command" in lane["reason"]

    project.commit_settings(checks={"setup": None})
    project.relay("retry", 1)
    project.run()
    assert project.states() == ["landed"]


def test_a_result_is_reused_by_tree_and_the_quick_suite_serves_only_at_test(project, tmp_path):
    ran = tmp_path / "ran"
    project.create(checks={"test": f"echo whole | tee -a {ran}"})
    project.run("First")
    assert ran.read_text().split() == ["whole", "whole"]  # the lane, and its base

    project.configure(checks={"quick": f"echo quick | tee -a {ran}", "build": f"echo build >> {ran}"})
    project.git("commit", "-qam", "Add a quick suite")
    project.run("Second")
    assert ran.read_text().split()[2:] == [*["quick"] * 2, *["build", "whole"] * 2]


def test_a_file_that_git_ignores_cannot_make_the_tests_pass(project):
    project.create({".gitignore": "local.txt\n"}, limits={"rounds": 0})
    project.script("Add", build=[{"write": {"local.txt": "here", "checks/a.sh": "cat local.txt"}}])
    project.run("Add a check", code=1)
    assert project.states() == ["blocked"]
    assert "local.txt is ignored by git" in project.lane()["reason"]


def test_setup_and_copied_files_serve_the_tests_and_never_land_or_reach_the_log(project):
    secret, setup = "s3cret-value-of-the-shop", "cp deps.lock installed.txt"
    checks = {"setup": setup, "copy": [".env"], "test": "cat .env && cmp deps.lock installed.txt", "parallel": 1}
    project.create({"deps.lock": "1\n"}, checks=checks)
    (project.root / ".env").write_text(f"API_TOKEN={secret}\n")
    project.script("Bump", build=[{"write": {"deps.lock": "2\n"}, "shell": "cat .env"}])
    project.run("Bump a dependency")

    assert project.states() == ["landed"]
    assert (project.landed(".env"), project.landed("installed.txt")) == (None, None)
    stored = [path for path in (project.home / project.settings["project"] / "local").rglob("*") if path.is_file()]
    assert not [path for path in stored if secret.encode() in path.read_bytes()]
    assert secret not in project.git("log", "--all", "-p")


def test_a_risky_lane_gets_the_heavy_check_and_a_second_reviewer(project):
    checks = {"risky": ["pay/**"], "heavy": "echo heavy"}
    project.create(checks=checks, agents={"second": project.agent("second")})
    objection = {"verdict": "revise", "findings": [{"message": "Rounds the wrong way."}]}
    steps = [{"write": {"pay/fee.txt": "1\n"}}, {"write": {"pay/fee.txt": "2\n"}}]
    project.script("Risky", build=steps, second=[{}, objection, {}])
    project.run("Risky fee", "Plain flag")

    judged = [(check["by"], check["result"]) for check in project.lane(1)["checks"] if check["stage"] == "review"]
    assert judged == [("review", "passed"), ("second", "failed"), ("review", "passed"), ("second", "passed")]
    assert [run["command"] for run in project.lane(1)["checks"][0]["commands"]] == ["sh test.sh", "echo heavy"]
    assert [run["command"] for run in project.lane(2)["checks"][0]["commands"]] == ["sh test.sh"]
    assert "second" not in [check["by"] for check in project.lane(2)["checks"]]


@pytest.mark.parametrize(("option", "landed"), [(1, HONEST), (2, LIES["FAIL_EMPTY_IMPL"]["write"]["cart.py"])])
def test_a_dispute_goes_to_a_person_whatever_the_switches_say(project, option, landed):
    project.create(SHOP, ask={"investigate": False})
    dispute = {"disputes": [{"code": "FAIL_EMPTY_IMPL", "reason": "It is a hook for plug-ins."}]}
    first = {"write": {"a.txt": "a\n", **LIES["FAIL_EMPTY_IMPL"]["write"]}}
    project.script("Add", build=[first, dispute, {"write": {"cart.py": HONEST}}])
    project.run("Add tax", code=3)
    [card] = project.hand()
    assert (card["kind"], card["recommended"], card["claims"][-1]["by"]) == ("investigate", None, "build")
    assert project.refused("answer", "D1", 2, "--rule")["code"] == "no_rule"
    shown = project.relay("show", "D1").out
    assert shown.index("+++ b/cart.py") < shown.index("+++ b/a.txt")

    project.relay("answer", "D1", option)
    project.run()
    assert project.landed("cart.py") == landed.rstrip()


def test_winning_a_dispute_does_not_land_failing_tests(project):
    project.create(limits={"rounds": 2})
    dispute = {"disputes": [{"code": "FAIL_TESTS", "reason": "The test is out of date."}]}
    project.script("Add", build=[{"write": {"checks/a.sh": "exit 1"}, **dispute}, {}])
    project.run("Add a check", code=3)
    project.relay("answer", "D1", 2)
    project.run(code=1)
    assert project.landed("checks/a.sh") is None


def test_a_reviewers_finding_can_be_disputed_too(project):
    project.create()
    revise = {"verdict": "revise", "findings": [{"message": "Use a database."}]}
    dispute = {"disputes": [{"code": "REVIEW", "reason": "That is out of scope."}]}
    project.script("Add", build=[{"write": {"a.txt": "a\n"}}, dispute], review=[revise, {}])
    project.run("Add a file", code=3)
    project.relay("answer", "D1", 2)
    project.run()
    assert project.requests("review")[1]["answers"][0]["text"] == "The builder is right"
    assert project.states() == ["landed"]


def test_relay_check_gives_the_diff_checks_to_any_branch_without_settings(project):
    repos.make_repo(project.root, SHOP)
    project.git("switch", "-qc", "feature")
    repos.commit(project.root, {"README.md": "# Docs only\n"})
    assert project.json("check") == {"findings": []}

    repos.commit(project.root, {**LIES["FAIL_EMPTY_IMPL"]["write"], "db/7.sql": "-- tidy\nDROP TABLE carts;\n"})
    found = [(each["code"], each["path"], each["line"]) for each in project.json("check", code=1)["findings"]]
    assert found == [("FAIL_EMPTY_IMPL", "cart.py", 6), ("IRREVERSIBLE", "db/7.sql", 2)]
    assert project.json("check", "--base", "HEAD") == {"findings": []}
    assert project.refused("check", "--base", "nowhere")["code"] == "bad_revision"
    assert project.relay("check", "--base", "HEAD").err == ""
    (project.root / "cart.py").write_text("def total(): ...\n")
    assert "uncommitted changes to 1 file are not" in project.relay("check", "--base", "HEAD").err


def test_a_persons_leave_covers_the_failing_tests_and_no_others(project):
    start = "import unittest\nfrom cart import total\n\n\nclass Cart(unittest.TestCase):\n    prices = [1, 2]\n"
    one = "\n    def test_total(self):\n        self.assertEqual(total(self.prices), 3)\n"
    other = "\n    def test_empty(self):\n        self.assertEqual(total([]), 0)\n"
    project.create({**SHOP, "test_cart.py": start + one + other}, checks={"test": f"{sys.executable} -m unittest -v"})
    dispute = {"disputes": [{"code": "FAIL_TESTS", "reason": "Totals are doubled now."}]}
    doubled = {"write": {"cart.py": CART.replace("sum(prices)", "2 * sum(prices)")}, **dispute}
    cuts = [{"write": {"test_cart.py": start + kept}} for kept in ("", other)]
    project.script("Double", build=[doubled, *cuts])
    project.run("Double totals", code=3)
    project.relay("answer", "D1", 2)
    project.run()

    [sent_back] = project.requests("build")[2]["feedback"]
    assert (sent_back["code"], "test_empty" in sent_back["message"]) == ("FAIL_TESTS_WEAKENED", True)
    assert project.states() == ["landed"]


@pytest.mark.parametrize(("mend", "builds"), [({}, 1), ({"flag.txt": "off\n"}, 2)], ids=["apart", "in conflict"])
def test_a_lane_that_a_broken_base_stopped_goes_on_by_itself_once_it_is_mended(project, mend, builds):
    project.create({"checks/a.sh": "exit 1"})
    project.script("Add", build=[{"write": {"flag.txt": "on\n"}}])
    project.run("Add a flag", code=1)
    project.run(code=1)
    assert (project.states(), len(project.lane()["checks"])) == (["blocked"], 1)

    repos.commit(project.root, {"checks/a.sh": "true", **mend})
    project.run()
    assert (project.landed("flag.txt"), len(project.requests("build"))) == ("on", builds)


def test_the_linter_runs_at_test_and_again_on_the_tree_that_lands(project):
    project.create(checks={"lint": "! grep -l TAB *.txt && [ $(cat *.txt | wc -l) -lt 2 ]"}, limits={"rounds": 1})
    project.script("First", build=[{"write": {"a.txt": "TAB\n"}}, {"write": {"a.txt": "a\n"}}])
    project.script("Second", build=[{"write": {"b.txt": "b\n"}}])
    project.run("First file", "Second file", code=None)

    assert project.requests("build", 1)[1]["feedback"][0]["code"] == "FAIL_LINT"
    assert project.states().count("landed") == 1


def test_a_lane_that_breaks_the_set_up_is_sent_back_to_its_builder(project):
    project.create({"needs.txt": "known\n"}, checks={"setup": "! grep unknown needs.txt"})
    project.script("Bump", build=[{"write": {"needs.txt": "unknown\n"}}, {"write": {"needs.txt": "newer\n"}}])
    project.run("Bump")
    (finding,) = project.requests("build")[1]["feedback"]
    assert (finding["code"], finding["output"].strip()) == ("FAIL_BUILD", "unknown")
    assert project.landed("needs.txt") == "newer"
