"""`callerLimits`, turns among callers, and --state-source."""

import contextlib
import queue
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import HOST, WAIT_TIMEOUT, RpcError, free_port, rows_of, tool, wait_until
from support.bigquery import JOB, failure
from support.issuer import Issuer
from support.stores import RedisServer
from support.wire import samples_of

threaded = pytest.mark.builds("asan", "tsan")

TENANT = {"name": "tenant", "type": "string", "secure": True}
ACME, GLOBEX = {"tenant": "acme-4711"}, {"tenant": "globex-0815"}
STATE_KEY = {"TOOLBOX_STATE_KEY": "a secret of the replicas"}


def echo(name="echo", **fields):
    return tool(name, "sqlite-sql", statement="SELECT length(?) > 0 AS ok", parameters=[TENANT], **fields)


def by_tenant(**limits):
    return {"callerLimits": {"by": "tenant", **limits}}


def passes(client, name, caller=None):
    result = client.call(name, secure=caller)
    assert not result.get("isError") or "limit" in result["content"][0]["text"], result
    return not result.get("isError")


class Gate:
    """An HTTP service whose requests each wait until the test lets them go, and tools that call it."""

    def __init__(self, web):
        self.web, self.arrivals, self.held = web, queue.Queue(), {}
        web.routes["/gate"] = self._hold

    def _hold(self, request):
        label = re.search(r"label=(\w+)", request.target)[1]
        self.held[label] = threading.Event()
        self.arrivals.put(label)
        self.held[label].wait(WAIT_TIMEOUT)
        return {"label": label}

    @staticmethod
    def tool(name="gate", **fields):
        parameters = [{"name": "label", "type": "string"}, TENANT]
        described = [{"description": "A value.", **parameter} for parameter in parameters]
        return tool(name, "http", method="GET", path="/gate", queryParams=described, **fields)

    @staticmethod
    def send(client, label, caller, name="gate"):
        return client.send(client.call_message(name, {"label": label}, caller))

    def next(self):
        return self.arrivals.get(timeout=WAIT_TIMEOUT)

    def release(self, label):
        self.held[label].set()


@pytest.fixture
def gate(web):
    gate = Gate(web)
    yield gate
    for event in gate.held.values():
        event.set()


@pytest.fixture
def replicas(toolbox, redis):
    """Starts servers on one state source."""

    def start(config, count=2, state=None, env=None):
        config = [*config, redis.source(name="state") | (state or {})]
        return [toolbox.serve(config, "--state-source=state", env=STATE_KEY | (env or {})) for _ in range(count)]

    return start


@pytest.fixture(params=["alone", "replicas"])
def servers(request, toolbox):
    """The same for two replicas, or gives one plain server twice: the limits have to mean the same."""
    if request.param == "replicas":
        return request.getfixturevalue("replicas")
    return lambda config, env=None: [toolbox.serve(config, env=env)] * 2


@threaded
def test_waiting_calls_are_served_in_turn_among_callers(toolbox, web, gate):
    server = toolbox.serve([web.source(maxConnections=1, **by_tenant()), gate.tool()])
    client = server.client()
    pending = [gate.send(client, "a0", ACME)]
    order = [gate.next()]
    for waiting, label in enumerate(["a1", "a2", "a3", "g1", "g2"], 1):
        pending.append(gate.send(client, label, ACME if label[0] == "a" else GLOBEX))
        wait_until(lambda n=waiting: samples_of(server)['toolbox_pool_queued_calls{source="db"}'] == n, "the call")
    for _ in range(5):
        gate.release(order[-1])
        order.append(gate.next())
    assert order == ["a0", "a1", "g1", "a2", "g2", "a3"]
    gate.release(order[-1])
    assert all(rows_of(client.finish(call).json["result"]) for call in pending)


@threaded
def test_calls_per_minute_are_exact_and_name_no_caller(toolbox, sqlite, servers):
    both = servers([sqlite.source(**by_tenant(callsPerMinute=10)), echo()])
    clients = [server.client() for server in both]
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(lambda n: passes(clients[n % 2], "echo", ACME), range(30))) == 10
    error = clients[0].tool_error("echo", secure=ACME)
    assert re.search(r'limit of 10 calls per minute on source "db"; try again in (\d+s|1m0s)$', error), error
    assert passes(clients[1], "echo", GLOBEX)
    shown = error + "".join(server.log + server.fetch("GET", "/metrics").text for server in both)
    assert "acme" not in shown


