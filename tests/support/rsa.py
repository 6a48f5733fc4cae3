"""RS256 with only the `openssl` command, for the runners of tests/compat. Other tests have support/issuer.py."""

import hashlib
import re
from dataclasses import dataclass
from typing import ClassVar, Self

from support.toolchains import output_of

SHA256_DIGEST_INFO = bytes.fromhex("3031300d060960864801650304020105000420")


@dataclass(frozen=True)
class RsaKey:
    """A throw-away key."""

    SIZE: ClassVar[int] = 256  # bytes
    EXPONENT: ClassVar[int] = 65537

    pem: str
    modulus: int
    private_exponent: int

    @classmethod
    def generate(cls) -> Self:
        pem = output_of("openssl", "genpkey", "-algorithm", "RSA", "-pkeyopt", f"rsa_keygen_bits:{cls.SIZE * 8}")
        listing = output_of("openssl", "rsa", "-noout", "-text", input=pem)
        numbers = dict(re.findall(r"^(\w+):\n((?: +[0-9a-f:]+\n)+)", listing, re.MULTILINE))
        modulus, private_exponent = (
            int(re.sub(r"\W", "", numbers[name]), 16) for name in ("modulus", "privateExponent")
        )
        return cls(pem, modulus, private_exponent)

    def _padded_digest(self, message: bytes) -> int:
        digest = SHA256_DIGEST_INFO + hashlib.sha256(message).digest()
        return int.from_bytes(b"\0\1" + b"\xff" * (self.SIZE - len(digest) - 3) + b"\0" + digest)

    def sign(self, message: bytes) -> bytes:
        return pow(self._padded_digest(message), self.private_exponent, self.modulus).to_bytes(self.SIZE)

    def has_signed(self, message: bytes, signature: bytes) -> bool:
        return pow(int.from_bytes(signature), self.EXPONENT, self.modulus) == self._padded_digest(message)
