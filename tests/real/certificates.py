"""Makes throwaway certificates for 127.0.0.1."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID


class KeyPair(NamedTuple):
    cert: Path
    key: Path


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])


def write_key(path: Path) -> ec.EllipticCurvePrivateKey:
    key = ec.generate_private_key(ec.SECP256R1())
    pem = serialization.Encoding.PEM
    path.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )
    return key


class Authority:
    """A certificate authority whose own certificate is the file `cert`."""

    def __init__(self, folder: Path, name: str = "ca") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._name = name
        self._key = write_key(folder / f"{name}.key")
        # Python 3.13 and later refuse an authority that does not state its key usage.
        unused = ("content_commitment", "key_encipherment", "data_encipherment", "key_agreement")
        usage = x509.KeyUsage(
            digital_signature=True,
            key_cert_sign=True,
            crl_sign=True,
            **dict.fromkeys((*unused, "encipher_only", "decipher_only"), False),
        )
        self.cert = self._sign(name, self._key, x509.BasicConstraints(ca=True, path_length=None), usage)

    def issue(self, name: str) -> KeyPair:
        """A pair for a server or a client, valid for `name` and loopback. Issuing it again renews it."""
        key = self._folder / f"{name}.key"
        names = [x509.DNSName(name), *(x509.IPAddress(ip_address(ip)) for ip in ("127.0.0.1", "::1"))]
        return KeyPair(self._sign(name, write_key(key), x509.SubjectAlternativeName(names)), key)

    def client_context(self, identity: KeyPair | None = None) -> ssl.SSLContext:
        """Trusts this authority alone, and presents `identity` if there is one."""
        context = ssl.create_default_context(cafile=self.cert)
        if identity:
            context.load_cert_chain(*identity)
        return context

    def _sign(self, name: str, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType) -> Path:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer_name=_subject(self._name),
            subject_name=_subject(name),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=(now - timedelta(hours=1)).replace(tzinfo=None),
            not_valid_after=(now + timedelta(days=1)).replace(tzinfo=None),
        )
        identifiers = (
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        )
        for extension in (*extensions, *identifiers):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        path = self._folder / f"{name}.crt"
        path.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))
        return path
