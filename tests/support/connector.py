"""A stand-in for a Cloud SQL or AlloyDB instance, in front of a real database: the admin API, and the instance's end of
a connector. Google's own connectors accept it, as test_connectors_beside_upstream.py shows."""

import base64
import datetime
import ipaddress
import os
import select
import socket
import ssl
import struct
import threading
from contextlib import suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from support.discovery import check_request
from support.standin import Request, StandIn
from support.system import HOST

PROJECT, REGION, CLUSTER, INSTANCE = "acme-dw", "europe-west1", "main", "crm"
ACCOUNT = "agent@acme-dw.iam.gserviceaccount.com"
SQL_ADMIN = f"/sql/v1beta4/projects/{PROJECT}/instances/{INSTANCE}"
SETTINGS, EPHEMERAL_CERTIFICATE = f"{SQL_ADMIN}/connectSettings", f"{SQL_ADMIN}:generateEphemeralCert"
ALLOYDB = f"/v1alpha/projects/{PROJECT}/locations/{REGION}/clusters/{CLUSTER}"
CONNECTION_INFO = f"{ALLOYDB}/instances/{INSTANCE}/connectionInfo"
CLIENT_CERTIFICATE = f"{ALLOYDB}:generateClientCertificate"
METADATA = "/computeMetadata/v1"
IP_TYPES = ("public", "private", "psc")


class Authority:
    def __init__(self, folder: Path) -> None:
        self.folder, self.key = folder, ec.generate_private_key(ec.SECP256R1())
        self.name = f"authority {os.urandom(4).hex()}"
        self.pem = self.sign(self.name, self.key.public_key(), x509.BasicConstraints(True, None))

    def sign(self, subject: str, key: Any, extension: Any, seconds: float = 3600) -> str:
        now = datetime.datetime.now(datetime.UTC)
        builder = x509.CertificateBuilder(
            x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, self.name)]),
            x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, subject)]),
            key,
            x509.random_serial_number(),
            now - datetime.timedelta(minutes=1),
            now + datetime.timedelta(seconds=seconds),
        )
        certificate = builder.add_extension(extension, critical=False).sign(self.key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM).decode()

    def server_context(self, common_name: str, names: list[str]) -> ssl.SSLContext:
        key = ec.generate_private_key(ec.SECP256R1())
        entries = [x509.IPAddress(ipaddress.ip_address(n)) if n[0].isdigit() else x509.DNSName(n) for n in names]
        secret = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        path = self.folder / f"{os.urandom(8).hex()}.pem"
        path.write_text(
            self.sign(common_name, key.public_key(), x509.SubjectAlternativeName(entries)) + secret.decode()
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        return context


class CloudInstance(StandIn):
    """`accepted` has a record for each connection that came with a certificate, and `refused` one for each other."""

    def __init__(self, type: str, database: Any, folder: Path) -> None:
        super().__init__()
        self.type, self.database, self.folder = type, database, folder
        self.is_alloydb = type == "alloydb-postgres"
        self.certificate_seconds: float = 3600
        self.token_seconds = 3600
        self.exchange_reply = b"\x08\x01"
        self.more_settings: dict[str, Any] = {}
        self.accepted: list[dict[str, Any]] = []
        self.refused: list[str] = []
        self.tokens_in_certificates: list[str | None] = []

        # Clients fix the port, so each instance has addresses of its own.
        network = "127." + ".".join(str(1 + byte % 250) for byte in os.urandom(2))
        self.addresses = {name: f"{network}.{number}" for number, name in enumerate(IP_TYPES, 1)}
        self.doors = [_Door(self, address) for address in self.addresses.values()]
        self.renew_authority()

        self.routes = {
            SETTINGS: self._settings,
            EPHEMERAL_CERTIFICATE: self._ephemeral_certificate,
            CONNECTION_INFO: self._connection_info,
            CLIENT_CERTIFICATE: self._client_certificate,
            "/tokeninfo": {"email": ACCOUNT},
            f"{METADATA}/instance/service-accounts/default/token": self._token,
            f"{METADATA}/project/project-id": PROJECT.encode(),
        }
        services = ("SQLADMIN", "ALLOYDB", "OAUTH2")
        self.env = {f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service}": self.url for service in services}
        self.env |= {"GCE_METADATA_HOST": self.host, "https_proxy": self.url}

    def renew_authority(self) -> None:
        self.authority = Authority(self.folder)
        self.present(f"{PROJECT}:{INSTANCE}", list(self.addresses.values()) if self.is_alloydb else ["unused.test"])

    def present(self, common_name: str, names: list[str], signer: Authority | None = None) -> None:
        """Gives the instance a certificate."""
        context = (signer or self.authority).server_context(common_name, names)
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=self.authority.pem)
        self.tls = context

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        place = {"project": PROJECT, "region": REGION, "instance": INSTANCE}
        place |= {"cluster": CLUSTER} if self.is_alloydb else {}
        login = {key: value for key, value in self.database.login.items() if key not in ("host", "port")}
        return {"kind": "source", "name": name, "type": self.type} | place | login | fields

    def certificates_asked_for(self) -> int:
        return len(self.asked(CLIENT_CERTIFICATE if self.is_alloydb else EPHEMERAL_CERTIFICATE))

    def _token(self, request: Request) -> Any:
        scope = request.query.get("scopes", "default").split(",")[0].rpartition("/")[2]
        return {"access_token": f"token-for-{scope}", "expires_in": self.token_seconds, "token_type": "Bearer"}

    def _settings(self, _: Request) -> Any:
        kinds = {"PRIMARY": "public", "PRIVATE": "private"}
        psc = {"name": self.addresses["psc"], "connectionType": "PRIVATE_SERVICE_CONNECT", "dnsScope": "INSTANCE"}
        return {
            "backendType": "SECOND_GEN",
            "databaseVersion": "POSTGRES_15" if "postgres" in self.type else "MYSQL_8_0",
            "region": REGION,
            "ipAddresses": [{"type": kind, "ipAddress": self.addresses[name]} for kind, name in kinds.items()],
            "pscEnabled": True,
            "dnsNames": [psc],
            "serverCaCert": {"cert": self.authority.pem},
        } | self.more_settings

    def _connection_info(self, _: Request) -> Any:
        keys = {"publicIpAddress": "public", "ipAddress": "private", "pscDnsName": "psc"}
        return {key: self.addresses[name] for key, name in keys.items()} | {"instanceUid": "1"} | self.more_settings

    def _certify(self, public_key: str, token: str | None) -> str:
        """The subject is the certificate's number."""
        der = base64.b64decode("".join(line for line in public_key.splitlines() if "-----" not in line))
        self.tokens_in_certificates.append(token)
        usage = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CLIENT_AUTH])
        number = str(len(self.tokens_in_certificates) - 1)
        return self.authority.sign(number, serialization.load_der_public_key(der), usage, self.certificate_seconds)

    def _ephemeral_certificate(self, request: Request) -> Any:
        return {"ephemeralCert": {"cert": self._certify(request.json["public_key"], request.json.get("access_token"))}}

    def _client_certificate(self, request: Request) -> Any:
        chain = [self._certify(request.json["publicKey"], None), self.authority.pem]
        return {"pemCertificateChain": chain, "caCert": self.authority.pem}

    def __enter__(self) -> "CloudInstance":
        for door in self.doors:
            threading.Thread(target=door.serve_forever, args=[0.02], daemon=True).start()
        return super().__enter__()

    def __exit__(self, *details: object) -> None:
        for door in self.doors:
            door.shutdown()
            door.server_close()
        super().__exit__(*details)
        for request in self.requests:
            if request.path in (SETTINGS, EPHEMERAL_CERTIFICATE, CONNECTION_INFO):  # no document has the fourth
                check_request("alloydb.v1alpha" if self.is_alloydb else "sqladmin.v1beta4", request)


