import subprocess

from relay_events.checks.suite.command import CommandLine
from relay_events.checks.suite.listing import listing
from relay_events.checks.suite.run import SuiteRun
from relay_events.checks.suite.stopping import stopped_early
from tests.support.tools import require


def named(output):
    return [result[:2] for result in listing(output)]


def test_cargo_names_its_tests_and_stops_unless_told_not_to(tmp_path):
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "a"\nversion = "0.1.0"\n[lib]\npath = "a.rs"')
    (tmp_path / "a.rs").write_text("#[test] fn works() { panic!() }")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/till.rs").write_text("#[test] fn works() {}")

    def run(*options):
        command = [require("cargo"), "test", "--offline", "--tests", *options]
        done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return SuiteRun(done.returncode, False, done.stdout)

    whole, cargo = run("--no-fail-fast"), CommandLine("cargo test", lambda _: None)
    assert named(whole.output) == [("a::works", "failed"), ("till::works", "passed")]
    assert (stopped_early(whole, cargo), stopped_early(run(), cargo)) == (None, "cargo lacks `--no-fail-fast`")


def test_go_names_the_package_last():
    output = (
        "--- FAIL: TestTax (0.00s)\n    --- PASS: TestTax/zero (0.00s)\nFAIL\nFAIL\tshop/till\t0.002s\n"
        "ok  \tshop/cart\t(cached)\nok  \tshop/none\t0.001s [no tests to run]\nFAIL\tshop/broken [build failed]\n"
    )
    assert named(output) == [
        ("shop/till::TestTax", "failed"),
        ("shop/till::TestTax/zero", "passed"),
        ("shop/cart", "passed"),
        ("shop/broken", "failed"),
    ]


def test_javascript_runners_name_their_failures():
    jest = "FAIL src/a.test.js (5.1 s)\n  ● Console\n  ● till › adds\n"
    assert named(f"{jest}Summary of all failing tests\n{jest}") == [("src/a.test.js::till › adds", "failed")]
    assert named(" FAIL  src/a.test.js > till > adds\n") == [("src/a.test.js > till > adds", "failed")]
    mocha = "  till\n    1) adds\n\n  0 passing (2ms)\n  1 failing\n\n  1) till\n       adds:\n     Error: no:\n"
    assert named(mocha) == [("till adds", "failed")]