def test_a_tool_adds_to_the_limits_of_its_source_and_lifts_none(sqlite, servers):
    tools = [echo("strict", callerLimits={"callsPerMinute": 1}), echo("lax", callerLimits={"callsPerMinute": 100})]
    first, second = (server.client() for server in servers([sqlite.source(**by_tenant(callsPerMinute=3)), *tools]))
    assert passes(first, "strict", ACME)
    assert 'on tool "strict"' in second.tool_error("strict", secure=ACME)  # which the source does not count
    assert [passes(first, "lax", ACME) for _ in range(3)] == [True, True, False]
    assert passes(second, "strict", GLOBEX)


def test_without_a_parameter_the_caller_is_the_subject_or_else_anybody(toolbox, sqlite):
    with Issuer() as issuer:
        limits = {"callsPerMinute": 1}
        subject_of_staff = {"name": "who", "type": "string", "authServices": [{"name": "staff", "field": "sub"}]}
        tools = [
            tool("open", "sqlite-sql", statement="SELECT 1"),
            tool("staff", "sqlite-sql", statement="SELECT 1", authRequired=["staff"]),
            tool("own", "sqlite-sql", statement="SELECT ?", parameters=[subject_of_staff]),
            tool("pause", "wait", None, timeout="1s", callerLimits=limits),
        ]
        services = [issuer.service("extra"), issuer.service("staff")]
        server = toolbox.serve([sqlite.source(callerLimits=limits), *services, *tools], "--enable-api")

        def signed_in(subject, **more):
            return server.client(headers={"staff_token": issuer.token(sub=subject), **more})

        assert passes(signed_in("ann"), "staff") and passes(signed_in("bob"), "open")
        assert not passes(signed_in("ann"), "open")
        for needs_staff in "staff", "own":
            assert not passes(signed_in("ann", extra_token=issuer.token(sub="other")), needs_staff)
    assert passes(server.client(), "open")
    assert "limit" in server.fetch("POST", "/api/tool/open/invoke", {}).text
    server.client().rows("pause", {"duration": "1ms"})
    assert "limit" in server.client().tool_error("pause", {"duration": "1ms"})


def test_a_reload_keeps_the_counts_and_applies_new_limits(toolbox, sqlite):
    server = toolbox.serve([sqlite.source(**by_tenant(callsPerMinute=1)), echo()], "--config=tools.yaml")
    assert [passes(server.client(), "echo", ACME) for _ in range(2)] == [True, False]
    changed = [sqlite.source(maxConnections=2, **by_tenant(callsPerMinute=2)), echo()]
    toolbox.write(changed, "next").replace(toolbox.dir / "tools.yaml")
    server.wait_for_log("Reloaded")
    assert [passes(server.client(), "echo", ACME) for _ in range(2)] == [True, False]


@threaded
def test_a_caller_at_its_concurrent_calls_waits_while_others_go_ahead(web, gate, servers):
    tools = [gate.tool(), gate.tool("short_timeout", queryTimeout="200ms")]
    first, second = (server.client() for server in servers([web.source(**by_tenant(concurrentCalls=2)), *tools]))
    pending = [gate.send(first, "a1", ACME), gate.send(second, "a2", ACME)]
    assert {gate.next(), gate.next()} == {"a1", "a2"}
    abandoned = gate.send(first, "never", ACME)
    pending.append(gate.send(second, "a3", ACME))
    error = first.tool_error("short_timeout", {"label": "late"}, ACME)
    assert "busy" in error and "limit of concurrent calls" in error and "acme" not in error
    abandoned.close()
    pending.append(gate.send(first, "g1", GLOBEX))
    assert gate.next() == "g1"

    gate.release("a1")
    assert gate.next() == "a3"
    for label in "a2", "a3", "g1":
        gate.release(label)
    assert all(rows_of(first.finish(call).json["result"]) for call in pending)
    assert gate.arrivals.empty()


