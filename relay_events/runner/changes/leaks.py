"""Keeps secrets out of a lane's steps, off the remote and off the base."""

from collections.abc import Sequence
from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import Finding
from relay_events.diff import FileChange
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.runner.changes.encrypted import clear_findings
from relay_events.runner.services import Bases
from relay_events.secrets.commits import Leak, Scanner
from relay_events.secrets.masking import MASK, Masker

MOST_FINDINGS = 50
_MEND = "Read it from the environment or an ignored file. A test can make its own key, or use an obvious placeholder."


@dataclass
class LeakGuard:
    """Scans commits for secrets."""

    repo: Repo
    masker: Masker
    bases: Bases

    def without_secrets(self, lane: Lane, base: str, commit: str) -> str | None:
        """Remake a step's commit with a mark in place of each secret. None if it holds no secret."""
        repo = self.repo
        if (tree := self._scanner(lane, base).without_secrets(commit)) is None:
            return None
        parents, _, message = repo.git("log", "-1", "--no-show-signature", "--format=%P%n%B", commit).partition("\n")
        return repo.commit(tree, parents.split(), message)

    def findings(self, lane: Lane, base: str, changes: Sequence[FileChange]) -> tuple[Finding, ...]:
        """List the leaks that the builder must mend. A person can let a mark pass, but never a secret."""
        leaks = self._scanner(lane, base).leaks(list(changes))
        secrets = [_finding(leak) for leak in leaks if not leak.removed]
        marks = [*(_finding(leak) for leak in leaks if leak.removed), *_masks(lane, changes)]
        standing = [mark for mark in marks if not any(waiver.covers(mark) for waiver in lane.proof.waivers)]
        return (*secrets, *standing)[:MOST_FINDINGS]

    def gate_check(self, lane: Lane, parent: str, tree: str) -> Check | None:
        """Return a failed check if what would land holds a secret, such as one learnt since Test."""
        changes = self.repo.changes(parent, tree)
        if findings := clear_findings(self.repo, tree, changes) or self.findings(lane, parent, changes):
            return Check(stage="land", by="relay", result="failed", summary=findings[0].message, findings=findings)
        return None

    def check_push(self, lane: Lane, commit: str, *on_remote: str | None) -> None:
        """Raises if the push would publish a secret, in any commit or message that the remote does not have yet."""
        known = [each for each in on_remote if each and self.repo.resolve(each)]
        if found := self._scanner(lane, self.bases.current.tip()).first_leak(commit, *known):
            cause = f"Commit {found[0][:12]} holds a secret ({found[1].kind}, in {found[1].path}), so it is not pushed."
            raise GitError("holds_secret", f"{cause} Cancel the lane and add it again.")

    def _scanner(self, lane: Lane, base: str) -> Scanner:
        return Scanner(self.repo, self.masker, base, repr((lane.prompt, lane.added_texts, lane.inputs.answers)))


def _finding(leak: Leak) -> Finding:
    where = leak.path if leak.line else f"The name of {leak.path}"
    if leak.removed:
        message = f"{where} held a secret ({leak.kind}), so Relay put a mark in its place. Replace the mark. {_MEND}"
    else:
        message = f"{where} holds a secret ({leak.kind}), which cannot land. {_MEND}"
    return Finding(code="FAIL_SECRET", message=message, path=leak.path, line=leak.line)


def _masks(lane: Lane, changes: Sequence[FileChange]) -> list[Finding]:
    """Find masks that the builder copied from a person's words, taking them for the secret's value."""
    if MASK not in repr((lane.prompt, lane.added_texts, lane.inputs.answers, lane.contract)):
        return []
    mask = MASK.encode()
    paths = [each.path for each in changes if (each.after or b"").count(mask) > (each.before or b"").count(mask)]
    cause = f"has {MASK}, which in your brief stands for a secret that Relay withholds. It is not the value."
    return [Finding(code="FAIL_SECRET", message=f"{path} {cause} {_MEND}", path=path) for path in paths]
