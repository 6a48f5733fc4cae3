"""Self-signed certificates for the loopback address."""

import ssl
import subprocess
from pathlib import Path

from support.programs import find_program
from support.system import HOST, WAIT_TIMEOUT


def make_certificate(folder: Path, name: str) -> ssl.SSLContext:
    """Writes NAME.pem and NAME.key, and gives a client's context that trusts them."""
    subject = ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{HOST}"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = [find_program("openssl"), "req", "-x509", *key, *subject, "-out", f"{name}.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=WAIT_TIMEOUT)
    return ssl.create_default_context(cafile=folder / f"{name}.pem")
