"""Makes a private authority once, and from it a certificate for the server's name."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from relay_events.log.disk import replace_file, write_once

AUTHORITY_DAYS, SERVER_DAYS = 7300, 825
_AUTHORITY = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Relay's team authority")])
_SERVER = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Relay's log")])
_PEM = serialization.Encoding.PEM


def issue(folder: Path, host: str) -> str:
    """Write server.pem anew, with its key in it, and return the authority's certificate."""
    own = ec.generate_private_key(ec.SECP256R1())
    signs_only = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    first = _certificate(_AUTHORITY, own, own, AUTHORITY_DAYS, x509.BasicConstraints(True, 0), signs_only)
    # One file, so that an interruption cannot part a key from its certificate.
    write_once(folder / "authority.pem", first)
    kept = (folder / "authority.pem").read_bytes()
    signer = serialization.load_pem_private_key(kept, None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    names = x509.SubjectAlternativeName([_name(host)])
    use = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
    key = ec.generate_private_key(ec.SECP256R1())
    replace_file(folder / "server.pem", _certificate(_SERVER, key, signer, SERVER_DAYS, names, use))
    replace_file(folder / "ca.pem", public := x509.load_pem_x509_certificate(kept).public_bytes(_PEM))
    return public.decode()


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _certificate(
    subject: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    signer: ec.EllipticCurvePrivateKey,
    days: int,
    *extensions: x509.ExtensionType,
) -> bytes:
    """The certificate, and after it its key. It starts a day early, for machines whose clocks are behind."""
    start = datetime.now(UTC) - timedelta(days=1)
    builder = x509.CertificateBuilder(
        _AUTHORITY, subject, key.public_key(), x509.random_serial_number(), start, start + timedelta(days=days)
    )
    ids = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    )
    for extension in (*extensions, *ids):
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
    private = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(signer, hashes.SHA256()).public_bytes(_PEM) + private
