"""The redis and valkey sources: replies, logins, TLS, clusters, and state between calls."""

import socket
import ssl
from contextlib import ExitStack

import pytest

from support import HOST, conda_bin, free_port, tool, wait_until
from support.certificates import make_certificate
from support.databases import PASSWORD
from support.relay import Relay
from support.standin import StandIn, act_as_metadata_server
from support.stores import RedisServer, array_of, params


def commands(name, *lines, type="redis", **types):
    return tool(name, type, commands=[line.split() for line in lines], parameters=params(**types))


RUN = commands("run", "$words", words=array_of("string"))


def run(client, *words):
    return client.rows("run", {"words": list(map(str, words))})[0]


@pytest.mark.parametrize("type", ["redis", "valkey"])
def test_replies_are_upstreams(toolbox, upstream, redis, type):
    lines = ["FLUSHALL", "SET k $text", "GET k", "INCR k", "INCRBY n 7", "RPUSH l $list", "LRANGE l 0 -1", "NOSUCH x"]
    lines += ["HSET h a 1 b 2", "HGETALL h", "SADD s one", "SMEMBERS s", "ZADD z 1.5 m", "ZRANGE z 0 -1 WITHSCORES"]
    lines += ["ZSCORE z m", "MGET k absent", "LRANGE absent 0 -1", "ECHO $unknown", "ECHO pre$text", "EXISTS k"]
    config = [redis.source(type=type), commands("all", *lines, type=type, text="string", list=array_of("string"))]
    arguments = {"text": "two words é", "list": ["a", "b c"]}
    ours, theirs = (each.serve(config).client().rows("all", arguments) for each in (toolbox, upstream))
    assert ours == theirs
    assert ours[2] == "two words é" and ours[9] == {"a": "1", "b": "2"} and ours[3].startswith("error from executing")


def test_any_argument_becomes_a_word_and_a_missing_key_is_null(toolbox, redis):
    types = {"i": "integer", "f": "float", "b": "boolean", "m": "map", "a": array_of("integer")}
    config = [redis.source(), commands("push", "RPUSH l $i $f $b $m $a", "LRANGE l 0 -1", "GET absent", **types)]
    arguments = {"i": 9007199254740993, "f": 0.5, "b": True, "m": {"k": [1]}, "a": [1, 2]}
    words = ["9007199254740993", "0.5", "true", '{"k":[1]}', "1", "2"]
    assert toolbox.invoke("push", arguments, config=config) == [6, words, None]


def test_an_absent_word_runs_nothing(toolbox, redis):
    config = [redis.source(), commands("set", "SET first 1", "SET $key v", key={"required": False})]
    assert 'parameter "key" has no value' in toolbox.serve(config).client().tool_error("set")
    assert redis.cli("DBSIZE") == "0"


def test_a_cap_cuts_replies_but_every_command_runs(toolbox, redis):
    config = [redis.source(maxQueryResultRows=1), commands("count", *["INCR n"] * 3)]
    assert toolbox.invoke("count", config=config)[0] == 1
    assert redis.cli("GET", "n") == "3"


def test_no_state_reaches_the_next_call(toolbox, redis):
    tools = [commands("atomic", "MULTI", "INCR n", "EXEC"), commands("open", "MULTI", "INCR n"), RUN]
    client = toolbox.serve([redis.source(maxConnections=1, database=2), *tools]).client()
    assert client.rows("atomic") == ["OK", "QUEUED", [1]]
    assert "transaction" in client.tool_error("open")
    for words in ["SELECT", 5], ["SUBSCRIBE", "a", "b"], ["HELLO", 2], ["MONITOR"], ["RESET"], ["QUIT"]:
        run(client, *words)
        assert run(client, "MGET", "n") == ["1"], words
    assert redis.cli("-n", 2, "GET", "n") == "1"


def test_a_restarted_server_is_used_again(toolbox, redis):
    client = toolbox.serve([redis.source(), RUN]).client()
    redis.stop()
    assert "Connection refused" in client.tool_error("run", {"words": ["PING"]})
    redis.start()
    assert run(client, "PING") == "PONG"


