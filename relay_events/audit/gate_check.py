"""Puts every landing through the gate again, from the log alone."""

from relay_events.aggregates.base import Envelope
from relay_events.aggregates.landing import LandingIntended
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.lane.pull_request import CommitOffered, MergeIntended, PullRequestMerged
from relay_events.aggregates.project import SettingsChanged
from relay_events.audit.consent_check import ConsentCheck
from relay_events.audit.scratch_index import ScratchIndex
from relay_events.audit.verification import Verification
from relay_events.policy import gate
from relay_events.policy.forge_verdicts import has_second_person


class GateCheck:
    """Folds lanes from the log, and asks the gate at each offer and each intent to land.

    Only unfinished lanes are held, and cancelled ones whose pull request may yet be merged.
    """

    def __init__(self, index: ScratchIndex, found: Verification) -> None:
        self._index, self._found = index, found
        self._lanes: dict[int, Lane] = {}
        self._boarded: dict[int, str] = {}
        self._merged: set[int] = set()
        self._consent = ConsentCheck(index, found)
        self._settings = gate.GateSettings()

    def apply(self, position: int, envelope: Envelope) -> None:
        event = envelope.data
        noun, _, key = envelope.originator_id.partition(":")
        self._consent.apply(position, envelope, strict=self._settings.strict)
        if isinstance(event, SettingsChanged):
            self._settings = gate.GateSettings.logged(event.settings)
        elif isinstance(event, LandingIntended):
            self._intended(position, event)
        elif isinstance(event, e.LaneAdded):
            self._lanes[event.lane] = Lane.begin(envelope).apply(envelope)
        elif noun == "lane" and (lane := self._lanes.pop(int(key), None)):
            self._judge(position, envelope, lane)
            if (lane := lane.apply(envelope)).live or (lane.pull_request and lane.ending == "cancelled"):
                self._lanes[lane.number] = lane
        elif isinstance(event, e.LaneLanded):
            self._object(position, int(key), ["it had ended, or never began"])

    def _judge(self, position: int, envelope: Envelope, lane: Lane) -> None:
        match envelope.data:
            case e.BranchUpdated(base=base):
                self._index.first_base = self._index.first_base or base
            case CommitOffered(offer=offer):
                self._index.add_gated(lane.number)
                self._gate(position, lane, offer.step, offer.tree)
            case MergeIntended() if gate.lacks_forge_approval(lane, lane.proof.approvals, self._settings):
                self._object(position, lane.number, ["it changes settings, CODEOWNERS or CI, and lacks an approval"])
            case MergeIntended(approved_by=tuple(standing)) if self._settings.strict:
                approvals = (each for each in lane.proof.approvals if each.by in standing)
                if not has_second_person(lane, approvals, self._settings.directory):
                    self._object(
                        position, lane.number, ["the settings were strict, and only its author approved it, or nobody"]
                    )
            case PullRequestMerged(head=head) if (request := gate.on_offer(lane)) and request.offer.commit == head:
                self._merged.add(lane.number)
            case e.LandingAborted():
                self._boarded.pop(lane.number, None)
            case e.LaneLanded(commit=str(commit), outside_gate=outside):
                self._landed(position, lane, commit, outside)

    def _intended(self, position: int, intent: LandingIntended) -> None:
        for car in intent.cars:
            self._index.add_gated(car.lane)
            self._boarded[car.lane] = car.commit
            if (lane := self._lanes.get(car.lane)) is None:
                self._object(position, car.lane, ["it had ended, or never began"])
            else:
                self._gate(position, lane, car.step, intent.tree)

    def _gate(self, position: int, lane: Lane, step: int, tree: str) -> None:
        self._object(position, lane.number, gate.landing_objections(lane, step, tree, self._settings))

    def _landed(self, position: int, lane: Lane, commit: str, outside: bool) -> None:
        self._found.landings += 1
        self._index.add_gated(lane.number)
        self._index.add_landed(commit, lane.number)
        intended, merged = self._boarded.pop(lane.number, None), lane.number in self._merged
        self._merged.discard(lane.number)
        if outside:
            message = f"Lane {lane.number} landed outside the gate: what was merged is not what Relay had passed."
            self._found.note("outside_gate", position, message)
        elif intended != commit and not merged:
            self._object(position, lane.number, ["no recorded intent names the commit that landed"])

    def _object(self, position: int, lane: int, objections: list[str]) -> None:
        if objections:
            self._found.fail("policy", position, f"Lane {lane} should not have landed: {'; '.join(objections)}.")
