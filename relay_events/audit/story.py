"""A lane's events, gathered into the parts of its story. Every item has its position on the log."""

from collections.abc import Sequence
from functools import cached_property

from relay_events.aggregates.base import Event
from relay_events.aggregates.decision.events import DecisionRaised
from relay_events.aggregates.lane import events as lane
from relay_events.aggregates.lane.pull_request import CommitOffered, PullRequestChangesRequested
from relay_events.aggregates.project import SettingsChanged
from relay_events.aggregates.review import events as review
from relay_events.aggregates.run import RunFinished
from relay_events.aggregates.signoff import ReleaseSigned
from relay_events.audit.answers import Answers, actor_fields, log_position
from relay_events.log.evidence import Evidence
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views

_STRENGTH = ("declared", "step", "lane")
GLANCE = (
    review.ReviewApproved,
    review.ReviewUndone,
    lane.LaneAdded,
    lane.AnswerDelivered,
    lane.DiffAssessed,
    CommitOffered,
    lane.EditsApproved,
    lane.LaneLanded,
)
"""The only types of event that `Story.at_a_glance` needs."""


class Story:
    """One lane's story, up to the position `until`."""

    def __init__(
        self, views: Views, evidence: Evidence, lane: int, until: int, only: Sequence[type[Event]] = ()
    ) -> None:
        self.lane, self._views, self._evidence, self._until = lane, views, evidence, until
        self._answers = Answers(views, evidence, until)
        self._entries = [entry for entry in views.events(lane=lane, types=only) if entry["position"] <= until]

    def of_line(self, number: int | None, requirements: Sequence[int], declared: Sequence[str]) -> Json:
        """Tell of a line that this step wrote. An agent's links count only where they name what it had been given.

        Without a number, any agent's step may have written it, so only what the first one knew is told.
        """
        steps = [entry for entry in self._of(lane.StepCommitted) if number or not entry["data"]["step"].get("by")]
        stepped = next(entry for entry in steps if number in (None, entry["data"]["step"]["number"]))
        known = number is not None or len(steps) == 1
        since = max((entry["position"] for entry in steps if entry["position"] < stepped["position"]), default=0)
        asked = [
            {**each, "declared": each["number"] in requirements, "fresh": known and each["position"] > since}
            for each in self._requirements(stepped["position"])
        ]
        return {
            **self._shared,
            "step": self._step(stepped) if known else None,
            "requirements": asked,
            "decisions": [each if known else {**each, "link": "lane"} for each in self._shaping(stepped, declared)],
            "approvals": [approval for approval in self._approvals() if approval["stands"]],
            "reverted": self._reverted(),
        }

    def _reverted(self) -> Json | None:
        """The revert that backed the lane out, unless that was itself undone."""
        reverted, undone = self._last(lane.LaneReverted), self._last(lane.RevertUndone)
        if not reverted or (undone and undone["position"] > reverted["position"]):
            return None
        return {**{name: reverted["data"][name] for name in ("commit", "reason")}, **log_position(reverted)}

    def whole(self) -> Json:
        """Tell all of it, with every answer that was ever given."""
        named = [entry["data"]["decision"] for entry in self._of(DecisionRaised)]
        named += [entry["data"]["answer"]["decision"] for entry in self._of(lane.AnswerDelivered)]
        requests = [*self._not_undone(review.ChangesRequested), *self._of(PullRequestChangesRequested)]
        return {
            **self._shared,
            "steps": [self._step(entry) for entry in self._of(lane.StepCommitted)],
            "requirements": self._requirements(self._entries[-1]["position"]),
            "decisions": [answer for name in dict.fromkeys(named) for answer in self._answers.every(name)],
            "approvals": self._approvals(),
            "needs_approval": bool(self._assessment["needs"] or self._of(CommitOffered)),
            "questions": [self._question(entry) for entry in self._of(review.OwnerAsked)],
            "changes_requested": [{"text": e["data"]["text"], **actor_fields(e), **log_position(e)} for e in requests],
            "notes": [{"text": entry["data"]["text"], **log_position(entry)} for entry in self._of(lane.NoteAdded)],
        }

    def at_a_glance(self) -> Json:
        """Say who had a say in what the lane landed."""
        answers = {entry["data"]["answer"]["decision"]: entry for entry in self._of(lane.AnswerDelivered)}
        actors = (entry["actor"] for entry in answers.values())
        return {
            "lane": self.lane,
            "prompt": self._prompt,
            "decided_by": list(dict.fromkeys(a["name"] if a["kind"] == "person" else "a rule" for a in actors)),
            "approved_by": list(dict.fromkeys(each["by"] for each in self._approvals() if each["stands"])),
            "irreversible": self._assessment["irreversible"] is not None,
            "outside_gate": self._of(lane.LaneLanded)[-1]["data"]["outside_gate"],
        }

    @cached_property
    def _prompt(self) -> Json:
        added = self._of(lane.LaneAdded)[0]
        data = added["data"]
        return {
            "text": data["prompt"],
            **actor_fields(added),
            "by": data["author"],
            "follows": data["follows"],
            "ticket": data.get("ticket"),
            "part_of": data.get("part_of"),
            **log_position(added),
        }

    @cached_property
    def _shared(self) -> Json:
        landed, planned = self._last(lane.LaneLanded), self._last(lane.ContractWritten)
        keys = {entry["data"]["key"]: {**entry["data"], **log_position(entry)} for entry in self._of(lane.KeyTurned)}
        part = self._assessment["irreversible"]
        confirmed = [e for e in self._of(lane.AnswerDelivered) if part and e["data"]["confirms"] == part["fingerprint"]]
        return {
            "lane": self.lane,
            "prompt": self._prompt,
            "contract": planned and {**planned["data"]["contract"], **log_position(planned)},
            "split_from": self._split_from(),
            "assumptions": [self._assumption(entry) for entry in self._of(lane.AssumptionMade)],
            "specs": self._specs(),
            "checks": [self._check(entry) for entry in self._of(lane.WorkChecked)],
            "keys": [key for key in keys.values() if key["step"] == len(self._of(lane.StepCommitted))],
            "confirmations": [self._answers.at(e["data"]["answer"]["decision"], e["position"]) for e in confirmed],
            "landed": landed and {**{k: landed["data"][k] for k in ("commit", "outside_gate")}, **log_position(landed)},
            "signoffs": [signoff(entry) for entry in self._of(ReleaseSigned)],
        }

    @cached_property
    def _assessment(self) -> Json:
        """What the gate last asked of people."""
        assessed = self._last(lane.DiffAssessed)
        return dict(assessed["data"]["assessment"]) if assessed else {"needs": [], "irreversible": None}

    def _split_from(self) -> list[Json]:
        """The larger tasks that this lane is a part of, the person's own prompt first, each with who agreed to it."""
        if not (number := self._prompt["part_of"]):
            return []
        whole = Story(self._views, self._evidence, number, self._until)
        [split] = whole._of(lane.LaneSplit)
        task = {name: whole._shared[name] for name in ("lane", "prompt", "assumptions")}
        decision = self._answers.at(split["data"]["decision"], split["position"])
        return [*whole._shared["split_from"], {**task, "decision": decision}]

    def _assumption(self, made: Json) -> Json:
        """With its correction, unless that was taken back."""
        name, gone = made["data"]["assumption"], {e["data"]["requirement"] for e in self._of(lane.RequirementWithdrawn)}
        corrections = (e for e in reversed(self._of(lane.AssumptionCorrected)) if e["data"]["assumption"] == name)
        last = next((entry for entry in corrections if entry["data"]["requirement"] not in gone), None)
        return {
            "id": name,
            "text": made["data"]["text"],
            "stage": made["data"]["stage"],
            "correction": last and last["data"]["text"],
            "corrected_by": last and last["actor"]["name"],
            "requirement": last and last["data"]["requirement"],
            "follow_up": last and last["data"]["follow_up"],
            **log_position(made),
        }

    def _step(self, entry: Json) -> Json:
        step = entry["data"]["step"]
        work = {name: step["work"][name] for name in ("commit", "paths", "diff")}
        said = next(
            (e["data"]["summary"] for e in self._of(lane.AgentReported) if e["data"]["run"] == step["run"]), None
        )
        run, by = self._run(step["run"] or None), {"by": step["by"]} if step.get("by") else {}
        return {"number": step["number"], **run, "summary": said, **by, **work, **log_position(entry)}

    def _run(self, run: str | None) -> Json:
        finished: Json = next((e["data"] for e in self._of(RunFinished) if e["stream"] == f"run:{run}"), {})
        return {"run": run, **{name: finished.get(name) for name in ("agent", "model", "transcript")}}

    def _requirements(self, position: int) -> list[Json]:
        """The contract as it stood then."""
        planned = [entry for entry in self._of(lane.ContractWritten) if entry["position"] <= position][-1:]
        texts = [(text, None, entry) for entry in planned for text in entry["data"]["contract"]["requirements"]]
        gone = {e["data"]["requirement"] for e in self._of(lane.RequirementWithdrawn) if e["position"] <= position}
        added = [(e["data"]["text"], f"A{n}", e) for n, e in enumerate(self._of(lane.RequirementAdded), 1)]
        standing = [(text, name, e) for text, name, e in added if name not in gone and e["position"] <= position]
        return [
            {"number": number, "text": text, "by": entry["actor"]["name"], **log_position(entry)}
            | {"id": name, "review": entry["data"].get("review")}
            for number, (text, name, entry) in enumerate([*texts, *standing], 1)
        ]

    def _shaping(self, stepped: Json, declared: Sequence[str]) -> list[Json]:
        step, decisions = stepped["data"]["step"], []
        for name in step["decisions"]:
            if answer := self._answers.at(name, stepped["position"]):
                link = "declared" if name in declared else "step" if name in step["fresh"] else "lane"
                decisions.append({"id": name, "link": link, **answer})
        return sorted(decisions, key=lambda decision: _STRENGTH.index(decision["link"]))

    def _check(self, entry: Json) -> Json:
        check = entry["data"]["check"]
        codes = list(dict.fromkeys(finding["code"] for finding in check["findings"] if finding["code"]))
        return {**check, "codes": codes, **self._run(check["run"]), **log_position(entry)}

    def _approvals(self) -> list[Json]:
        """One `stands` unless the lane went on to change what had been approved."""
        offered = self._last(CommitOffered)
        final = {path: edit for need in self._assessment["needs"] for path, edit in need["edits"].items()}
        final |= offered["data"]["offer"]["edits"] if offered else {}
        approvals = []
        for entry in self._of(lane.EditsApproved):
            approval = entry["data"]["approval"]
            edits = approval["edits"]
            which = (f"review:{approval['review']}", approval["by"])
            given = [e for e in self._not_undone(review.ReviewApproved) if (e["stream"], e["actor"]["name"]) == which]
            source = next((e for e in reversed(given) if e["position"] < entry["position"]), entry)
            approvals.append(
                {
                    "id": approval["review"],
                    **actor_fields(source),
                    "by": approval["by"],
                    **log_position(source),
                    "paths": sorted(edits),
                    "standing_in_for": approval["standing_in_for"],
                    "stands": bool(edits) and all(final.get(path, edit) == edit for path, edit in edits.items()),
                    "shown": source["data"].get("shown"),
                    "card": self._answers.card(source["data"].get("shown")),
                }
            )
        return approvals

    def _question(self, asked: Json) -> Json:
        """An owner's, to the agent."""
        which = (asked["stream"], asked["data"]["number"])
        replies = (
            e["data"]["text"] for e in self._of(review.AgentReplied) if (e["stream"], e["data"]["number"]) == which
        )
        return {
            "text": asked["data"]["text"],
            "reply": next(replies, None),
            **actor_fields(asked),
            **log_position(asked),
        }

    def _specs(self) -> Json | None:
        """The written specs that the settings named when the lane was last reviewed."""
        reviews = [
            entry["position"] for entry in self._of(lane.WorkChecked) if entry["data"]["check"]["by"] == "review"
        ]
        changes = self._views.events(types=[SettingsChanged])
        before = [entry for entry in changes if reviews and entry["position"] < reviews[-1]]
        paths = before[-1]["data"]["settings"].get("specs") if before else None
        return {"paths": paths, **log_position(before[-1])} if paths else None

    def _of(self, kind: type[Event]) -> list[Json]:
        return [entry for entry in self._entries if entry["type"] == kind.type]

    def _not_undone(self, kind: type[Event]) -> list[Json]:
        undone = {(entry["stream"], entry["data"]["number"]) for entry in self._of(review.ReviewUndone)}
        return [entry for entry in self._of(kind) if (entry["stream"], entry["data"]["number"]) not in undone]

    def _last(self, kind: type[Event]) -> Json | None:
        return next(reversed(self._of(kind)), None)


def signoff(entry: Json) -> Json:
    data = entry["data"]
    kept = {name: data[name] for name in ("range", "old", "new", "commits", "meaning", "statement")}
    return {"id": data["signoff"], **kept, **actor_fields(entry), **log_position(entry)}