def test_an_acl_user_keeps_its_limits_and_a_wrong_password_is_not_shown(toolbox, redis):
    redis.cli("ACL", "SETUSER", "reader", "on", ">reading", "~*", "+@read")
    client = toolbox.serve([redis.source(username="reader", password="reading"), RUN]).client()
    assert run(client, "GET", "k") is None and "NOPERM" in run(client, "SET", "k", "v")
    done = toolbox.run("invoke", "run", '{"words": ["PING"]}', config=[redis.source(password="mistaken"), RUN])
    assert "WRONGPASS" in done.stderr and "mistaken" not in done.stderr


def test_a_password_that_the_server_does_not_need_does_no_harm(toolbox, redis):
    redis.cli("CONFIG", "SET", "requirepass", "")
    for password in PASSWORD, None:
        assert toolbox.invoke("run", {"words": ["PING"]}, config=[redis.source(password=password), RUN]) == ["PONG"]


def test_no_error_within_a_reply_quotes_a_secure_value(toolbox, redis):
    lines = [["MULTI"], ["XREADGROUP", "GROUP", "g", "c", "STREAMS", "$v", ">"], ["ECHO", "$v"], ["EXEC"]]
    lines += [["EVAL", "return {{redis.error_reply('ERR ' .. ARGV[1])}}", "0", "$v"]]
    nested = tool("nested", "redis", commands=lines, parameters=params(v={"secure": True}))
    client = toolbox.serve([redis.source(), nested]).client()
    *_, (failure, echo), deeper = client.rows("nested", secure={"v": "Qx7Secret9"})
    assert failure.startswith("NOGROUP No such key '[hidden]'") and deeper == [["ERR [hidden]"]]
    assert echo == "Qx7Secret9"


@pytest.mark.parametrize("fields", [{"type": "valkey"}, {"clusterEnabled": True}])
def test_several_addresses_must_be_a_cluster(toolbox, redis, fields):
    source = redis.source(address=[redis.address, f"localhost:{redis.port}"], **fields)
    config = [source, RUN | {"type": source["type"]}]
    assert "they are no cluster" in toolbox.run("validate", "--connect", config=config).stderr


def test_iam_logs_in_with_an_access_token(toolbox, redis):
    redis.cli("ACL", "SETUSER", "default", ">google-token")
    with StandIn() as google:
        config = [redis.source(password=None, useGCPIAM=True), RUN]
        assert toolbox.invoke("run", {"words": ["PING"]}, config=config, env=act_as_metadata_server(google)) == ["PONG"]


def test_a_server_without_hello_is_spoken_to_in_version_2(toolbox, tmp_path):
    with RedisServer(tmp_path / "old", "--rename-command", "HELLO", "") as redis:
        config = [redis.source(), commands("hash", "HSET h a 1", "HGETALL h", "GET absent")]
        assert toolbox.invoke("hash", config=config) == [1, ["a", "1"], None]
        done = toolbox.run("invoke", "hash", config=[redis.source(password="mistaken"), config[1]])
        assert "WRONGPASS" in done.stderr and "mistaken" not in done.stderr


@pytest.mark.builds("asan", "release")
def test_tls_checks_the_certificate_and_the_name(toolbox, redis):
    make_certificate(toolbox.dir, "own")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(toolbox.dir / "own.pem", toolbox.dir / "own.key")
    trusting = {"SSL_CERT_FILE": str(toolbox.dir / "own.pem")}
    with Relay(redis.port, context) as front:

        def ping(host, env, **tls):
            config = [redis.source(address=[f"{host}:{front.port}"], tls={"enabled": True, **tls}), RUN]
            done = toolbox.run("invoke", "run", '{"words": ["PING"]}', config=config, env=env)
            return done.stdout + done.stderr

        assert "PONG" in ping(HOST, trusting)
        assert "PONG" in ping("localhost", {}, insecureSkipVerify=True)
        assert "self-signed certificate" in ping(HOST, {})
        assert "hostname mismatch" in ping("localhost", trusting)


@pytest.mark.parametrize(
    ("source", "lines", "fault"),
    [
        ({"address": []}, [["PING"]], "must list a server"),
        ({"address": ["no-port"]}, [["PING"]], "host:port"),
        ({"address": ["localhost:1"]}, [[]], "at least one word"),
    ],
)
def test_a_faulty_configuration_does_not_load(toolbox, source, lines, fault):
    config = [{"kind": "source", "name": "db", "type": "redis", **source}, tool("t", "redis", commands=lines)]
    assert fault in toolbox.run("validate", config=config).stderr


