"""Reaching a node: TLS, logins, other hosts, and data centers."""

import ssl

import pytest

from support import HOST, free_port, tool, wait_until
from support.certificates import make_certificate
from support.databases import PASSWORD
from support.relay import Relay

pytestmark = pytest.mark.slow


def serve(toolbox, source):
    local = tool("local", f"{source['type']}-cql", statement="SELECT key FROM system.local")
    return toolbox.serve([source, local], "--defer-source-connect").client()


def answers(client):
    return client.records("local") == [{"key": "local"}]


def test_tls_checks_what_the_fields_ask_for(toolbox, cassandra):
    make_certificate(toolbox.dir, "other")
    by_name, right = [f"localhost:{cassandra.port}"], str(cassandra.certificate)
    assert answers(serve(toolbox, cassandra.source(caPath=right, enableHostVerification=True)))
    assert answers(serve(toolbox, cassandra.source(caPath=right, hosts=by_name)))
    for fields in [
        {"caPath": right, "hosts": by_name, "enableHostVerification": True},
        {"caPath": "other.pem"},
        {"enableHostVerification": True},
    ]:
        assert "certificate is refused" in serve(toolbox, cassandra.source(**fields)).tool_error("local"), fields


def test_upstream_takes_any_certificate_without_host_verification(upstream, cassandra):
    make_certificate(upstream.dir, "other")
    local = tool("local", "cassandra-cql", statement="SELECT key FROM system.local")
    assert answers(upstream.serve([cassandra.source(caPath="other.pem"), local]).client())


def test_a_clients_certificate_is_presented(toolbox, cassandra):
    for name in "proxy", "client":
        make_certificate(toolbox.dir, name)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=toolbox.dir / "client.pem")
    tls.load_cert_chain(toolbox.dir / "proxy.pem", toolbox.dir / "proxy.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    with Relay(cassandra.port, tls) as relay:
        source = cassandra.source(hosts=[f"{HOST}:{relay.port}"], caPath="proxy.pem")
        assert "unable to connect" in serve(toolbox, source).tool_error("local")
        assert answers(serve(toolbox, source | {"certPath": "client.pem", "keyPath": "client.key"}))


def test_logins(toolbox, cassandra):
    (toolbox.dir / "password").write_text(f"{PASSWORD}\n")
    assert answers(serve(toolbox, cassandra.source(password={"file": "password"})))
    error = serve(toolbox, cassandra.source(password="Wrong-Qx7")).tool_error("local")
    assert "password are incorrect" in error and "Qx7" not in error
    assert 'set "username"' in serve(toolbox, cassandra.source(username="", password="")).tool_error("local")
    assert "does not exist" in serve(toolbox, cassandra.source(keyspace="Shop")).tool_error("local")


def test_a_host_that_is_down_is_passed_over(toolbox, cassandra):
    down = [f"{HOST}:{free_port()}" for _ in range(5)]
    assert answers(serve(toolbox, cassandra.source(hosts=[*down, f"{HOST}:{cassandra.port}"])))


@pytest.fixture
def peer(cassandra):
    """The node lists itself as a peer in its own data center, and a relay as one in another."""
    row = "INSERT INTO system.peers_v2 (peer, peer_port, data_center, native_address, native_port) VALUES ({})"
    with Relay(cassandra.port) as far:
        for center, port in ("datacenter1", cassandra.port), ("far", far.port):
            cassandra.cql(row.format(f"'{HOST}', {port}, '{center}', '{HOST}', {port}"))
        yield far
        cassandra.cql(f"DELETE FROM system.peers_v2 WHERE peer = '{HOST}'")


def test_a_peer_serves_once_the_hosts_are_down(toolbox, cassandra, peer):
    with Relay(cassandra.port) as seed:
        source = cassandra.source(type="scylladb", hosts=[f"{HOST}:{seed.port}"], localDC="datacenter1")
        following, keeping = (serve(toolbox, source | {"disableInitialHostLookup": keeps}) for keeps in (False, True))
        assert answers(following) and answers(keeping)
        with seed.down():
            wait_until(lambda: not seed.clients, "the idle connections to end")
            assert answers(following)
            assert "unable to connect" in keeping.tool_error("local")
    assert not peer.clients


def test_only_the_local_data_center_will_do(toolbox, cassandra, peer):
    asked = []
    peer.on_request = lambda data: asked.append(data) or data
    error = serve(toolbox, cassandra.source(type="scylladb", localDC="far")).tool_error("local")
    assert 'it is in the data center "datacenter1", and "localDC" is "far"' in error
    assert asked, "the peer that is listed in that data center was tried"
