"""Puts what a program says over ACP into words, and finds the report and the errors in it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from relay_events.agents.adapter import json_line, mapping, mappings
from relay_events.agents.faults import Fault, provider_fault
from relay_events.agents.steps import VERBS, Step, did

Json = dict[str, Any]
_NEEDS_LOGIN = -32000
_STATUS = re.compile(r"""(?:status|code)\W{1,6}([45]\d\d)\b""", re.I)


class Narrator:
    """Puts updates into words. Text comes in pieces, and a tool call is filled in over several updates."""

    def __init__(self) -> None:
        self._text = ""
        self._calls: dict[str, Json] = {}
        self._told: set[str] = set()
        self._replaying = False

    def steps(self, line: bytes) -> Iterator[Step]:
        message = json_line(line)
        params, result = mapping(message.get("params")), mapping(message.get("result"))
        update = mapping(params.get("update") or params.get("toolCall"))
        if "result" in message:
            # A program that loads a session goes through its history again before it answers that call.
            self._replaying = "protocolVersion" in result
        if self._replaying and "error" not in message:
            return
        if update.get("sessionUpdate") == "agent_message_chunk":
            self._text += str(mapping(update.get("content")).get("text", ""))
        elif "toolCallId" in update or "stopReason" in result or "error" in message:
            said, self._text = self._text.removesuffix(last_object(self._text)) if result else self._text, ""
            yield from [Step("said", said)] if said.strip() else []
            yield from self._call(update) if update else []
            yield from [Step("error", fault_of(mapping(message["error"])).detail)] if "error" in message else []
        elif not message:
            yield Step("error", line.decode(errors="replace"))

    def _call(self, update: Json) -> Iterator[Step]:
        key = str(update["toolCallId"])
        call = self._calls[key] = {**self._calls.get(key, {}), **{k: v for k, v in update.items() if v}}
        if key not in self._told and (call.get("status", "pending") != "pending" or "sessionUpdate" not in update):
            self._told.add(key)
            given, places, kind = mapping(call.get("rawInput")), mappings(call.get("locations")), str(call.get("kind"))
            path = places[0].get("path") if places else None
            subject = given.get("command") or given.get("pattern") or (path if kind != "execute" else None)
            yield did(kind if kind in VERBS else "tool", subject or call.get("title"))
        if update.get("status") in ("completed", "failed"):
            texts = (mapping(part.get("content")).get("text") for part in mappings(update.get("content")))
            yield Step("error" if update["status"] == "failed" else "output", "\n".join(map(str, filter(None, texts))))


def fault_of(error: Json) -> Fault:
    data = error.get("data")
    words = f"{error.get('message')} {mapping(data).get('details', data) or ''}".strip()
    code, found = error.get("code"), _STATUS.search(words)
    status = code if isinstance(code, int) and 400 <= code < 600 else int(found[1]) if found else None
    return provider_fault(words, status, "login" if code == _NEEDS_LOGIN else None)


def last_object(text: str) -> str:
    """Find the JSON object that ends a message, with or without a fence around it."""
    text = text.rstrip().removesuffix("```").rstrip()
    for start in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            if json.JSONDecoder().raw_decode(text, start.start())[1] == len(text):
                return text[start.start() :]
    return ""
