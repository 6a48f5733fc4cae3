"""A check that the way of running cannot make is named in a warning."""

from support import tool
from support.issuer import Issuer


def test_stdio_and_invoke_warn_of_what_they_do_not_check(toolbox, sqlite):
    def query(name, **fields):
        return tool(name, "sqlite-sql", statement="SELECT 1 AS n", **fields)

    with Issuer() as issuer:
        tools = [query("scoped", scopesRequired=["read"]), query("staff", authRequired=["staff"]), query("open")]
        server = toolbox.stdio([sqlite.source(), issuer.service(mcpEnabled=True), *tools], "--allowed-hosts=a")
        assert server.client().rows("scoped") == [{"n": 1}]
        warnings = {
            name: toolbox.run("invoke", name, "--log-level=warn").stderr for name in ("scoped", "staff", "open")
        }

    assert 'scopesRequired\\" is not checked for these tools: scoped"' in server.log
    assert 'every call of these tools will fail: staff"' in server.log
    assert 'mcpEnabled\\" guards nothing' in server.log and "--allowed-hosts has no effect" in server.log
    assert "scopesRequired" in warnings["scoped"] and "authRequired" in warnings["staff"]
    assert "invoke" not in warnings["open"]
