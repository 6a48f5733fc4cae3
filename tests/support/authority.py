"""A certificate authority of a test's own."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
)

KEY_PASSWORD = "key-password"


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _alternative(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


class Authority:
    """Writes its own certificate as NAME.pem in `folder`, and what it issues beside that."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.subject = folder, _name(name)
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.start, self.end = datetime.now(UTC) - timedelta(days=1), datetime.now(UTC) + timedelta(days=1)
        self._sign(name, name, self.key, x509.BasicConstraints(ca=True, path_length=None))

    def _sign(
        self, file: str, common_name: str, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType
    ) -> x509.Certificate:
        builder = x509.CertificateBuilder(
            self.subject, _name(common_name), key.public_key(), x509.random_serial_number(), self.start, self.end
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        certificate = builder.sign(self.key, hashes.SHA384())
        (self.folder / f"{file}.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
        return certificate

    def issue(self, file: str, common_name: str, *hosts: str) -> x509.Certificate:
        """Writes FILE.pem, and its key as FILE.key, FILE.der and FILE.encrypted."""
        key = ec.generate_private_key(ec.SECP256R1())
        for suffix, encoding, encryption in [
            ("key", Encoding.PEM, NoEncryption()),
            ("der", Encoding.DER, NoEncryption()),
            ("encrypted", Encoding.PEM, BestAvailableEncryption(KEY_PASSWORD.encode())),
        ]:
            path = self.folder / f"{file}.{suffix}"
            path.write_bytes(key.private_bytes(encoding, PrivateFormat.PKCS8, encryption))
            path.chmod(0o600)
        names = [x509.SubjectAlternativeName(map(_alternative, hosts))] if hosts else []
        return self._sign(file, common_name, key, *names)

    def revoke(self, file: str, *certificates: x509.Certificate) -> None:
        """Writes a revocation list as FILE.crl."""
        builder = x509.CertificateRevocationListBuilder(self.subject, self.start, self.end)
        for certificate in certificates:
            entry = x509.RevokedCertificateBuilder(certificate.serial_number, self.start).build()
            builder = builder.add_revoked_certificate(entry)
        (self.folder / f"{file}.crl").write_bytes(builder.sign(self.key, hashes.SHA256()).public_bytes(Encoding.PEM))
