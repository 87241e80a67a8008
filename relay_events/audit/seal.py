"""A bundle's signature, as three files that `ssh-keygen -Y verify` takes."""

from pathlib import Path
from typing import NamedTuple, Self

from relay_events.aggregates.project import LogSigned
from relay_events.log.commit import Head, parse
from relay_events.log.journal import Journal
from relay_events.log.signing import NAMESPACE, SigningKey, head_text

_FILES = ("signed", "signed.sig", "signer")


class Seal(NamedTuple):
    signed: str
    signature: str
    signer: str

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if any of the files is missing."""
        if not all((folder / name).is_file() for name in _FILES):
            return None
        signed, signature, signer = ((folder / name).read_text("ascii", "replace") for name in _FILES)
        return cls(signed, signature, signer.strip().removeprefix(f"{NAMESPACE} "))

    def names(self, head: Head) -> bool:
        return self.signed.strip() == head_text(head.seq, head.hash).decode().strip()

    def write(self, folder: Path) -> None:
        for name, text in zip(_FILES, (self.signed, self.signature, f"{NAMESPACE} {self.signer}\n"), strict=True):
            (folder / name).write_text(text, "ascii", "replace")


def seal_for(journal: Journal, head: Head, key: SigningKey, runners: list[str]) -> Seal:
    """Sign the head. A machine that has not run the project passes on a runner's signature, if it has one."""
    signed = head_text(head.seq, head.hash)
    if runners and key.public not in runners:
        last, imported = parse(next(journal.commits(head.seq - 1))), Seal.read(journal.folder)
        if [each["type"] for each in last.events] == [LogSigned.type]:
            checkpoint = LogSigned.model_validate(last.events[0]["data"])
            return Seal(head_text(last.seq - 1, last.prev).decode(), checkpoint.signature, checkpoint.signer)
        if imported and imported.names(head):
            return imported
    journal.check_signed_head()
    return Seal(signed.decode(), key.sign(signed), key.public)
