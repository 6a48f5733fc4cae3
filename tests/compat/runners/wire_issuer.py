"""The identity provider of the wire cases: discovery, keys and token introspection."""

import base64
import functools
import json
import secrets
import time

from runners.common import Object, without_nulls
from support.rsa import RsaKey
from support.standin import Reply, Request, StandIn


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def json_reply(document: Object) -> Reply:
    return Reply(document, headers={"Content-Type": "application/json"})


class Issuer(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.key = RsaKey.generate()
        self.opaque: dict[str, Object] = {}
        modulus = base64url(self.key.modulus.to_bytes(RsaKey.SIZE))
        jwk = {"kty": "RSA", "kid": "k1", "alg": "RS256", "use": "sig", "n": modulus, "e": "AQAB"}
        discovery = {
            "issuer": self.url,
            "jwks_uri": f"{self.url}/keys",
            "introspection_endpoint": f"{self.url}/inspect",
        }
        self.routes["/.well-known/openid-configuration"] = json_reply(discovery)
        self.routes["/keys"] = json_reply({"keys": [jwk]})
        self.routes["/inspect"] = self._introspect

    def _introspect(self, request: Request) -> Reply:
        if request.method != "POST":
            return Reply(status=404)
        return json_reply(self.opaque.get(request.form.get("token", ""), {"active": False}))

    def mint(self, description: Object) -> str:
        claims = without_nulls({"iss": self.url, "exp": 3600} | description)
        form = claims.pop("$form", "signed")
        for name in claims.keys() & {"exp", "nbf"}:
            claims[name] += int(time.time())
        if form == "opaque":
            token = secrets.token_hex(16)
            self.opaque[token] = {"active": True} | claims
            return token
        header = {"alg": "none" if form == "unsigned" else "RS256", "kid": "k1", "typ": "JWT"}
        message = ".".join(base64url(json.dumps(part).encode()) for part in (header, claims))
        signed_text = {"signed": message, "forged": "other text", "unsigned": ""}[form]
        return f"{message}.{base64url(self.key.sign(signed_text.encode())) if signed_text else ''}"


@functools.cache
def issuer() -> Issuer:
    """It starts when a case first names it, and serves to the end of the run."""
    return Issuer().__enter__()
