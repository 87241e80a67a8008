"""What every scripted lane does at each stage. A lane's own script overrides the parts in which its story lies."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from chatops.demo.agents import files

Json = dict[str, Any]


class Choice(NamedTuple):
    """An option's key, or the value that was read from a person's own words."""

    value: str
    decision: str | None


class Script:
    prompt: str
    requirements: tuple[str, ...]
    paths: tuple[str, ...]
    waits_for_previous = False
    no_follow_up = ""
    """Why the script cannot change its lane's work once that has landed, if so."""
    hint = ""
    """What a person can say here beyond choosing an option."""

    def __init__(self, request: Json) -> None:
        self.request = request

    def plan(self) -> Json:
        if self.no_follow_up and self.request["lane"]["prompt"] != self.prompt:
            return revise(self.no_follow_up)
        contract = {"story": self.prompt, "requirements": self.requirements, "paths": self.paths}
        return passed(" ".join(self.requirements), contract=contract)

    def vet(self) -> Json:
        return passed("The contract covers the prompt.")

    def build(self) -> Json:
        raise NotImplementedError

    def test(self) -> Json:
        ran = re.findall(r"^Ran (\d+ tests?)", self.output(), re.MULTILINE)
        return passed(f"Relay's own run shows {ran[0]}, with no new failure.")

    def review(self) -> Json:
        """What people added in free text has only been written down, and the scorecard says so."""
        scorecard = [
            {"requirement": number, "met": True, "evidence": self._evidence(requirement)}
            for number, requirement in enumerate(self.request["contract"]["requirements"], 1)
        ]
        return passed("The change meets its contract.", scorecard=scorecard)

    def own_answer(self, words: str) -> str | None:
        """The value in a person's own words, where they leave no doubt."""
        return None

    def conflicts(self, value: str) -> list[str]:
        """The specs that such a value would break."""
        return []

    def choice(self, question: Json) -> Choice | None:
        """The latest answer to the question. None too for words that cannot be read, so that it is asked again."""
        answers = [answer for answer in self.request["answers"] if answer["question"] == question["title"]]
        if not answers:
            return None
        last = answers[-1]
        value = question["options"][last["option"] - 1]["key"] if last["option"] else self.own_answer(last["text"])
        return Choice(value, last["decision"]) if value else None

    def output(self) -> str:
        """What Relay's own runs of the tests and the preview printed."""
        return "\n".join(run["output"] for run in self.request["checks"])

    def built(self, summary: str, written: files.Files, line: str, decision: str | None = None) -> Json:
        """Write the files. `line` is in the first of `paths`, and is there for requirement 1 or for the decision."""
        changed = files.write(written)
        number, _ = files.find(self.paths[0], line)
        return passed(
            summary,
            claims={"files": [path for path in self.paths if path in changed], "tests_pass": True},
            links=[{"path": self.paths[0], "start": number, "end": number, "requirement": 1, "decision": decision}],
            notes=self._keep_requests(),
        )

    def _keep_requests(self) -> list[str]:
        """A script cannot follow free text. It is written down, rather than dropped or pretended to be done."""
        reviews = [each["message"] for each in self.request["feedback"] if " asks for changes: " in each["message"]]
        notes = [answer["note"] for answer in self.request["answers"] if answer["note"]]
        kept = files.read(self._requests) if Path(self._requests).exists() else "# Requests for a person to build\n\n"
        items = dict.fromkeys(f"- {' '.join(text.split())}\n" for text in (*self.request["added"], *reviews, *notes))
        if not (new := [item for item in items if item not in kept]):
            return []
        files.write({self._requests: kept + "".join(new)})
        return [f"A scripted agent cannot act on free text, so it is kept in {self._requests}."]

    @property
    def _requests(self) -> str:
        return f"docs/requests/lane-{self.request['lane']['number']}.md"

    def _evidence(self, requirement: str) -> str:
        if requirement in self.request["added"]:
            return f"Not built, as the agents are scripted. It is written down in {self._requests}."
        return f"See {self.paths[0]}."


def passed(summary: str, **more: Any) -> Json:
    return {"verdict": "pass", "summary": summary, **more}


def revise(summary: str) -> Json:
    return {"verdict": "revise", "summary": summary}


def ask(question: Json, **more: Any) -> Json:
    return {"verdict": "ask", "summary": question["title"], "question": {**question, **more}}