@pytest.fixture(params=["redis", "valkey"])
def cluster(request, tmp_path):
    """Two nodes of the real server of each name, with half of the slots each, and a source that knows the first."""
    program = conda_bin("valkey-server") / "valkey-server" if request.param == "valkey" else None
    with ExitStack() as stack:
        buses = [free_port(), free_port()]
        nodes = [
            stack.enter_context(
                RedisServer(tmp_path / str(bus), "--cluster-enabled", "yes", "--cluster-port", bus, program=program)
            )
            for bus in buses
        ]
        for number, node in enumerate(nodes):
            node.cli("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            node.cli("CLUSTER", "ADDSLOTSRANGE", number * 8192, number * 8192 + 8191)
        nodes[0].cli("CLUSTER", "MEET", HOST, nodes[1].port, buses[1])
        wait_until(lambda: all("cluster_state:ok" in node.cli("CLUSTER", "INFO") for node in nodes), "the cluster")
        yield nodes, nodes[0].source(**({"type": "valkey"} if program else {"clusterEnabled": True}))


@pytest.mark.builds("asan", "tsan")
def test_a_cluster_is_followed_as_its_slots_move(toolbox, upstream, cluster):
    (first, second), source = cluster
    type = source["type"]
    spread = commands("spread", "MSET a 1 b 2", "SET a 1", "SET b 2", "GET a", "GET b", type=type)
    atomic = commands("atomic", "MULTI", "INCR {a}n", "GET a", "EXEC", type=type)
    client = toolbox.serve([source, RUN | {"type": type}, spread, atomic]).client()
    crossed, *replies = client.rows("spread")
    assert "CROSSSLOT" in crossed and replies == ["OK", "OK", "1", "2"]
    assert (first.cli("KEYS", "*"), second.cli("KEYS", "*")) == ("b", "a")
    assert client.rows("atomic")[-1] == [1, "1"]
    assert "MOVED" not in first.cli("INFO", "errorstats") + second.cli("INFO", "errorstats")
    get = commands("get", "GET a", type=type)
    assert upstream.serve([source, get]).client().rows("get") == ["1"]

    slot, giver, taker = (
        first.cli("CLUSTER", "KEYSLOT", "b"),
        first.cli("CLUSTER", "MYID"),
        second.cli("CLUSTER", "MYID"),
    )
    second.cli("CLUSTER", "SETSLOT", slot, "IMPORTING", giver)
    first.cli("CLUSTER", "SETSLOT", slot, "MIGRATING", taker)
    assert first.cli("MIGRATE", HOST, second.port, "b", 0, 60000, "AUTH", PASSWORD) == "OK"
    assert run(client, "GET", "b") == "2" and "errorstat_ASK" in first.cli("INFO", "errorstats")
    for node in second, first:
        node.cli("CLUSTER", "SETSLOT", slot, "NODE", taker)
    assert run(client, "GET", "b") == "2"

    first.stop()
    assert run(client, "GET", "b") == "2"


def test_a_silent_node_does_not_use_up_the_time_of_every_call(toolbox, tmp_path):
    options = ["--cluster-enabled", "yes", "--cluster-port", free_port()]
    with RedisServer(tmp_path / "node", *options) as node, socket.create_server((HOST, 0)) as silent:
        addresses = [f"{HOST}:{silent.getsockname()[1]}", f"{HOST}:{node.port}"]
        source = node.source(address=addresses, clusterEnabled=True, queryTimeout="1s")
        client = toolbox.serve([source, commands("ping", "PING")], "--defer-source-connect").client()
        wait_until(lambda: not client.call("ping").get("isError"), "the second node to be used")


def test_redirects_that_never_end_are_an_error(toolbox, tmp_path):
    with RedisServer(tmp_path / "node", "--cluster-enabled", "yes", "--cluster-port", free_port()) as node:
        client = toolbox.serve([node.source(clusterEnabled=True), RUN]).client()
        words = ["EVAL", "return redis.error_reply(ARGV[1])", "0", f"MOVED 1 {node.address}"]
        node.cli("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        assert "stopped after 8 redirects" in client.tool_error("run", {"words": words})
