"""The audit bundle: a folder that holds a whole log, and checks without Relay. docs/audit.md has its format."""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from relay_events.audit.anchors import GitHistory
from relay_events.audit.chain import End
from relay_events.audit.seal import Seal
from relay_events.audit.signatures import SignatureCheck
from relay_events.audit.verification import Progress, Verification, no_progress
from relay_events.audit.verify import BROKEN, verify
from relay_events.errors import Refused
from relay_events.log.commit import MAX_BYTES, parse


@dataclass(frozen=True)
class Bundle:
    folder: Path

    def __post_init__(self) -> None:
        if not (self.folder / "log.jsonl").is_file():
            cause = f"{self.folder} is not an audit bundle: it has no log.jsonl."
            raise Refused("no_bundle", f"{cause} Give a folder that `relay audit export` wrote.")

    def commits(self) -> Iterator[bytes]:
        with (self.folder / "log.jsonl").open("rb") as log:
            while line := log.readline(MAX_BYTES + 1):
                yield line.removesuffix(b"\n")

    def evidence(self, hash: str) -> Path:
        return self.folder / "evidence" / hash

    def inspect(self, hash: str) -> str:
        if not self.evidence(hash).is_file():
            return "missing"
        with self.evidence(hash).open("rb") as file:
            return "ok" if hashlib.file_digest(file, "sha256").hexdigest() == hash else "altered"

    def verify(
        self, base: GitHistory | None = None, progress: Progress = no_progress, trusted: Collection[str] = ()
    ) -> Verification:
        end, found = self._end(), Verification()
        signatures = SignatureCheck(found, trusted)
        base = base and replace(base, exported_at=self._word("base", "[0-9a-f]{40,64}"))
        verify(self.commits(), end, self.inspect, found, signatures, base, progress)
        if end is None:
            message = "The file `head` is missing or malformed, so the end is unproven."
            found.fail("bad_head", found.head.position, message)
        elif found.head.seq > end[0]:
            added = parse(next(islice(self.commits(), end[0], None))).events[0]["position"]
            found.fail("bad_head", added, f"Commits were added after the head, {end[0]}.")
        elif not any(problem.code in (*BROKEN, "cut_short") for problem in found.problems):
            signatures.check_export(Seal.read(self.folder))
        signatures.finish()
        return found

    def _end(self) -> End | None:
        seq, _, hash = (self._word("head", "[0-9]{1,18}:[0-9a-f]{64}") or "").partition(":")
        return (int(seq), hash) if hash else None

    def _word(self, name: str, pattern: str) -> str | None:
        file = self.folder / name
        text = file.read_text("ascii", "replace").strip() if file.is_file() else ""
        return text if re.fullmatch(pattern, text) else None
