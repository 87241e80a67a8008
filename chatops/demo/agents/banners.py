"""Pick: a translated message is wider than its banner. The next language meets the same question."""

import json
import re
from typing import ClassVar

from chatops.demo.agents import files
from chatops.demo.agents.script import Choice, Json, Script, ask, revise
from chatops.demo.agents.wording import MESSAGES, locale_file


class Translation(Script):
    language: str
    words: ClassVar[dict[str, str]]
    messages: ClassVar[dict[str, str]]
    """For each English wording, and a short one that serves for any."""
    waits_for_previous = True

    def build(self) -> Json:
        english = json.loads(files.read("locales/en.json"))["card_declined"]
        wording = next((key for key, message in MESSAGES.items() if message == english), None)
        fork = self.request["fork"]
        fix, decision = Choice(fork["key"], None) if fork else self.choice(self._question) or Choice("", None)
        layout = {"banner": fix} if fix in ("wrap", "shrink") else {}
        words = {**self.words, **layout, "card_declined": self.messages[fix if fix == "short" else wording or "plain"]}
        summary = f"Fitted the {self.language} message to its banner." if fix else f"Added {self.language}."
        line = '"banner":' if layout else '"card_declined":'
        report = self.built(summary, {self.paths[0]: locale_file(words)}, line, decision)
        if wording is None and not fix:
            report["notes"].append(
                f'A script cannot translate "{english}", so {self.language} says only what happened.'
            )
        return report

    def review(self) -> Json:
        code = self.paths[0].removeprefix("locales/").removesuffix(".json")
        [(width, room)] = re.findall(rf"^{code}: \D+(\d+)\D+(\d+)$", self.output(), re.MULTILINE)
        if int(width) <= int(room):
            return super().review()
        measured = f"The preview measures the message at {width} px, and its banner holds {room}."
        if self.choice(self._question):
            return revise(f"{measured} Apply the fix that was chosen.")
        return ask(self._question, why=f"{measured} Three fixes work, and which looks best is a matter of taste.")

    @property
    def _question(self) -> Json:
        return {
            "kind": "pick",
            "topic": "text-overflow",
            "title": f"The {self.language} decline message overflows its banner. Which fix should ship?",
            "paths": ["shop/page.py", *self.paths],
            "options": [
                {"key": "wrap", "label": "Wrap the text", "detail": "Every word stays, and the banner grows."},
                {"key": "shrink", "label": "Shrink the type", "detail": "It stays on one line, and is harder to read."},
                {"key": "short", "label": "Shorten the message", "detail": "It fits, and says less than the English."},
            ],
            "recommended": 1,
        }


class German(Translation):
    prompt = "Translate the checkout into German"
    requirements = ("Every word of the checkout has a German translation.", "The message stays inside its banner.")
    paths = ("locales/de.json",)
    language = "German"
    words: ClassVar = {
        "title": "Kasse",
        "kettle": "Kupferkessel",
        "tea": "Frühstückstee",
        "delivery": "Versand",
        "total": "Gesamt",
        "pay": "Jetzt bezahlen",
    }
    messages: ClassVar = {
        "helpful": "Karte abgelehnt. Bitte versuchen Sie es mit einer anderen.",
        "plain": "Die Zahlung mit Ihrer Karte wurde leider abgelehnt.",
        "short": "Karte abgelehnt.",
    }


class French(Translation):
    prompt = "Translate the checkout into French"
    requirements = ("Every word of the checkout has a French translation.", "The message stays inside its banner.")
    paths = ("locales/fr.json",)
    language = "French"
    words: ClassVar = {
        "title": "Paiement",
        "kettle": "Bouilloire en cuivre",
        "tea": "Thé du matin",
        "delivery": "Livraison",
        "total": "Total",
        "pay": "Payer maintenant",
    }
    messages: ClassVar = {
        "helpful": "Carte refusée. Veuillez réessayer avec une autre carte.",
        "plain": "Le paiement avec votre carte bancaire a été refusé.",
        "short": "Carte refusée.",
    }