class _Door(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True

    def __init__(self, instance: CloudInstance, address: str) -> None:
        super().__init__((address, 5433 if instance.is_alloydb else 3307), _Tunnel)
        self.instance = instance


class _Tunnel(BaseRequestHandler):
    server: _Door

    def handle(self) -> None:
        instance = self.server.instance
        try:
            client = instance.tls.wrap_socket(self.request, server_side=True)
        except OSError as error:
            instance.refused.append(str(error))
            return
        with suppress(OSError, struct.error), client:
            record = self.admit(client)
            instance.accepted.append(record)
            with self.reach_database(record["iam"]) as database:
                self.carry(client, database)

    def admit(self, client: ssl.SSLSocket) -> dict[str, Any]:
        instance = self.server.instance
        number = int(client.getpeercert()["subject"][0][0][1])
        token = instance.tokens_in_certificates[number]
        record = {"address": self.server.server_address[0], "tls": client.version(), "certificate": number}
        if not instance.is_alloydb:
            return record | {"iam": token is not None, "token": token}
        with client.makefile("rb") as reader:
            message = Empty.FromString(reader.read(struct.unpack(">I", reader.read(4))[0]))
        fields = {field.field_number: field.data for field in UnknownFieldSet(message)}
        client.sendall(struct.pack(">I", len(instance.exchange_reply)) + instance.exchange_reply)
        return record | {"iam": fields[2] == 2, "token": fields[3].decode()}

    def reach_database(self, by_iam: bool) -> socket.socket:
        """PostgreSQL trusts its local socket, as an instance does a user whom IAM has signed in."""
        server = self.server.instance.database.server
        if not by_iam or server.type != "postgres":
            return socket.create_connection((HOST, server.port))
        local = socket.socket(socket.AF_UNIX)
        local.connect(f"{server.home}/.s.PGSQL.{server.port}")
        return local

    @staticmethod
    def carry(client: ssl.SSLSocket, database: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            sender = client if client.pending() else select.select([client, database], [], [])[0][0]
            if not (data := sender.recv(65536)):
                return
            (database if sender is client else client).sendall(data)