@threaded
def test_concurrent_calls_hold_under_load_and_hang_ups(web, servers):
    lock, running, most = threading.Lock(), {"gate": 0, "narrow": 0}, {"all": 0, "narrow": 0}

    def count(request):
        name = re.search(r"label=(\w+)", request.target)[1]
        with lock:
            running[name] += 1
            most.update(all=max(most["all"], sum(running.values())), narrow=max(most["narrow"], running["narrow"]))
        threading.Event().wait(0.01)
        with lock:
            running[name] -= 1
        return {"ok": True}

    web.routes["/gate"] = count
    tools = [Gate.tool(), Gate.tool("narrow", callerLimits={"concurrentCalls": 1})]
    clients = [server.client() for server in servers([web.source(**by_tenant(concurrentCalls=3)), *tools])]

    def call(number):
        name = "narrow" if number % 3 == 0 else "gate"
        return clients[number % 2].rows(name, {"label": name}, ACME)

    with ThreadPoolExecutor(12) as threads:
        assert all(threads.map(call, range(48)))
        assert most["all"] <= 3 and most["narrow"] == 1
        list(threads.map(lambda n: Gate.send(clients[n % 2], "narrow", ACME, "narrow").close(), range(24)))
        assert all(threads.map(call, range(6)))


@threaded
def test_bytes_are_reserved_before_a_job_and_corrected_after_it(google, servers):
    def report(estimate, billed):
        google.statistics["totalBytesProcessed"] = str(estimate)
        statistics = {"query": {"totalBytesBilled": str(billed)}}
        google.routes[JOB] = {"status": {"state": "DONE"}, "statistics": statistics}

    query = tool("query", "bigquery-sql", statement="SELECT @tenant", parameters=[TENANT])
    config = [google.source(**by_tenant(bytesBilledPerDay=1000)), query]
    first, second = (server.client() for server in servers(config, env=google.env))

    report(estimate=600, billed=100)
    usual, ended = google.results, threading.Event()
    google.results = lambda _: ended.wait(WAIT_TIMEOUT) and usual
    running = first.send(first.call_message("query", secure=ACME))
    wait_until(lambda: google.jobs, "the job")
    error = second.tool_error("query", secure=ACME)
    assert "limit of 1000 bytes billed per day" in error and "400 are left" in error and "try again in 2" in error
    assert len(google.jobs) == 1
    ended.set()
    rows_of(first.finish(running).json["result"])

    report(estimate=900, billed=0)
    google.next["submit"].append(failure(400, "invalidQuery"))
    google.routes[JOB] = failure(404, "notFound")
    assert "It failed" in second.tool_error("query", secure=ACME)
    report(estimate=900, billed=5000)
    assert passes(second, "query", ACME)
    report(estimate=0, billed=0)
    assert not passes(first, "query", ACME) and passes(first, "query", GLOBEX)
    report(estimate=1001, billed=0)
    assert "try again" not in first.tool_error("query", secure=GLOBEX)


def test_the_state_source_holds_keyed_hashes_that_expire(toolbox, sqlite, redis, replicas):
    config = [sqlite.source(**by_tenant(callsPerMinute=1, concurrentCalls=1)), echo()]
    [server] = replicas(config, 1)
    [stranger] = replicas(config, 1, env={"TOOLBOX_STATE_KEY": "another"})
    assert passes(server.client(), "echo", ACME) and passes(stranger.client(), "echo", ACME)
    keys = redis.cli("KEYS", "*").split()
    assert len(keys) == 2 and all(re.fullmatch(r"toolbox:\{calls:db\}:[0-9a-f]{32}", key) for key in keys)
    assert all(0 < int(redis.cli("PTTL", key)) <= 60_000 for key in keys)
    assert not passes(server.client(), "echo", ACME)
    for key in keys:
        redis.cli("PEXPIRE", key, 1)
    wait_until(lambda: passes(server.client(), "echo", ACME), "the next minute")


@threaded
def test_only_limited_calls_fail_while_the_state_source_is_down(sqlite, redis, replicas):
    limited = [echo("rate", **by_tenant(callsPerMinute=100)), echo("slots", **by_tenant(concurrentCalls=1))]
    [server] = replicas([sqlite.source(), echo("free"), *limited], 1, state={"queryTimeout": "1s"})
    client = server.client()

    def assert_only_limited_calls_fail():
        pending = [client.send(client.call_message(name, secure=ACME)) for name in ("rate", "slots")]
        assert passes(client, "free", ACME)
        for call in pending:
            assert 'state source "state" is unavailable' in client.finish(call).json["result"]["content"][0]["text"]

    redis.process.send_signal(signal.SIGSTOP)
    try:
        assert_only_limited_calls_fail()
    finally:
        redis.process.send_signal(signal.SIGCONT)
    redis.stop()
    assert_only_limited_calls_fail()
    redis.start()
    assert passes(client, "rate", ACME) and passes(client, "slots", ACME)


