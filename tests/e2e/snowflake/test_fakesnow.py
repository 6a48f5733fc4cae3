"""The snowflake source on fakesnow: the promises of every source, and its rows in Arrow."""

import json

import pytest

from e2e import test_contract
from e2e.test_contract import Engine, relay  # noqa: F401
from support import tool
from support.connector import Authority
from support.isolation import isolated_after
from support.ledger import Ledger, hold_trial
from support.reuse import adopt
from support.snowflake import ACCOUNT, LOGIN, QUERY, fakesnow_python
from support.stores import HTTP_OK, params
from support.warehouse_contract import ONLY_FOR_OTHERS, WAREHOUSE_GUARDS, contract_tools

pytestmark = pytest.mark.slow

EXECUTE = tool("sql", "snowflake-execute-sql")

# An expression, our cell, and upstream's where that differs.
TYPES = [
    ("true", True),
    ("-7::int", "-7"),
    ("'12345678901234567890123456789012345.678'::number(38, 3)", "12345678901234567890123456789012345.678"),
    ("-0.50::number(10, 2)", "-0.50"),
    ("1::float / 3", 1 / 3),
    ("'é😀'", "é😀"),
    ("to_binary('00ff', 'hex')", "AP8="),
    ("'1969-12-31'::date", "1969-12-31T00:00:00Z"),
    ("'03:04:05.12'::time", "03:04:05.12", "0001-01-01T03:04:05.12Z"),
    ("'2024-01-02 03:04:05.123456'::timestamp_ntz", "2024-01-02T03:04:05.123456Z"),
    ("'2024-01-02 03:04:05+01:00'::timestamp_tz", "2024-01-02T02:04:05Z"),
    ("'2024-01-02 03:04:05+01:00'::timestamp_ltz", "2024-01-02T02:04:05Z"),
    ("parse_json('[1]')", "[1]"),
    ("object_construct('a', 1)", '{"a":1}'),
    ("NULL::int", None),
]


@pytest.fixture
def engine(snowflake):
    tools = contract_tools("snowflake", "?", "SELECT SYSTEM$WAIT(600)", "SELECT CAST(? AS int)")
    endless = HTTP_OK + b'{"data":{"rowset":[', b'["a row"],'
    return Engine(snowflake.source(), tools, lambda: len(snowflake.waiting), snowflake.port, WAREHOUSE_GUARDS, endless)


adopt(test_contract, globals(), without=[*ONLY_FOR_OTHERS, "upstream_gives"])


class SnowflakeLedger(Ledger):
    def is_busy(self):
        return self.database.lock.locked()


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, snowflake):
    ledger = SnowflakeLedger(
        snowflake, "snowflake", lambda _: "true", returning=(), table_options=" ", counts_rows=False
    )
    hold_trial(toolbox, ledger, 1, 100)


@isolated_after(fakesnow_python)
def test_upstream_sends_and_reads_the_same(toolbox, upstream, snowflake, tmp_path):
    proxy = Authority(tmp_path)
    (tmp_path / "roots.pem").write_text(proxy.pem)
    snowflake.proxy_tls = proxy.server_context("Snowflake", [f"{ACCOUNT}.snowflakecomputing.com"])
    env = {"https_proxy": snowflake.url, "SSL_CERT_FILE": str(tmp_path / "roots.pem"), "HOME": str(tmp_path)}
    env |= {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "SF_OCSP_RESPONSE_CACHE_SERVER_ENABLED": "false"}
    values = {"string": "it's \\", "integer": -3, "float": 2.5, "boolean": True}
    tools = [tool(type, "snowflake-sql", statement="SELECT ? AS a", parameters=params(a=type)) for type in values]
    config = [snowflake.source(host=None, port=None, protocol=None), EXECUTE, *tools]
    snowflake.sql("CREATE TABLE t (a int)")
    seen = []
    for launcher, which in (toolbox, 0), (upstream, -1):
        client = launcher.serve(config, env=env).client()
        snowflake.chunks = 2
        rows = client.rows("sql", {"sql": "SELECT " + ", ".join(f"{sql} AS c{n}" for n, (sql, *_) in enumerate(TYPES))})
        assert rows == [{f"C{n}": cells[which] for n, (_, *cells) in enumerate(TYPES)}] * 3
        snowflake.chunks = 0
        results = [client.rows(type, {"a": value}) for type, value in values.items()]
        results.append(client.rows("sql", {"sql": "INSERT INTO t VALUES (1), (2)"}))
        login = snowflake.asked(LOGIN)[-1]
        choices = {key: login.query[key] for key in ("databaseName", "schemaName", "warehouse", "roleName")}
        names = [
            login.json["data"][key] for key in ("ACCOUNT_NAME", "LOGIN_NAME", "CLIENT_APP_ID", "CLIENT_APP_VERSION")
        ]
        bindings = [request.json["bindings"] for request in snowflake.asked(QUERY)[-5:-1]]
        seen.append([client.tools(), results, choices, names, bindings, login.headers["Host"].partition(":")[0]])
    assert seen[0] == seen[1]


def test_the_prebuilt_set_describes_tables(toolbox, snowflake, tmp_path):
    snowflake.sql("CREATE TABLE listed (a int NOT NULL, b text); CREATE TABLE other (c int)")
    proxy = Authority(tmp_path)
    (tmp_path / "roots.pem").write_text(proxy.pem)
    snowflake.proxy_tls = proxy.server_context("Snowflake", [f"{ACCOUNT}.snowflakecomputing.com"])
    env = {f"SNOWFLAKE_{key.upper()}": str(value) for key, value in snowflake.source(warehouse="w", role="r").items()}
    env |= {"https_proxy": snowflake.url, "SSL_CERT_FILE": str(tmp_path / "roots.pem")}
    client = toolbox.serve(None, "--prebuilt", "snowflake", env=env).client()
    assert len(client.rows("list_tables", {"table_names": ""})) == 2
    [table] = client.rows("list_tables", {"table_names": "nothing, Listed"})
    assert [column["column_name"] for column in json.loads(table["OBJECT_DETAILS"])["columns"]] == ["A", "B"]
