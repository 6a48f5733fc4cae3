"""Tokens of an issuer that we did not write: npm's `oidc-provider`."""

import base64
import json
import os
import urllib.error
import urllib.request
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from support import HOST, ROOT, WAIT_TIMEOUT, Daemon, free_port, is_listening, rows_of, tool
from support.programs import slow_node_modules
from support.toolchains import node

pytestmark = pytest.mark.slow

FLAGS = ("--toolbox-url", "https://toolbox.example")
CREDENTIALS = {"introspectionClientId": "tool:box", "introspectionClientSecret": "a secret+with&marks%"}
STORE = {"name": "store", "type": "integer", "authServices": [{"name": "login", "field": "app_metadata.store"}]}
TOOLS = [
    {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"},
    tool("read", "sqlite-sql", statement="SELECT ? AS store", parameters=[STORE], authRequired=["login"]),
    tool("write", "sqlite-sql", statement="SELECT 1", scopesRequired=["write"]),
]
BACK = f"http://{HOST}/back"


class StayAtTheIssuer(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request, file, code, message, headers, url):
        return None if url.startswith(BACK) else super().redirect_request(request, file, code, message, headers, url)


class Provider(Daemon):
    def __init__(self, folder, **env):
        port = free_port()
        self.url = f"http://{HOST}:{port}"
        command = [node(22), ROOT / "tests/sdks/oidc_issuer.mjs", slow_node_modules(), port]
        super().__init__(command, folder / "issuer.log", lambda: is_listening(port), env={"PATH": os.defpath} | env)
        handlers = [urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(), StayAtTheIssuer()]
        self.browser = urllib.request.build_opener(*handlers)

    def service(self, **fields):
        common = {"kind": "authService", "name": "login", "type": "generic", "authorizationServer": self.url}
        return common | {"audience": "shop"} | fields

    def open(self, url, form=None, client=None):
        login = {"Authorization": "Basic " + base64.b64encode(f"{client}:{client}-secret".encode()).decode()}
        request = urllib.request.Request(url, form and urlencode(form).encode(), login if client else {})
        with self.browser.open(request, timeout=WAIT_TIMEOUT) as reply:
            return reply.url, reply.read()

    def access_token(self, resource, scope):
        form = {"grant_type": "client_credentials", "resource": resource, "scope": scope}
        return json.loads(self.open(f"{self.url}/token", form, "agent")[1])["access_token"]

    def id_token(self, user):
        """By the authorization code flow, through the provider's own pages."""
        query = urlencode({"client_id": "web", "response_type": "code", "scope": "openid", "redirect_uri": BACK})
        page, _ = self.open(f"{self.url}/auth?{query}")
        page, _ = self.open(page, {"prompt": "login", "login": user, "password": "any"})
        with pytest.raises(urllib.error.HTTPError) as redirect:
            self.open(page, {"prompt": "consent"})
        [code] = parse_qs(urlsplit(redirect.value.headers["Location"]).query)["code"]
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": BACK}
        return json.loads(self.open(f"{self.url}/token", form, "web")[1])["id_token"]


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with Provider(tmp_path_factory.mktemp("issuer")) as running:
        yield running


def call(server, token, name="read"):
    client = server.client(headers={"Authorization": f"Bearer {token}"})
    return client.post(client.call_message(name))


@pytest.mark.parametrize("format", ["jwt", "opaque"])
def test_access_tokens_with_their_audience_scopes_and_claims(toolbox, provider, format):
    server = toolbox.serve([provider.service(mcpEnabled=True, scopesRequired=["read"], **CREDENTIALS), *TOOLS], *FLAGS)
    reader = provider.access_token(f"urn:{format}:shop", "read")
    assert reader.count(".") == (2 if format == "jwt" else 0)
    assert rows_of(call(server, reader).json["result"]) == [{"store": 2}]
    assert call(server, reader, "write").status == 403
    assert call(server, provider.access_token(f"urn:{format}:shop", "read write"), "write").status == 200
    assert call(server, provider.access_token(f"urn:{format}:shop", "write")).status == 403
    assert call(server, provider.access_token(f"urn:{format}:other", "read")).status == 401
    assert call(server, reader[:-8] + "A" * 8).status == 401


def test_a_revocation_counts_at_once(toolbox, provider):
    server = toolbox.serve([provider.service(mcpEnabled=True, **CREDENTIALS), *TOOLS], *FLAGS)
    token = provider.access_token("urn:opaque:shop", "read")
    assert call(server, token).status == 200
    provider.open(f"{provider.url}/token/revocation", {"token": token}, "agent")
    assert call(server, token).status == 401


@pytest.mark.parametrize("credentials", [{}, CREDENTIALS | {"introspectionClientSecret": "wrong"}])
def test_the_log_says_when_introspection_lacks_good_credentials(toolbox, provider, credentials):
    server = toolbox.serve([provider.service(mcpEnabled=True, **credentials), *TOOLS], *FLAGS)
    assert call(server, provider.access_token("urn:opaque:shop", "read")).status == 401
    assert "introspectionClientId" in server.log


def test_a_person_s_id_token(toolbox, provider):
    server = toolbox.serve([provider.service(audience="web"), *TOOLS], "--audit-log=audit.jsonl")
    assert server.client(headers={"login_token": provider.id_token("ann")}).rows("read") == [{"store": 2}]
    assert json.loads((toolbox.dir / "audit.jsonl").read_text())["caller"] == [{"service": "login", "subject": "ann"}]


def test_an_issuer_with_only_rfc_8414_metadata_and_its_own_keys(toolbox, provider, tmp_path):
    with Provider(tmp_path, ONLY_RFC_8414="1") as other:
        with pytest.raises(urllib.error.HTTPError, match="404"):
            other.open(f"{other.url}/.well-known/openid-configuration")
        server = toolbox.serve([other.service(mcpEnabled=True), *TOOLS], *FLAGS)
        assert [call(server, each.access_token("urn:jwt:shop", "read")).status for each in [other, provider]] == [
            200,
            401,
        ]
