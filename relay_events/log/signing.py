"""Signs a log's head with an Ed25519 key, in the format of `ssh-keygen -Y sign`, and checks such signatures."""

import base64
import hashlib
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as ssh
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from relay_events.errors import RelayError
from relay_events.log.disk import disk_errors, write_once

NAMESPACE = "relay"
_ALGORITHM = "ssh-ed25519"


def head_text(seq: int, hash: str) -> bytes:
    """What is signed. Through the chain, a commit's hash covers every commit before it."""
    return f"{seq}:{hash}\n".encode()


@dataclass(frozen=True)
class SigningKey:
    """This machine's key, which is made when it is first needed. Its file is an ordinary OpenSSH key."""

    path: Path

    @cached_property
    def public(self) -> str:
        return self._private.public_key().public_bytes(ssh.Encoding.OpenSSH, ssh.PublicFormat.OpenSSH).decode()

    def sign(self, message: bytes) -> str:
        return _armoured(self.public, self._private.sign(_to_sign(message)))

    @cached_property
    def _private(self) -> Ed25519PrivateKey:
        with disk_errors(self.path):
            if not self.path.exists():
                new = Ed25519PrivateKey.generate()
                write_once(
                    self.path, new.private_bytes(ssh.Encoding.PEM, ssh.PrivateFormat.OpenSSH, ssh.NoEncryption())
                )
            stored = self.path.read_bytes()
        try:
            if isinstance(key := ssh.load_ssh_private_key(stored, None), Ed25519PrivateKey):
                return key
        except (ValueError, TypeError, UnsupportedAlgorithm):
            pass
        cause = f"{self.path} is not an Ed25519 key without a passphrase."
        raise RelayError("bad_key", f"{cause} Put the key back, or delete the file and Relay makes a new one.")


def is_signed_by(signer: str, signature: str, message: bytes) -> bool:
    """Whether this is exactly the signature that the key `signer` makes of the message."""
    try:
        key, raw = ssh.load_ssh_public_key(signer.encode()), base64.b64decode("".join(signature.split()[3:-3]))[-64:]
        if not isinstance(key, Ed25519PublicKey) or _armoured(signer, raw).split() != signature.split():
            return False
        key.verify(raw, _to_sign(message))
    except (ValueError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True


def fingerprint(signer: str) -> str:
    """The key as `ssh-keygen -l` names it."""
    return "SHA256:" + base64.b64encode(hashlib.sha256(_blob(signer)).digest()).decode().rstrip("=")


def _to_sign(message: bytes) -> bytes:
    return b"SSHSIG" + _strings(NAMESPACE.encode(), b"", b"sha512", hashlib.sha512(message).digest())


def _armoured(signer: str, raw: bytes) -> str:
    fields = _strings(_blob(signer), NAMESPACE.encode(), b"", b"sha512", _strings(_ALGORITHM.encode(), raw))
    lines = textwrap.wrap(base64.b64encode(b"SSHSIG\0\0\0\1" + fields).decode(), 70)
    return "\n".join(["-----BEGIN SSH SIGNATURE-----", *lines, "-----END SSH SIGNATURE-----", ""])


def _blob(signer: str) -> bytes:
    return base64.b64decode(signer.partition(" ")[2])


def _strings(*values: bytes) -> bytes:
    return b"".join(len(value).to_bytes(4) + value for value in values)
