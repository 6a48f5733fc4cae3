"""Auth services of `type: apiKey`."""

import hashlib
import json

import pytest

from support import RpcError, tool, wait_until
from support.issuer import Issuer

ACME, GLOBEX, OLD = "key-of-acme-5f1d", "key-of-globex-90be", "key-that-expired"


def digest(key):
    return hashlib.sha256(key.encode()).hexdigest()


def service(**fields):
    keys = [
        {"sha256": digest(ACME), "claims": {"sub": "acme-bot", "tenant": "acme"}, "scopes": ["read", "write"]},
        {"sha256": digest(GLOBEX).upper(), "claims": {"tenant": "globex"}, "scopes": ["read"]},
        {"sha256": digest(OLD), "claims": {"tenant": "acme", "exp": 1000}, "scopes": ["read"]},
    ]
    return {"kind": "authService", "name": "keys", "type": "apiKey", "keys": keys} | fields


@pytest.fixture
def config(sqlite):
    sqlite.sql("CREATE TABLE notes (tenant, body); INSERT INTO notes VALUES ('acme', 'a'), ('globex', 'g')")
    claim = [{"name": "keys", "field": "tenant"}]
    tenant = {"name": "tenant", "type": "string", "description": "d", "authServices": claim}
    rules = {"sessionParameters": [tenant], "rowFilters": {"notes": "tenant = :tenant"}}
    return [
        sqlite.source(),
        tool("sql", "sqlite-execute-sql", **rules),
        tool("locked", "sqlite-sql", statement="SELECT 1 AS n", authRequired=["keys"], scopesRequired=["write"]),
    ]


ALL = {"sql": "SELECT body FROM notes"}


def test_a_key_in_the_service_s_header_acts_as_a_token(toolbox, config):
    server = toolbox.serve([*config, service()], "--log-level=debug", "--audit-log=audit.jsonl")
    assert server.client(headers={"keys_token": ACME}).rows("sql", ALL | {"tenant": "globex"}) == [{"body": "a"}]
    assert server.client(headers={"keys_token": GLOBEX}).rows("sql", ALL) == [{"body": "g"}]
    for wrong in ["", OLD, ACME[:-1], ACME.upper(), digest(ACME), f"Bearer {ACME}"]:
        client = server.client(headers={"keys_token": wrong})
        assert "missing or invalid" in client.tool_error("sql", ALL)
        with pytest.raises(RpcError, match="unauthorized"):
            client.call("locked")
    log = (toolbox.dir / "audit.jsonl").read_text()
    subjects = [json.loads(line)["caller"][0]["subject"] for line in log.splitlines()[:2]]
    assert subjects == ["acme-bot", f"key-{digest(GLOBEX)[:12]}"]
    assert "key-of" not in log + server.log


@pytest.mark.builds("asan", "release")
def test_it_guards_mcp_with_scopes_and_needs_no_public_url(toolbox, config):
    server = toolbox.serve([*config, service(mcpEnabled=True, scopesRequired=["read"])])

    def call(key, name):
        client = server.client(headers={"Authorization": f"Bearer {key}"})
        return client.post(client.call_message(name, ALL))

    assert [call(key, "sql").status for key in [ACME, GLOBEX, OLD, "other"]] == [200, 200, 401, 401]
    assert [call(key, "locked").status for key in [ACME, GLOBEX]] == [200, 403]
    assert call("other", "sql").headers["WWW-Authenticate"] == 'Bearer realm="toolbox", scope="read"'
    assert server.fetch("GET", "/.well-known/oauth-protected-resource").status == 404
    listed = server.client(headers={"Authorization": f"Bearer {ACME}"}).tools()
    assert listed["sql"]["inputSchema"]["required"] == ["sql"]


def test_a_reload_revokes_a_key_and_can_change_the_type(toolbox, config):
    server = toolbox.serve([*config, service()], "--config=tools.yaml")
    client = server.client(headers={"keys_token": ACME})
    client.rows("sql", ALL)
    toolbox.write([*config, service(keys=[])])
    wait_until(lambda: client.call("sql", ALL).get("isError"), "the key to be revoked")
    with Issuer() as issuer:
        toolbox.write([*config, issuer.service("keys")])
        server.wait_for_log("Reloaded", 2)
        assert server.client(headers={"keys_token": issuer.token(tenant="globex")}).rows("sql", ALL) == [{"body": "g"}]


def test_a_faulty_key_does_not_load_and_is_not_quoted(toolbox):
    keys = [{"sha256": ACME}, {"sha256": digest("")}, *[{"sha256": digest(ACME)}] * 2]
    keys += [{"sha256": digest("a"), "claims": ["a"]}, {"sha256": digest("b"), "claims": {"exp": "2030-01-01"}}]
    said = toolbox.run("validate", config=[service(keys=keys)]).stderr
    for message in ["not the key itself", "an empty key", "key 4: an earlier key", "must be a map", "seconds since"]:
        assert message in said
    assert ACME not in said
