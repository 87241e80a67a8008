"""People who answer, undo, tell, take and cancel through the terminal, and write down what Relay acknowledged."""

import json
import os
import re
from collections import Counter
from unittest.mock import patch

from tests.support import repos
from tests.support.chaos.sorts import WORDS

OWNERS_TERMINAL = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "user.email",
    "GIT_CONFIG_VALUE_0": "payments@example.com",
}
BY_HAND = "written by hand"
REQUIREMENT = "Keep it short"
MENDED_BY_RETRY = "killed twice|runners in a row|workers in a row"


class People:
    def __init__(self, shop, rng):
        self._shop, self._project, self._rng = shop, shop.project, rng
        self.acknowledged = Counter()
        """How often each (event type, stream) was promised by an exit code of 0."""
        self.tried = Counter()
        """How often each decision was answered, whatever came of it."""
        self.standing = {}
        """By decision, its card and the label of its acknowledged answer, unless an undo may have taken that back."""
        self.confirmed, self.cancelled = set(), set()
        """The lanes for which somebody did, or may have done, that."""
        self.told, self.by_hand = set(), set()
        """The lanes that got a requirement, and those with a person's commit."""
        self._seen = set()

    def act(self, cards, lanes):
        for card in cards:
            if card["kind"] == "review":
                with patch.dict(os.environ, OWNERS_TERMINAL):
                    self._do("review.approved", "review", card["id"], "--approve")
            elif card["asked_with"] and card["id"] not in self._seen and self._rng.random() < 0.2:
                self._take_recommendations(card)
            else:
                self._decide(card)
        for lane in lanes:
            number, sort = lane["lane"], self._shop.sorts[lane["lane"]]
            if sort == "doomed" and lane["stage"] != "plan" and self._rng.random() < 0.3:
                self.cancelled.add(number)
                self._do("lane.cancelled", "cancel", number)
            elif lane["state"] == "blocked" and re.search(MENDED_BY_RETRY, lane["reason"]):
                self._do("lane.retried", "retry", number)
            elif sort == "told" and number not in self.told and self._builder_runs(number):
                self._tell(number)
            elif lane["state"] == "taken" or (sort == "taken" and number not in self.by_hand):
                self._work_by_hand(number)

    def answer(self, key, words):
        """The exit code of giving an answer."""
        return self._project.relay("answer", key, *words, code=None).code

    def _decide(self, card):
        """The first answer to a card is often a slip, which the person tries to undo."""
        key, lane, rng = card["id"], card["lanes"][0], self._rng
        slip = key not in self._seen and rng.random() < 0.5
        self._seen.add(key)
        option = rng.randint(1, 2)
        words = [option]
        if card["kind"] == "confirm":
            option = 1 if slip else rng.choice((1, 1, 2, 2, 3))
            words = [option, "--confirm", card["confirm_word"]] if option == 1 else [option]
            self.confirmed |= {lane} if option == 1 else set()
            self.cancelled |= {lane} if option == 3 else set()
        elif card["kind"] == "investigate":
            option, words = 1, [1]
        elif card["kind"] == "decide" and option == 2 and rng.random() < 0.5:
            words = ["--say", WORDS, "--yes"]
        self.tried[key] += 1
        if self.answer(key, [*words, "--note", f"Meant for {self._shop.name}"]) != 0:
            return
        self._note_answer(card, option)
        if slip and (code := self._do("decision.undone", "undo", key)) != 2:
            self.standing.pop(key, None)
            self.confirmed -= {lane} if code == 0 else set()

    def _take_recommendations(self, card):
        self.tried.update({card["id"], *card["asked_with"]})
        result = self._project.relay("answer", card["id"], "--recommended", "--json", code=None)
        for taken in json.loads(result.out) if result.code == 0 else ():
            self._note_answer(taken, taken["recommended"])

    def _note_answer(self, card, option):
        self.acknowledged["decision.answered", f"decision:{card['id']}"] += 1
        if card["kind"] in ("decide", "pick"):
            self.standing[card["id"]] = card, card["options"][option - 1]["label"]

    def _builder_runs(self, lane):
        return (self._project.stage / f"building-{lane}").exists()

    def _tell(self, lane):
        if self._do("lane.told", "tell", lane, REQUIREMENT) == 0:
            self.told.add(lane)
            self._project.release(str(lane))

    def _work_by_hand(self, lane):
        """Take the lane in mid-build and commit to it. On a later round, give it back."""
        if lane in self.by_hand:
            self._do("lane.given", "give", lane)
        elif self._builder_runs(lane) and (taken := self._project.relay("take", lane, "--json", code=None)).code == 0:
            self._project.release(str(lane))
            desk = self._project.root.with_name(f"desk-{lane}")
            self._project.git("worktree", "add", "-q", desk, json.loads(taken.out)["branch"])
            repos.commit(desk, {f"done/{lane}.txt": "done\n", f"hand/{lane}.txt": f"{BY_HAND}\n"})
            self._project.git("worktree", "remove", desk)
            self.by_hand.add(lane)

    def _do(self, event, verb, key, *more):
        code = self._project.relay(verb, key, *more, code=None).code
        if code == 0:
            self.acknowledged[event, f"{event.partition('.')[0]}:{key}"] += 1
        return code
