"""Investigate: a test fails now and then, because the code under it has a race."""

import subprocess

from chatops.demo.agents import files
from chatops.demo.agents.script import Json, Script, ask, revise

_COMMAND, _RUNS = "sh dev test rush_hour", 20
_KNOWN_FAULT = "    # The rush_hour test sometimes sells one product twice. {decision} chose to land this as it is.\n"
_QUESTION: Json = {
    "kind": "investigate",
    "topic": "flaky-test",
    "title": "The rush-hour test fails now and then. Is it the test, or a real race?",
    "why": "The builder and the test agent disagree, and one run proves neither right.",
    "options": [
        {"key": "lock", "label": "Fix the race", "detail": "Reserve for one customer at a time.", "if_check": "fails"},
        {"key": "land", "label": "Land it as it is", "detail": "Leave a remark in the code.", "if_check": "passes"},
    ],
    "check": {"command": _COMMAND, "runs": _RUNS},
}


class Stock(Script):
    prompt = "Reserve the stock while a customer pays"
    requirements = ("A product is reserved only while some is left.",)
    paths = ("shop/stock.py", "tests/test_stock.py", "tests/rush_hour.py")

    def build(self) -> Json:
        written, choice, line = files.change("stock"), self.choice(_QUESTION), "    left = warehouse"
        if choice is None:
            return self.built("Paying now reserves the product.", written, line)
        if choice.value == "lock":
            written |= files.change("stock-locked")
            return self.built("Customers now reserve one at a time.", written, "with _one_at_a_time", choice.decision)
        remark = _KNOWN_FAULT.format(decision=choice.decision)
        written[self.paths[0]] = written[self.paths[0]].replace(line, remark + line)
        return self.built("Left the code as it is, with a remark.", written, remark.strip(), choice.decision)

    def test(self) -> Json:
        if choice := self.choice(_QUESTION):
            applied = ("Lock()" if choice.value == "lock" else choice.decision or "") in files.read(self.paths[0])
            return super().test() if applied else revise(f"Apply the answer to {choice.decision}.")
        runs = (subprocess.run(_COMMAND.split(), capture_output=True) for _ in range(2 * _RUNS))
        failed = next((number for number, run in enumerate(runs, 1) if run.returncode), None)
        if failed is None:
            return super().test()
        claims = {
            "build": "The test depends on timing, so a failure only means a busy machine.",
            "test": f"On my run number {failed}, two customers both bought the last kettle. I suspect reserve().",
        }
        return ask(_QUESTION, claims=[{"by": by, "text": text} for by, text in claims.items()])
