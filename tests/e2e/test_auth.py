"""Auth services, against issuers on loopback. tests/compat/wire/auth.json covers statuses and challenges."""

import hmac
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import HOST, VERSIONS, free_port, rows_of, tool, wait_until
from support.issuer import DISCOVERY, Issuer, Key, b64
from support.standin import Reply
from support.wire import Wire, post_bytes, rpc

SOURCE = {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"}
TOOLS = [
    tool("open", "sqlite-sql", statement="SELECT 1 AS n"),
    tool("locked", "sqlite-sql", statement="SELECT 1 AS n", authRequired=["staff"]),
]
MCP_FLAGS = ("--toolbox-url", "https://toolbox.example")


@pytest.fixture
def issuer():
    with Issuer() as running:
        yield running


def claim_tool(name, type, *claims):
    services = [{"name": service, "field": field} for service, field in claims]
    parameter = {"name": "who", "type": type, "authServices": services}
    return tool(name, "sqlite-sql", statement="SELECT ? AS who", parameters=[parameter])


def status(server, headers, name="locked"):
    client = server.client(headers=headers)
    return client.post(client.call_message(name)).status


def header_status(server, token):
    return status(server, {"staff_token": token})


def bearer_status(server, token):
    return status(server, {"Authorization": f"Bearer {token}"})


@pytest.mark.builds("asan", "release")
def test_every_algorithm_verifies_its_own_signatures_only(toolbox, issuer):
    names = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]
    issuer.keys = [Key(name, name) for name in names]
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    for key in issuer.keys:
        token = issuer.token(key)
        header, _, signature = token.split(".")
        assert header_status(server, token) == 200, key.algorithm
        assert header_status(server, f"{header}.{b64(issuer.claims(sub='8'))}.{signature}") == 401, key.algorithm
    assert len(issuer.asked("/keys")) == 1


def test_doubtful_tokens_are_refused(toolbox, issuer):
    issuer.keys = [key := Key("first", "RS256")]
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS], "--log-level=debug")
    message = f"{b64({'alg': 'HS256', 'kid': 'first'})}.{b64(issuer.claims())}"
    digest = hmac.digest(key.jwk["n"].encode(), message.encode(), "sha256")
    tokens = {
        "the public key as an HMAC secret": f"{message}.{b64(digest)}",
        "another kind of key under a known id": issuer.token(Key("first")),
        "no issuer": issuer.token(iss=None),
        "a list of issuers": issuer.token(iss=[issuer.url]),
        "no audience": issuer.token(aud=None),
        "a longer audience": issuer.token(aud="app\0x"),
        "an expiry as text": issuer.token(exp="99999999999"),
    }
    assert {why: header_status(server, token) for why, token in tokens.items()} == dict.fromkeys(tokens, 401)
    assert "it is meant for another audience" in server.log
    assert not any(token.split(".")[1] in server.log for token in tokens.values())


def test_a_remembered_token_still_expires(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])

    def accepted_short_token():
        token = issuer.token(exp=time.time() + 1)
        return header_status(server, token) == 200 and token

    token = wait_until(accepted_short_token)
    wait_until(lambda: header_status(server, token) == 401, "the token to expire")


@pytest.mark.parametrize("kid", ["second", None])
def test_rotation_admits_the_new_key_and_ends_the_old(toolbox, issuer, kid):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    old = issuer.token()
    assert header_status(server, old) == 200
    issuer.keys = [Key(kid)]
    assert header_status(server, issuer.token()) == 200
    assert header_status(server, old) == 401


def test_old_keys_are_renewed_and_outlast_an_outage(toolbox, issuer):
    issuer.routes["/keys"] = working = lambda _: Reply(issuer.key_set(), headers={"Cache-Control": "public, max-age=1"})
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    token = issuer.token()
    issuer.routes["/keys"] = Reply(status=503)
    wait_until(lambda: header_status(server, token) != 200 or "unable to fetch its keys" in server.log)
    assert header_status(server, token) == 200
    issuer.keys, issuer.routes["/keys"] = [], working
    wait_until(lambda: header_status(server, token) == 401, "the withdrawn key to be dropped")


