"""Correct: the prompt asks for more tries than the spec allows."""

import re

from chatops.demo.agents import files
from chatops.demo.agents.script import Json, Script, ask, revise

_CODE, _SPEC = "shop/payments.py", "docs/specs/payments.md"
_IN_CODE, _IN_SPEC = re.compile(r"(?<=MAX_TRIES = )\d+"), re.compile(r"(?<=at most )\d+")
_QUESTION: Json = {
    "kind": "correct",
    "topic": "payment-tries",
    "title": "The code tries a payment 5 times, and the spec allows 3. Which is right?",
    "why": "The prompt and the spec disagree, and each try can leave a hold on the customer's card.",
    "paths": [_CODE, _SPEC],
    "options": [
        {"key": "3", "label": "Follow the spec", "detail": "The code stops after 3 tries."},
        {"key": "5", "label": "Change the spec", "detail": "The code keeps its 5 tries, and the spec says so."},
    ],
    "recommended": 1,
}


class Retries(Script):
    prompt = "Try a payment up to 5 times when the bank times out"
    requirements = ("A payment that times out is tried again, up to a limit.", "A declined card is tried only once.")
    paths = (_CODE, "tests/test_retries.py")
    hint = 'Or give another limit, such as "make it 4 tries".'

    def build(self) -> Json:
        written, choice = files.change("retry"), self.choice(_QUESTION)
        if choice is None:
            return self.built("A payment that times out is tried up to 5 times.", written, "MAX_TRIES =")
        written[_CODE] = _IN_CODE.sub(choice.value, written[_CODE])
        written[_SPEC] = _IN_SPEC.sub(choice.value, files.read(_SPEC))
        summary = f"The code and the spec both say {choice.value} tries."
        return self.built(summary, written, "MAX_TRIES =", choice.decision)

    def review(self) -> Json:
        [tries], [allowed] = _IN_CODE.findall(files.read(_CODE)), _IN_SPEC.findall(files.read(_SPEC))
        if tries == allowed:
            return super().review()
        if choice := self.choice(_QUESTION):
            return revise(f"The code and the spec must both say {choice.value} tries, as {choice.decision} settled.")
        places = {_SPEC: files.find(_SPEC, "at most"), _CODE: files.find(_CODE, "MAX_TRIES =")}
        return ask(_QUESTION, quotes=[{"path": path, "line": n, "text": text} for path, (n, text) in places.items()])

    def own_answer(self, words: str) -> str | None:
        limit = r"(?:please )?(?:make it|allow|try(?: it)?|use)? ?(?:at most |up to )?([2-9]) (?:tries|times|attempts)"
        found = re.fullmatch(rf"{limit}(?:,? please)?[.!]?", words.strip(), re.IGNORECASE)
        return found[1] if found else None

    def conflicts(self, value: str) -> list[str]:
        [allowed] = _IN_SPEC.findall(files.read(_SPEC))
        return [f"{_SPEC} allows at most {allowed} tries. It would be changed."] if int(value) > int(allowed) else []
