"""Google's token endpoint for one service account, and the check of each request's token."""

import base64
import json
import time
from dataclasses import dataclass
from email.message import Message

from bigquery_standin.catalog import ACCOUNT
from bigquery_standin.script import ApiError, CurrentCase, Json
from support.rsa import RsaKey

CLIENT_TOKEN_PREFIX = "user-token-"


class Key(RsaKey):
    """The service account's key."""

    def claims(self, jwt: str) -> Json | None:
        """The claims of a current RS256 token signed with this key, else None."""
        try:
            header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in jwt.split("."))
            algorithm, parsed = json.loads(header)["alg"], dict(json.loads(claims))
            current = parsed["iat"] - 60 <= time.time() < parsed["exp"] <= parsed["iat"] + 3660
        except (ValueError, KeyError, TypeError):
            return None
        signed = self.has_signed(jwt.rpartition(".")[0].encode(), signature)
        valid = signed and current and algorithm == "RS256" and parsed.get("iss") == ACCOUNT
        return parsed if valid else None


@dataclass(frozen=True)
class Grant:
    scopes: list[str]
    expires: float


class Tokens:
    def __init__(self, case: CurrentCase, key: Key, lifetime: int) -> None:
        self.case, self.key, self.lifetime = case, key, lifetime
        self.grants: dict[str, Grant] = {}

    def grant(self, form: dict[str, str], audience: str) -> Json:
        claims = self.key.claims(form.get("assertion", ""))
        if form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" or not claims:
            raise self.case.violation("the token request is not a valid JWT grant")
        if claims.get("aud") not in (audience, "https://oauth2.googleapis.com/token"):
            raise self.case.violation(f"the JWT grant's audience is {claims.get('aud')!r}")
        self.case.inject("token")
        token = f"granted-{len(self.grants)}"
        scopes = sorted(claims.get("scope", "").split())
        self.grants[token] = Grant(scopes, time.monotonic() + self.lifetime)
        self.case.record.token_grants += 1
        return {"access_token": token, "token_type": "Bearer", "expires_in": self.lifetime}

    def caller(self, headers: Message) -> Json:
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        caller = {"token": token, "quota_project": headers.get("X-Goog-User-Project", "")}
        if scheme.lower() == "bearer" and token.startswith(CLIENT_TOKEN_PREFIX):
            return caller | {"scopes": []}
        if scheme.lower() != "bearer" or token not in self.grants:
            raise self.case.violation("a request carried no valid bearer token", 401)
        if time.monotonic() > self.grants[token].expires:
            raise ApiError(401, "authError", "The access token has expired.")
        return caller | {"token": "service-account", "scopes": self.grants[token].scopes}