def test_unknown_keys_cause_few_fetches(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    started = time.monotonic()
    assert {header_status(server, issuer.token(Key(f"key-{n}"))) for n in range(40)} == {401}
    assert len(issuer.asked("/keys")) <= 1 + 3 + (time.monotonic() - started) / 10
    assert header_status(server, issuer.token()) == 200


@pytest.mark.builds("asan", "tsan")
def test_a_slow_issuer_delays_only_those_who_need_it(toolbox, issuer):
    with Issuer() as other, ThreadPoolExecutor(50) as threads:
        whoami = claim_tool("whoami", "string", ("guest", "email"))
        server = toolbox.serve([SOURCE, issuer.service(), other.service("guest"), whoami, *TOOLS])
        issuer.keys.append(new := Key("new"))
        other.keys = [Key("new")]
        issuer.hold("/keys")
        waiting = [threads.submit(header_status, server, issuer.token(new)) for _ in range(50)]
        wait_until(lambda: len(issuer.asked("/keys")) == 2)

        assert status(server, {}, "open") == 200
        assert header_status(server, issuer.token()) == 200
        assert server.client(headers={"guest_token": other.token()}).rows("whoami") == [{"who": "ann@example.com"}]
        assert not any(call.done() for call in waiting)

        issuer.released.set()
        assert {call.result() for call in waiting} == {200}
        assert len(issuer.asked("/keys")) == 2


@pytest.mark.builds("asan", "tsan")
def test_a_waiting_request_survives_a_reload_or_hangs_up(toolbox, issuer):
    config = [SOURCE, issuer.service(mcpEnabled=True), *TOOLS]
    issuer.routes["/introspect"] = issuer.claims(active=True)
    issuer.hold("/introspect")
    server = toolbox.serve(config, "--config=tools.yaml", *MCP_FLAGS)
    client = server.client(headers={"Authorization": "Bearer opaque"})
    staying, leaving = (client.send(client.call_message("locked")) for _ in range(2))
    wait_until(lambda: len(issuer.asked("/introspect")) == 2)
    leaving.close()
    toolbox.write([*config, tool("added", "sqlite-sql", statement="SELECT 2")], "next").replace(
        toolbox.dir / "tools.yaml"
    )
    wait_until(lambda: "added" in server.client(headers={"Authorization": f"Bearer {issuer.token()}"}).tools())
    issuer.released.set()
    assert rows_of(client.finish(staying).json["result"]) == [{"n": 1}]


@pytest.mark.builds("asan", "tsan")
def test_a_reload_keeps_an_issuer_through_its_outage_and_drops_one_that_is_replaced(toolbox, issuer):
    def reload(service, count):
        toolbox.write([SOURCE, service, *TOOLS], "next").replace(toolbox.dir / "tools.yaml")
        server.wait_for_log("Reloaded the configuration", count)

    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS], "--config=tools.yaml")
    issuer.routes = {}
    reload(issuer.service(audience="new"), 1)
    assert [header_status(server, issuer.token(aud=audience)) for audience in ("app", "new")] == [401, 200]
    with Issuer() as other:
        reload(other.service(), 2)
        assert [header_status(server, each.token()) for each in (issuer, other)] == [401, 200]


def test_mcp_authorization_that_a_reload_turns_on_guards_every_route(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS], "--config=tools.yaml", "--enable-api")
    toolbox.write([SOURCE, issuer.service(mcpEnabled=True), *TOOLS], "next").replace(toolbox.dir / "tools.yaml")
    server.wait_for_log("Reloaded the configuration")
    routes = [("POST", "/mcp"), ("GET", "/mcp/sse"), ("GET", "/api/toolset"), ("POST", "/api/tool/open/invoke")]
    assert {server.fetch(method, path, {}).status for method, path in routes} == {401}
    assert bearer_status(server, issuer.token()) == 200


def test_the_metadata_follows_reloads_and_the_end_of_mcp_authorization_is_a_warning(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS], "--config=tools.yaml", *MCP_FLAGS)
    for count, (enabled, status) in enumerate([(True, 200), (False, 404)], 1):
        toolbox.write([SOURCE, issuer.service(mcpEnabled=enabled), *TOOLS], "next").replace(toolbox.dir / "tools.yaml")
        server.wait_for_log("Reloaded the configuration", count)
        assert server.fetch("GET", "/.well-known/oauth-protected-resource").status == status
        assert ("/mcp needs no token" in server.log) != enabled