@pytest.mark.slow
@threaded
def test_a_place_lasts_while_its_call_runs_and_lapses_when_its_replica_dies(web, gate, replicas):
    tools = [gate.tool(), gate.tool("short_timeout", queryTimeout="17s")]
    doomed, other = replicas([web.source(**by_tenant(concurrentCalls=1)), *tools])
    with contextlib.closing(gate.send(doomed.client(), "first", ACME)):
        assert gate.next() == "first"
        assert "busy" in other.client().tool_error("short_timeout", {"label": "early"}, ACME)
        doomed.kill()
    with contextlib.closing(gate.send(other.client(), "second", ACME)):
        assert gate.next() == "second"
        gate.release("second")


@pytest.mark.slow
def test_the_state_source_may_be_a_cluster(toolbox, sqlite, tmp_path):
    buses = [free_port(), free_port()]
    with contextlib.ExitStack() as stack:
        flags = ["--cluster-enabled", "yes", "--cluster-port"]
        nodes = [stack.enter_context(RedisServer(tmp_path / str(bus), *flags, bus)) for bus in buses]
        for number, node in enumerate(nodes):
            node.cli("CLUSTER", "ADDSLOTSRANGE", number * 8192, number * 8192 + 8191)
        nodes[0].cli("CLUSTER", "MEET", HOST, nodes[1].port, buses[1])
        wait_until(lambda: all("cluster_state:ok" in node.cli("CLUSTER", "INFO") for node in nodes), "the cluster")
        limits = by_tenant(callsPerMinute=1, concurrentCalls=1)
        config = [nodes[0].source(name="state", clusterEnabled=True), sqlite.source(**limits), echo(**limits)]
        client = toolbox.serve(config, "--state-source=state", env=STATE_KEY).client()
        assert [passes(client, "echo", caller) for caller in (ACME, GLOBEX, ACME)] == [True, True, False]


@threaded
def test_a_confirmation_is_good_once_among_replicas(sqlite, redis, replicas):
    sqlite.sql("CREATE TABLE notes (body text)")
    config = [sqlite.source(writeMode="confirm", callerLimits={"callsPerMinute": 3}), tool("sql", "sqlite-execute-sql")]
    first, second = (server.client(capabilities={"elicitation": {"form": {}}}) for server in replicas(config))
    insert = {"sql": "INSERT INTO notes VALUES ('a')"}
    accepted, declined, stranded = (first.call("sql", insert) for _ in range(3))

    def answer(client, question, action):
        responses = {"confirm": {"action": action}}
        return client.call("sql", insert, requestState=question["requestState"], inputResponses=responses)

    rows_of(answer(second, accepted, "accept"))
    assert answer(second, declined, "decline")["isError"]
    for question in accepted, declined:
        with pytest.raises(RpcError, match="used already"):
            answer(first, question, "accept")
    redis.stop()
    assert "nothing was run" in answer(first, stranded, "accept")["content"][0]["text"]
    assert sqlite.sql("SELECT count(*) FROM notes") == "1"


def test_limits_that_cannot_be_kept_do_not_load(toolbox, sqlite):
    faulty = [
        sqlite.source("billed", callerLimits={"bytesBilledPerDay": 1}),
        sqlite.source("none", callerLimits={"concurrentCalls": 0}),
        sqlite.source(),
        echo("misspelt", callerLimits={"by": "tenant_id"}),
        echo("billed", callerLimits={"bytesBilledPerDay": 1}),
    ]
    faults = toolbox.run("validate", config=faulty).stderr
    for expected in [
        'source "billed": "callerLimits": only a bigquery source can enforce "bytesBilledPerDay"',
        'tool "billed": "callerLimits": only a bigquery source',
        '"concurrentCalls" must be at least 1',
        '"by" names "tenant_id", which is no parameter of this tool',
    ]:
        assert expected in faults
    unused = toolbox.run("validate", config=[sqlite.source(callerLimits={"by": "tenant_id"}), echo()])
    assert unused.returncode == 1 and "no parameter of any of its tools" in unused.stderr
    for name, expected in ("db", "redis or valkey"), ("other", "does not exist"):
        done = toolbox.run("--stdio", "--state-source", name, config=[sqlite.source()])
        assert done.returncode == 1 and expected in done.stderr
