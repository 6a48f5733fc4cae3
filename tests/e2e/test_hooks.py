"""A source's dial and credentials hooks, set by hooked_program.c, as a cloud's connector would set them."""

import ssl
import subprocess

import pytest

from support import tool, unavailable, wait_until
from support.certificates import make_certificate
from support.databases import PASSWORD
from support.process import BUILDS
from support.relay import Relay
from support.system import WAIT_TIMEOUT, free_port

# The options that a link with its own TLS satisfies, a large result, an endless query, and the count of those that run.
ENGINES = {
    "postgres": (
        {"sslmode": "verify-full"},
        "SELECT repeat('x', 1000000) AS v",
        "SELECT pg_sleep(3600)",
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
    ),
    "mariadb": (
        {"tls": "true"},
        "SELECT REPEAT('x', 1000000) AS v",
        # Unlike SLEEP, this does not notice a closed socket.
        "SELECT MAX(a.ID + b.ID + c.ID + d.ID + e.ID) FROM "
        + ", ".join(f"information_schema.COLLATIONS {alias}" for alias in "abcde"),
        "SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE 'SELECT MAX%'",
    ),
}


@pytest.mark.parametrize("link", ["plain", "tls"])
@pytest.mark.parametrize("engine", ENGINES)
def test_every_connection_and_cancel_goes_through_the_hooks(toolbox, request, engine, link):
    program = BUILDS["asan"] / "e2e/hooked_program"
    if not program.exists():
        unavailable(f"{program} is not built")
    database = request.getfixturevalue(engine)
    demands, large, endless, running = ENGINES[engine]
    source = database.source(port=free_port(), password="outdated", queryParams=demands if link == "tls" else {})
    type = f"{source['type']}-sql"
    tools = [tool("large", type, statement=large), tool("endless", type, statement=endless, queryTimeout="1s")]
    toolbox.write([source | {"maxConnections": 1}, *tools])
    make_certificate(toolbox.dir, "proxy")
    proxy_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    proxy_tls.load_cert_chain(toolbox.dir / "proxy.pem", toolbox.dir / "proxy.key")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}

    with (
        Relay(database.server.port, proxy_tls if link == "tls" else None) as proxy,
        subprocess.Popen([program, str(proxy.port), link], cwd=toolbox.dir, env=toolbox.env, **pipes) as hooked,
    ):

        def call(name):
            print(name, file=hooked.stdin)
            dials, readings, text = hooked.stdout.readline().rstrip().split(" ", 2)
            return int(dials), int(readings), text

        assert "unable to get the credentials" in call("large")[2]
        (toolbox.dir / "password").write_text(PASSWORD)
        expected = f'[{{"v":"{"x" * 1000000}"}}]'
        wait_until(lambda: call("large")[2] == expected, "the new password to be used")
        dials, readings, _ = call("large")
        assert dials == 1

        assert "timed out" in call("endless")[2]
        wait_until(lambda: database.sql(running) == "0", "the cancel to arrive")
        later_dials, later_readings, text = call("large")
        assert text == expected and later_dials > dials
        assert engine == "postgres" or later_readings > readings  # only MySQL logs in to cancel
        hooked.stdin.close()
        assert hooked.wait(WAIT_TIMEOUT) == 0