def test_a_request_that_waits_for_the_issuer_counts_as_held_after_its_client_has_left(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    issuer.hold("/keys")
    header = f"staff_token: {issuer.token(Key('unknown'))}"
    _occupying_every_worker = [Wire(server, post_bytes(rpc("ping"), header)) for _ in range(32)]
    ping = rpc("ping", pad=" " * (9 << 20))
    for _ in range(20):  # more than the 128 MiB that may be held
        with Wire(server, post_bytes(ping, header)) as wire:
            wire.socket.shutdown(socket.SHUT_WR)
            if not wire.is_closed():
                break
    status = server.fetch("POST", "/mcp", ping).status
    if "unable to fetch its keys" in server.log:
        pytest.skip("this machine took longer than the 10 s after which the issuer is given up on")
    assert status == 503
    issuer.released.set()
    wait_until(lambda: server.fetch("POST", "/mcp", ping).status == 200)


def test_a_tools_scope_is_checked_on_every_version(toolbox, issuer):
    writing = tool("write", "sqlite-sql", statement="SELECT 1", scopesRequired=["write"])
    server = toolbox.serve([SOURCE, issuer.service(mcpEnabled=True), writing], *MCP_FLAGS)
    for scope, expected in [("read", 403), (["read"], 403), (None, 403), ("read write", 200), (["write"], 200)]:
        headers = {"Authorization": f"Bearer {issuer.token(scope=scope)}"}
        clients = [server.client(headers=headers, version=version) for version in VERSIONS]
        assert {client.post(client.call_message("write")).status for client in clients} == {expected}, scope


def test_an_unreachable_introspection_endpoint_is_logged_without_the_token(toolbox, issuer):
    endpoint = f"http://{HOST}:{free_port()}/check"
    service = issuer.service(mcpEnabled=True, introspectionEndpoint=endpoint, introspectionMethod="GET")
    server = toolbox.serve([SOURCE, service, *TOOLS], *MCP_FLAGS, "--log-level=debug")
    assert bearer_status(server, "opaque-secret") == 401
    assert "introspection failed" in server.log and "opaque-secret" not in server.log


def test_claims_come_from_the_first_verified_service(toolbox, issuer):
    tools = [
        claim_tool("either", "string", ("guest", "sub"), ("staff", "email")),
        claim_tool("tenant", "integer", ("staff", "tenant")),
    ]
    server = toolbox.serve([SOURCE, issuer.service(), issuer.service("guest", audience="guests"), *tools])
    staff = {"staff_token": issuer.token(tenant=9007199254740993)}
    assert server.client(headers=staff).rows("either") == [{"who": "ann@example.com"}]
    assert server.client(headers=staff | {"guest_token": issuer.token(aud="guests")}).rows("either") == [{"who": "7"}]
    assert server.client(headers=staff).rows("tenant") == [{"who": 9007199254740993}]
    assert "acme" not in server.client(headers={"staff_token": issuer.token(tenant="acme")}).tool_error("tenant")


def test_a_repeated_token_header_counts_as_none(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    assert status(server, {"staff_token": issuer.token(), "STAFF_TOKEN": issuer.token()}) == 401


def test_introspection_fails_closed(toolbox, issuer):
    good = issuer.claims(active=True, scope="read")
    answers = {
        "good": (200, good),
        "endless": (200, issuer.claims(active=True, scope="read", exp=None)),
        "audience": (200, issuer.claims(active=True, scope="read", aud=None, audience=["app"])),
        "scope": (403, good | {"scope": "reader"}),
        "inactive": (401, good | {"active": False}),
        "active-as-text": (401, good | {"active": "true"}),
        "no-active": (401, issuer.claims(scope="read")),
        "no-issuer": (401, issuer.claims(active=True, scope="read", iss=None)),
        "no-audience": (401, issuer.claims(active=True, scope="read", aud=None)),
        "expired": (401, good | {"exp": 1}),
        "failure": (401, Reply(good, 500)),
        "redirect": (401, Reply(good, 307, {"Location": "/elsewhere"})),
        "garbage": (401, b"<html>"),
        "huge": (401, good | {"padding": "x" * (2 << 20)}),
    }
    issuer.routes["/elsewhere"] = good
    issuer.routes["/introspect"] = lambda request: answers[request.form["token"]][1]
    server = toolbox.serve([SOURCE, issuer.service(mcpEnabled=True, scopesRequired=["read"]), *TOOLS], *MCP_FLAGS)
    assert {token: bearer_status(server, token) for token in answers} == {t: a[0] for t, a in answers.items()}
    answers["good"] = answers["inactive"]
    assert bearer_status(server, "good") == 401


def test_introspection_goes_where_and_how_it_is_told(toolbox, issuer):
    issuer.routes[DISCOVERY]["introspection_endpoint"] = f"{issuer.url}/discovered"
    issuer.routes["/discovered"] = issuer.routes["/own"] = issuer.claims(active=True)
    token = "a+b&token=c/="
    assert bearer_status(toolbox.serve([SOURCE, issuer.service(mcpEnabled=True), *TOOLS], *MCP_FLAGS), token) == 200
    assert issuer.asked("/discovered")[0].form == {"token": token}

    how = {"introspectionMethod": "GET", "introspectionParamName": "t"}
    service = issuer.service(mcpEnabled=True, introspectionEndpoint=f"{issuer.url}/own?v=1", **how)
    assert bearer_status(toolbox.serve([SOURCE, service, *TOOLS], *MCP_FLAGS), token) == 200
    assert [(r.method, r.query) for r in issuer.asked("/own")] == [("GET", {"v": "1", "t": token})]


@pytest.fixture
def google(issuer):
    """The variables that put the issuer in Google's place."""
    issuer.routes["/oauth2/v3/certs"] = issuer.key_set()
    return {f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{api}": issuer.url for api in ("WWW", "OAUTH2")}


def google_service(**fields):
    return {"kind": "authService", "name": "staff", "type": "google", **fields}


def test_google_id_tokens(toolbox, issuer, google):
    server = toolbox.serve([SOURCE, google_service(clientId="app"), *TOOLS], env=google)
    assert not issuer.requests
    assert header_status(server, issuer.token(iss="https://accounts.google.com")) == 200
    assert header_status(server, issuer.token(iss="accounts.google.com")) == 200
    assert header_status(server, issuer.token(iss="accounts.google.com", aud="other")) == 401
    assert header_status(server, issuer.token()) == 401


def test_tokens_of_googles_proxy_have_keys_of_their_own(toolbox, issuer, google):
    key, proxy = Key("first"), "https://cloud.google.com/iap"
    issuer.routes["/iap/verify/public_key-jwk"] = {"keys": [key.jwk]}
    server = toolbox.serve([SOURCE, google_service(clientId="app"), *TOOLS], env=google)
    tokens = [issuer.token(key, iss=proxy), issuer.token(iss=proxy), issuer.token(key, iss="accounts.google.com")]
    assert [header_status(server, token) for token in tokens] == [200, 401, 401]


def test_google_access_tokens(toolbox, issuer, google):
    known = {"good": {"azp": "app", "scope": "a b", "exp": "99999999999"}, "other": {"aud": "other", "azp": "app"}}
    issuer.routes["/tokeninfo"] = lambda request: known.get(request.form["access_token"], Reply(status=400))
    service = google_service(clientId="ignored", audience="app", mcpEnabled=True, scopesRequired=["b"])
    server = toolbox.serve([SOURCE, service, *TOOLS], *MCP_FLAGS, env=google)
    assert [bearer_status(server, token) for token in ("good", "other", "unknown")] == [200, 401, 401]
    assert bearer_status(server, issuer.token(iss="accounts.google.com")) == 403
    metadata = server.fetch("GET", "/.well-known/oauth-protected-resource").json
    assert metadata["authorization_servers"] == ["https://accounts.google.com"]


def test_faulty_services_stop_the_start(toolbox, issuer):
    def failure(*services):
        done = toolbox.run("--stdio", config=[SOURCE, *services])
        assert done.returncode == 1
        return done.stderr

    assert "scopesRequired" in failure(issuer.service(scopesRequired=["read"]))
    assert "introspectionMethod" in failure(issuer.service(introspectionMethod="GET"))
    assert "one word" in failure(issuer.service(mcpEnabled=True, scopesRequired=['a"b']))
    assert "only one" in failure(issuer.service(mcpEnabled=True), issuer.service("guest", mcpEnabled=True))
    assert "clientId" in failure(google_service())
    assert "audience" in failure(google_service(clientId="app", audience="app"))
    issuer.routes[DISCOVERY] = {"issuer": issuer.url}
    assert "jwks_uri" in failure(issuer.service())
    issuer.routes[DISCOVERY] = Reply(status=500)
    assert "status 500" in failure(issuer.service())


def test_keys_that_are_missing_at_the_start_are_fetched_later(toolbox, issuer):
    working = issuer.routes.pop("/keys")
    server = toolbox.serve([SOURCE, issuer.service(), *TOOLS])
    assert header_status(server, issuer.token()) == 401
    issuer.routes["/keys"] = working
    assert header_status(server, issuer.token()) == 200
