"""Two replicas behind nginx serve the official SDKs while one of them restarts."""

import asyncio
import itertools
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from toolbox_core import ToolboxSyncClient

from support import HOST, ROOT, WAIT_TIMEOUT, Daemon, find_program, free_port, is_listening, tool, wait_until

# The manual's blocks go in place of MANUAL.
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {}
http {
    log_format replicas $upstream_addr;
    access_log access.log replicas;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    MANUAL
}
"""
TENANTS = ["acme", "globex"]
WHO = tool(
    "who",
    "postgres-sql",
    statement="SELECT $1::text AS tenant, $2::int AS n",
    parameters=[{"name": "tenant", "type": "string", "secure": True}, {"name": "n", "type": "integer"}],
)


class Cluster:
    def __init__(self, toolbox, folder):
        self.toolbox, self.ports, front = toolbox, [free_port(), free_port()], free_port()
        self.url, self.replicas = f"http://{HOST}:{front}", {}
        manual = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)[1]
        manual = re.sub(r":500(\d)", lambda match: f":{[front, *self.ports][int(match[1])]}", manual)
        (folder / "nginx.conf").write_text(NGINX.replace("MANUAL", manual))
        command = [find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        self.nginx = Daemon(command, folder / "nginx.log", lambda: is_listening(front))
        self.access_log = folder / "access.log"

    def start(self, port, key="a key that the replicas share"):
        self.replicas[port] = self.toolbox.serve(port=port, env={"TOOLBOX_STATE_KEY": key})

    def stop(self, port):
        assert self.replicas[port].stop() == 0

    def answered_by(self):
        """The replica of each request so far. nginx lists those that it tried, in order."""
        return [int(line.rpartition(":")[2]) for line in self.access_log.read_text().split("\n")[:-1]]

    def wait_for_answers(self, port, count=20):
        goal = self.answered_by().count(port) + count
        wait_until(lambda: self.answered_by().count(port) >= goal, f"answers from port {port}")


@pytest.fixture
def cluster(toolbox, postgres, tmp_path):
    postgres.sql("CREATE TABLE notes (n int)")
    toolbox.write([postgres.source(), WHO, tool("edit", "postgres-execute-sql", writeMode="confirm")])
    cluster = Cluster(toolbox, tmp_path)
    for port in cluster.ports:
        cluster.start(port)
    with cluster.nginx:
        yield cluster


@pytest.mark.builds("asan", "tsan")
def test_a_rolling_restart_loses_no_call(cluster):
    done = threading.Event()

    def keep_calling(who, tenant):
        for n in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            assert json.loads(who(n=n)) == {"tenant": tenant, "n": n}

    with ToolboxSyncClient(cluster.url) as client, ThreadPoolExecutor(4) as pool:
        who = client.load_tool("who")
        callers = [pool.submit(keep_calling, who.bind_secure_param("tenant", t), t) for t in TENANTS * 2]
        try:
            for restarted, other in itertools.permutations(cluster.ports):
                cluster.wait_for_answers(restarted)
                cluster.stop(restarted)
                cluster.wait_for_answers(other)
                cluster.start(restarted)
                cluster.wait_for_answers(restarted)
        finally:
            done.set()
            for caller in callers:
                caller.result()


def write_with_consent(cluster, meanwhile):
    """The first replica asks, and `meanwhile` runs while the person thinks."""
    import mcp  # slow to import, so only the process that runs these tests does

    async def ask_person(*_):
        meanwhile()
        return mcp.types.ElicitResult(action="accept")

    async def write():
        async with mcp.Client(f"{cluster.url}/mcp", elicitation_callback=ask_person) as client:
            try:
                return await client.call_tool("edit", {"sql": "INSERT INTO notes VALUES (1)"})
            except mcp.MCPError as error:
                return error

    cluster.stop(cluster.ports[1])
    return asyncio.run(asyncio.wait_for(write(), WAIT_TIMEOUT))


@pytest.mark.parametrize("finisher", [0, 1], ids=["itself", "the other"])
def test_a_confirmed_write_outlives_the_replica_that_asked(cluster, postgres, finisher):
    def replace_replica():
        assert postgres.sql("TABLE notes") == ""
        cluster.stop(cluster.ports[0])
        cluster.start(cluster.ports[finisher])

    assert not write_with_consent(cluster, replace_replica).is_error
    assert postgres.sql("TABLE notes") == "1"


def test_a_replica_with_another_key_does_not_finish_the_write(cluster, postgres):
    def replace_replica():
        cluster.stop(cluster.ports[0])
        cluster.start(cluster.ports[1], key="a key that no other replica has")

    assert "TOOLBOX_STATE_KEY" in write_with_consent(cluster, replace_replica).message
    assert postgres.sql("TABLE notes") == ""
