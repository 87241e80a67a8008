"""Reads a person's own words back. Whatever could mean two things is not read as an answer."""

import re

from chatops.demo.agents.script import Json, Script, passed

_QUOTED = re.compile(r'["“].*["”]', re.DOTALL)
_DOUBT = re.compile(r"\?|n['’]t\b|\b(not?|never|neither|nor|or|but|except|unless|if|maybe|perhaps|instead|avoid)\b")
_POLITE = "please thanks ok okay yes let lets s us we i d would like think should just go with for take use choose pick"
_FILLER = {*_POLITE.split(), "the", "a", "it", "option", "one", "do", "prefer", "want", "to", "is", "best", "fine"}
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_HANDOVER = re.compile(r"(?:please )?(?:ask|(?:hand|pass|give) (?:it|this) (?:over )?to) (?:the |our )?@?(\w+)\W*")


def read_back(request: Json, script: Script) -> Json:
    if request["review"]:
        reply = "I am a scripted agent, so I cannot discuss that. Here is a fresh run of the lane's tests."
        return passed(reply, reading={"as": "question", "text": reply}, claims={"commands": ["sh dev test"]})
    reading = _reading(request, script) if request["decision"] else _in_thread(request)
    return passed(f"Read as {reading['as']}.", reading=reading)


def _in_thread(request: Json) -> Json:
    if request["said"].rstrip().endswith("?"):
        return {
            "as": "question",
            "text": f"I am a scripted agent. All I know is that the lane is {request['thread']['state']}.",
        }
    return {"as": "answer", "text": request["said"]}


def _reading(request: Json, script: Script) -> Json:
    said, card = request["said"].strip(), request["decision"]
    unquoted = _QUOTED.sub("", said).casefold()
    if (handover := _HANDOVER.fullmatch(unquoted)) and handover[1] in request["people"]:
        return {"as": "handover", "person": handover[1]}
    if not _DOUBT.search(unquoted):
        value, option = script.own_answer(said), _option(said, card["options"])
        if value and not option:
            return {"as": "answer", "text": value, "conflicts": script.conflicts(value)}
        if option and not value:
            return {"as": "option", "option": option}
    reply = f"I am a scripted agent, and I do not guess. Name one option by its number or its words. {script.hint}"
    return {"as": "question", "text": reply.strip()}


def _option(said: str, options: list[Json]) -> int | None:
    """The only option whose number was said, or whose label holds every word that was said, in order."""
    words = [_ORDINALS.get(word, word) for word in _words(said)]
    if len(words) == 1 and words[0].isdecimal():
        numbered = [option["number"] for option in options if str(option["number"]) == words[0]]
        # "Go with 3" may mean the third option, or one that is labelled with a 3.
        labelled = [option["number"] for option in options if words[0] in _words(option["label"])]
        return numbered[0] if numbered and set(labelled) <= set(numbered) else None
    named = [option["number"] for option in options if words and _in_order(words, _words(option["label"]))]
    return named[0] if len(named) == 1 else None


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER]


def _in_order(words: list[str], label: list[str]) -> bool:
    rest = iter(label)
    return all(word in rest for word in words)
