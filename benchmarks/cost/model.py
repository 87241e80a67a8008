"""A scripted model that knows only what its conversation holds, so a brief that leaves out too much shows."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from subprocess import CompletedProcess
from typing import Any

from benchmarks.cost.prompts import Prompt
from tests.support.model_server import Call, Error, Shell, Turn, Verdict


@dataclass
class Model:
    """Plays every stage of one prompt. `tell` adds a requirement, as a person would while it builds."""

    prompt: Prompt
    tell: Callable[[str], CompletedProcess[str]]
    has_told: bool = False

    def __call__(self, turn: Turn) -> Call | Error | Shell | Verdict:
        heard = "\n".join(text for _, text in turn.history)
        if questions := [each for each in self.prompt.questions.get(turn.stage, []) if each[1] not in heard]:
            # A Relay that takes one question at a time ignores the others.
            first, *more = (_question(*each) for each in questions)
            return _report("ask", question=first, more_questions=more)
        if turn.stage == "build":
            return self._build(turn, heard)
        if not turn.results:
            return Call("Read", {"file_path": "docs/specs/orders.md"})
        return self._plan() if turn.stage == "plan" else self._judge(turn)

    def _plan(self) -> Verdict:
        prompt = self.prompt
        contract = {
            "change": prompt.change,
            "story": f"Customers gain from this: {prompt.text}.",
            "requirements": prompt.requirements,
            "evidence": ["A test, or the diff itself" for _ in prompt.requirements],
            "fails_if": ["Anything else changes"],
            "paths": list(prompt.versions[-1].files),
            "approach": "Make the smallest change in place, since nothing else depends on it.",
        }
        return _report("pass", contract=contract)

    def _build(self, turn: Turn, heard: str) -> Error | Shell | Verdict:
        if (told := self.prompt.told) and told not in heard:
            if not self.has_told:
                self.has_told = True
                if (done := self.tell(told)).returncode:
                    return Error(400, error={"type": "invalid_request_error", "message": done.stderr})
            return Shell("sleep 1")
        *_, (number, version) = ((n, each) for n, each in enumerate(self.prompt.versions) if each.cue in heard)
        if not any(f"wrote {number}" in result for result in turn.results):
            writes = (
                f"mkdir -p {PurePosixPath(path).parent} && printf %s {shlex.quote(text)} > {path}"
                for path, text in version.files.items()
            )
            return Shell(" && ".join((*writes, f"echo wrote {number}")))
        commit = {"subject": self.prompt.requirements[0], "body": f"Asked for as: {self.prompt.text}."}
        return _report("pass", claims={"files": list(version.files)}, commit=commit)

    def _judge(self, turn: Turn) -> Verdict:
        fault = self.prompt.fault
        if fault and fault.judge == turn.stage and re.search(rf"^\+.*{re.escape(fault.sign)}", turn.latest, re.M):
            return _report("revise", findings=[{"message": fault.finding}])
        numbers = range(1, len(self.prompt.requirements) + bool(self.prompt.told) + 1)
        scores = [{"requirement": number, "met": True, "evidence": "It is in the diff."} for number in numbers]
        return _report("pass", **({"scorecard": scores} if turn.stage == "review" else {}))


def _question(title: str, *labels: str) -> dict[str, Any]:
    options = [{"label": label} for label in labels]
    return {"kind": "decide", "title": title, "why": "No spec says.", "options": options}


def _report(verdict: str, **fields: Any) -> Verdict:
    return Verdict({"verdict": verdict, "summary": "Done as the brief says.", **fields})
