"""Works out afresh, on the diff that will land, what cannot be undone and whose review is needed."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Assessment, Fact, Irreversible
from relay_events.aggregates.terms import Finding
from relay_events.checks.irreversible.findings import Loss
from relay_events.git.repo import Repo
from relay_events.log.commit import storable
from relay_events.log.mapper import as_stored
from relay_events.policy import routing
from relay_events.runner.changes.losses import find_losses
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, CurrentSettings, EvidenceKeeper
from relay_events.runner.testing.benches import Benches
from relay_events.runner.worktrees.shell import SetupFailed
from relay_events.sandbox.container.devcontainer import image_files
from relay_events.secrets.masking import Masker

MOST_LOSSES = 100
MOST_READERS = 8


@dataclass
class Assessor:
    """Assesses a lane's diff for the gate."""

    repo: Repo
    masker: Masker
    settings: CurrentSettings
    evidence: EvidenceKeeper
    bases: Bases
    benches: Benches

    def assess(self, job: Job, lane: Lane, *, base: str, parent: str, tree: str) -> Assessment:
        """Assess the commit that will have this `parent` and `tree`. Owners come from `base`, the base's tip."""
        repo, settings = self.repo, self.settings()
        digests = repo.edit_digests(parent, tree)
        # As keys, two names that are not UTF-8 would be stored as one.
        on_disk = {storable(path): path for path in digests}
        edits = {name: digests[path] for name, path in on_disk.items()}
        builds = settings.sandbox == "container" and not settings.container.image
        built_from = image_files(repo, parent) | image_files(repo, tree) if builds else ()
        dockerfiles = tuple(name for name, path in on_disk.items() if path in built_from)
        needs = routing.reviews_needed(edits, lane.authors, self.bases.codeowners(base), settings, dockerfiles)
        if settings.land.via == "pull-request":
            needs = []  # The forge's reviews take their place.
        diffs = (
            self.evidence.keep_diff(repo.patch(parent, tree, [on_disk[name] for name in need.edits])) for need in needs
        )
        since = self._since_request(lane) if needs else None
        found = Assessment(
            step=len(lane.build.steps),
            paths=tuple(edits),
            irreversible=self._irreversible(job, lane, edits, base, parent, tree),
            needs=tuple(
                need.model_copy(update={"diff": diff, "since": since}) for need, diff in zip(needs, diffs, strict=True)
            ),
            unreachable=routing.unreachable_in(needs, lane.authors, settings.directory),
            dockerfiles=dockerfiles,
        )
        # The log masks secrets and spells out odd file names. Approvals would otherwise never seem to cover the diff.
        return as_stored(found, self.masker)

    def _since_request(self, lane: Lane) -> str | None:
        """Keep the diff of the lane's files since an owner last asked for changes, even if it is empty."""
        if not (lane.requests and lane.requests[-1].step):
            return None
        then, now = lane.build.steps[lane.requests[-1].step - 1].work, lane.build.steps[-1].work
        if not self.repo.has_all([then.commit, now.commit]):
            return None
        changed = self.repo.changed_paths(then.commit, now.commit)
        paths = [path for path in changed if storable(path) in (*then.paths, *now.paths)]
        return self.evidence.keep_diff(self.repo.patch(then.commit, now.commit, paths) if paths else "")

    def _irreversible(
        self,
        job: Job,
        lane: Lane,
        edits: Mapping[str, str],
        base: str,
        parent: str,
        tree: str,
    ) -> Irreversible | None:
        found = find_losses(self.repo, parent, self.repo.changes(parent, tree), self.settings().checks.irreversible)
        if not (found.losses or lane.proof.declared):
            return None
        # Relay cannot tell which lines an agent's declaration is about, so any change to the diff voids it.
        part = [found.fingerprint, lane.proof.declared, sorted(edits.items()) if lane.proof.declared else None]
        fingerprint = hashlib.sha256(json.dumps(part).encode()).hexdigest()
        known = lane.proof.assessment.irreversible if lane.proof.assessment else None
        if known and known.fingerprint == fingerprint:
            return known
        losses = [Finding(code="IRREVERSIBLE", message=x.message, path=x.path, line=x.line) for x in found.losses]
        losses += [Finding(code="IRREVERSIBLE", message=text) for text in lane.proof.declared]
        subject = next((loss.subject for loss in found.losses if re.fullmatch(r"\w{3,40}", loss.subject or "")), None)
        facts: tuple[Fact, ...] = ()
        if fingerprint not in lane.proof.confirmed.values():
            facts = (self._readers(found.losses, tree), *self._project_facts(job, lane, found.losses, base))
        return Irreversible(
            fingerprint=fingerprint, word=subject or "confirm", losses=tuple(losses[:MOST_LOSSES]), facts=facts
        )

    def _readers(self, losses: Sequence[Loss], tree: str) -> Fact:
        """Find code that still names what is lost. Migrations beside the one that drops it are only its history."""
        label = "Who still reads it"
        subjects = list(dict.fromkeys(loss.subject for loss in losses if loss.subject))[:20]
        if not subjects:
            return Fact(label=label, text=None)
        history = tuple(loss.path.rpartition("/")[0] + "/" if "/" in loss.path else loss.path for loss in losses)
        hits = [hit for subject in subjects for hit in self.repo.grep(tree, subject) if not hit[0].startswith(history)]
        places = list(dict.fromkeys(f"{path}:{line}" for path, line, _ in hits))
        more = f" and {len(places) - MOST_READERS} more" if len(places) > MOST_READERS else ""
        nobody = f"No file in this repository names {', '.join(subjects)} once the change lands."
        return Fact(label=label, text=", ".join(places[:MOST_READERS]) + more if places else nobody)

    def _project_facts(self, job: Job, lane: Lane, losses: Sequence[Loss], base: str) -> list[Fact]:
        """Read the facts command's `label: text` lines. It runs on the base, so a lane cannot rewrite it."""
        facts = {label: Fact(label=label, text=None) for label in ("Rows", "Backup")}
        if (line := self.settings().checks.facts) is None:
            return list(facts.values())
        tables = dict.fromkeys(name for loss in losses if (name := loss.table or loss.subject))
        try:
            with self.benches.at(job, base, lane.number) as run:
                ran = run(line, online=True, env={"RELAY_TABLES": " ".join(tables)})
        except SetupFailed as failure:
            ran = failure.ran
        if not ran.passed:
            failed = Fact(label=f"The facts command {ran.ending}", text=None, evidence=ran.record.output)
            return [*facts.values(), failed]
        for printed in [printed for printed in ran.suite.output.splitlines() if printed.strip()][:20]:
            label, colon, text = printed.partition(":")
            label, text = (label.strip().capitalize()[:80], text) if colon and text.strip() else ("Facts", printed)
            earlier = facts[label].text if label in facts else None
            text = "; ".join(filter(None, (earlier, text.strip()[:300])))
            facts[label] = Fact(label=label, text=text, evidence=ran.record.output)
        return list(facts.values())
