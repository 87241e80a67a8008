"""Decide: no spec says what a declined card should say."""

import json
import re
import subprocess
import sys

from chatops.demo.agents import files
from chatops.demo.agents.script import Json, Script, ask

MESSAGES = {"helpful": "Card declined. Please try another one.", "plain": "Your card was declined."}
_QUESTION: Json = {
    "kind": "decide",
    "topic": "decline-wording",
    "title": "What should a customer read when their card is declined?",
    "why": 'Today it says "Error 402". No spec covers the wording, and passing tests cannot choose it.',
    "paths": ["locales/en.json"],
    "options": [
        {"key": "helpful", "label": "Suggest another card", "detail": f'"{MESSAGES["helpful"]}"'},
        {"key": "plain", "label": "Only say what happened", "detail": f'"{MESSAGES["plain"]}"'},
    ],
    "recommended": 1,
}
_MEASURE = "import sys; from shop import page; print(page.message_width({'card_declined': input()}) - page.BANNER_ROOM)"


class Wording(Script):
    prompt = "Tell customers in plain words when their card is declined"
    requirements = ("A declined card shows a sentence, not an error code.",)
    paths = ("locales/en.json",)
    hint = 'Or give your own wording in quotes: say "That card did not work."'

    def plan(self) -> Json:
        return super().plan() if self.choice(_QUESTION) else ask(_QUESTION)

    def build(self) -> Json:
        if (choice := self.choice(_QUESTION)) is None:
            return ask(_QUESTION)
        message, words = MESSAGES.get(choice.value, choice.value), json.loads(files.read(self.paths[0]))
        words.pop("banner", None)
        words |= ({"banner": "wrap"} if self.conflicts(message) else {}) | {"card_declined": message}
        written = {self.paths[0]: locale_file(words)}
        return self.built(f'A declined card now says "{message}"', written, '"card_declined":', choice.decision)

    def own_answer(self, words: str) -> str | None:
        quoted = re.fullmatch(r'\s*(?:please )?(?:say|write|use|make it)?:?\s*["“]([^"“”]+)["”]\W*', words, re.I)
        return " ".join(quoted[1].split()) or None if quoted else None

    def conflicts(self, value: str) -> list[str]:
        measure = [sys.executable, "-ESB", "-X", "utf8", "-c", _MEASURE]
        excess = int(subprocess.check_output(measure, input=value.encode()))
        clash = (
            f"docs/specs/checkout.md keeps a message inside its banner. This is {excess} px wider, so it would wrap."
        )
        return [clash] if excess > 0 else []


def locale_file(words: dict[str, str]) -> str:
    return json.dumps(words, indent=2, ensure_ascii=False) + "\n"
