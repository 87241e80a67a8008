"""Checks a log's checkpoints: each is by the key of the runner of its time, over the commit before it."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from relay_events.aggregates.base import Event
from relay_events.aggregates.project import LogSigned, RunnerStarted
from relay_events.audit.seal import Seal
from relay_events.audit.verification import Signer, Verification
from relay_events.errors import Refused
from relay_events.log.commit import EMPTY, Commit, Head
from relay_events.log.signing import fingerprint, head_text, is_signed_by
from relay_events.text import decode

_KEY = re.compile(r"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5[A-Za-z0-9+/]{48}|SHA256:[A-Za-z0-9+/]{43}")


def trusted_keys(given: Iterable[str]) -> set[str]:
    """Read fingerprints from each text, which is a public key, a fingerprint or a file that lists some."""
    keys = set()
    for text in given:
        try:
            found = _KEY.findall(text) or _KEY.findall(decode(Path(text).read_bytes()))
        except (OSError, ValueError) as error:
            cause = f"{text[:200]} is no Ed25519 public key or fingerprint, and cannot be read as a file"
            raise Refused("bad_key", f"{cause}: {getattr(error, 'strerror', error)}.") from error
        if not found:
            raise Refused("bad_key", f"{text[:200]} lists no Ed25519 public key or fingerprint.")
        keys |= {each if each.startswith("SHA256:") else fingerprint(each) for each in found}
    return keys


class SignatureCheck:
    """Follows the log a commit at a time. With `trusted` fingerprints, no other key may have signed."""

    def __init__(self, found: Verification, trusted: Collection[str] = ()) -> None:
        self._found, self._trusted = found, trusted
        self._last = self._before_last = EMPTY
        self._runner: RunnerStarted | None = None

    def apply(self, commit: Commit, events: list[Event]) -> None:
        found, before, position = self._found, self._last, self._last.position + 1
        checkpoints = [event for event in events if isinstance(event, LogSigned)]
        for started in (event for event in events if isinstance(event, RunnerStarted)):
            self._runner, who = started, f"The runner that started on {started.host}"
            if started.signer and not checkpoints:
                found.fail("signature_missing", position, f"{who} signed the log then, and its signature is gone.")
            elif found.signers and not started.signer:
                found.note("unsigned_runner", position, f"{who} did not sign.")
        for checkpoint in checkpoints:
            if not self._fits(checkpoint.signer, checkpoint.signature, before):
                continue
            if self._runner and self._runner.signer == checkpoint.signer:
                self._count(checkpoint.signer, self._runner.host, position)
                found.signed_to = commit.head.position if len(events) == 1 else before.position
            else:
                cause = f"{fingerprint(checkpoint.signer)} signed here, and is not the key of the runner of that time."
                found.fail("unknown_key", found.signed_to + 1, cause)
        self._before_last, self._last = before, commit.head

    def check_export(self, seal: Seal | None) -> None:
        """Check a bundle's own signature. Once runners have signed the log, only one of them can vouch for its end."""
        found, last = self._found, self._last
        if seal is None:
            if self._runner and (self._runner.signer or found.signers):
                found.fail("signature_missing", last.position, "The log is signed, but the bundle's signature is gone.")
            return
        ends_signed = found.signed_to == last.position
        head = self._before_last if ends_signed and seal.names(self._before_last) else last
        if not self._fits(seal.signer, seal.signature, head):
            return
        if not seal.names(head):
            found.fail("bad_signature", last.position, "The bundle's file `signed` is not the head that was signed.")
            return
        name = fingerprint(seal.signer)
        if found.signers and not (name in self._trusted or any(each.key == seal.signer for each in found.signers)):
            if ends_signed:
                found.fail("unknown_key", last.position, f"The bundle is signed by {name}, which is no runner's key.")
            else:
                cause = f"Only {name} vouches for the events from here on, and it is no runner's key."
                found.fail("unsigned_end", found.signed_to + 1, f"{cause} Export again where, or while, Relay runs.")
            return
        self._count(seal.signer, None, last.position)
        found.signed_to = last.position

    def finish(self) -> None:
        if self._trusted and self._found.head.position and not self._found.signers:
            self._found.fail("signature_missing", 1, "Nothing on the log is signed, so no key that you trust vouches.")

    def _fits(self, signer: str, signature: str, head: Head) -> bool:
        """Every signature after a rewrite fails too, so only the first is reported."""
        found = self._found
        if is_signed_by(signer, signature, head_text(head.seq, head.hash)):
            return True
        if not any(problem.code == "bad_signature" for problem in found.problems):
            first = min(found.signed_to + 1, max(head.position, 1))
            where = f"between positions {first} and" if first < head.position else "at position"
            cause = f"The log was rewritten {where} {head.position}, or its signature there was."
            found.fail("bad_signature", first, cause)
        return False

    def _count(self, key: str, host: str | None, position: int) -> None:
        found = self._found
        if (signer := next((each for each in found.signers if each.key == key), None)) is None:
            found.signers.append(signer := Signer(key, fingerprint(key), host, position))
            if self._trusted and signer.fingerprint not in self._trusted:
                found.fail("untrusted_key", position, f"The key {signer.fingerprint} signed, and is not one you trust.")
        signer.signatures += 1
