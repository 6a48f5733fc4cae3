"""The mssql and cloud-sql-mssql sources, on a stand-in that upstream's driver and FreeTDS's tsql accept too."""

import base64
import json
import struct
import subprocess
import uuid

import pytest

from support import HOST, WAIT_TIMEOUT, find_program, tds, tool, wait_until
from support.connector import Authority, CloudInstance
from support.databases import PASSWORD, USER
from support.isolation import isolated
from support.mssql import SqlServer
from support.stores import array_of, params
from support.tds import LATIN, counted, in_pieces, utf16
from support.warehouse_contract import assert_memory_stays_flat

EXECUTE = tool("sql", "mssql-execute-sql")
GUID = uuid.UUID("01234567-89ab-cdef-0123-456789abcdef")
DAY = (738886).to_bytes(3, "little")  # 2024-01-02
TIME = (110451234567).to_bytes(5, "little")  # 03:04:05.1234567
OLD_TEXT = counted(bytes(16)) + bytes(8)
TABLE_NAME = b"\x01" + counted(utf16("t"), 2, 2)


def encoded(data):
    return base64.b64encode(data if isinstance(data, bytes) else data.encode()).decode()


def money(amount):
    return struct.pack("<iI", amount >> 32, amount & 0xFFFFFFFF)


# A type's name, its TYPE_INFO, a value, our cell, and upstream's where that differs.
TYPES = [
    ("bit", b"\x68\x01", counted(b"\x01"), True),
    ("tinyint", b"\x26\x01", counted(b"\xff"), 255),
    ("smallint", b"\x34", struct.pack("<h", -32768), -32768),
    ("int", b"\x38", struct.pack("<i", -7), -7),
    ("bigint", b"\x26\x08", counted(struct.pack("<q", 2**63 - 1)), 2**63 - 1),
    ("real", b"\x6d\x04", counted(struct.pack("<f", 0.1)), 0.10000000149011612),
    ("float", b"\x6d\x08", counted(struct.pack("<d", 1 / 3)), 1 / 3),
    (
        "decimal",
        b"\x6a\x11\x26\x02",
        counted(b"\0" + (10**38 - 10).to_bytes(16, "little")),
        f"-{'9' * 36}.90",
        encoded(f"-{'9' * 36}.90"),
    ),
    ("numeric", b"\x6c\x05\x05\x03", counted(b"\x01" + struct.pack("<I", 5)), "0.005", encoded("0.005")),
    ("money", b"\x6e\x08", counted(money(-(2**63))), "-922337203685477.5808", encoded("-922337203685477.5808")),
    ("smallmoney", b"\x6e\x04", counted(struct.pack("<i", 5)), "0.0005", encoded("0.0005")),
    ("date", b"\x28", counted(DAY), "2024-01-02T00:00:00Z"),
    ("first_date", b"\x28", counted(bytes(3)), "0001-01-01T00:00:00Z"),
    ("time", b"\x29\x07", counted(TIME), "03:04:05.1234567", "0001-01-01T03:04:05.1234567Z"),
    ("datetime2", b"\x2a\x07", counted(TIME + DAY), "2024-01-02T03:04:05.1234567Z"),
    ("datetimeoffset", b"\x2b\x07", counted(TIME + DAY + struct.pack("<h", -210)), "2024-01-01T23:34:05.1234567-03:30"),
    ("datetime", b"\x6f\x08", counted(struct.pack("<iI", -1, 302)), "1899-12-31T00:00:01.007Z"),
    ("smalldatetime", b"\x6f\x04", counted(struct.pack("<HH", 65535, 61)), "2079-06-06T01:01:00Z"),
    ("char", b"\xaf\x04\0" + LATIN, counted(b"a\x80  ", 2), "a€  "),
    ("varchar", b"\xa7\x10\0" + LATIN, counted(b"", 2), ""),
    ("cyrillic", b"\xa7\x10\0\x19\x04\xd0\0\0", counted("да".encode("cp1251"), 2), "да"),
    ("varchar_max", b"\xa7\xff\xff" + LATIN, in_pieces(b"\xe9" * 9000), "é" * 9000),
    ("nchar", b"\xef\x04\0" + LATIN, counted(utf16("名 "), 2), "名 "),
    ("nvarchar", b"\xe7\x10\0" + LATIN, counted(utf16("😀\0"), 2), "😀\0"),
    ("text", b"\x23\xff\xff\xff\x7f" + LATIN + TABLE_NAME, OLD_TEXT + counted(b"old", 4), "old"),
    ("ntext", b"\x63\xfe\xff\xff\x7f" + LATIN + TABLE_NAME, OLD_TEXT + counted(utf16("alt"), 4), "alt"),
    ("xml", b"\xf1\0", in_pieces(utf16("<é/>")), "<é/>"),
    ("binary", b"\xad\x02\0", counted(b"\0\xff", 2), "AP8="),
    ("varbinary_max", b"\xa5\xff\xff", in_pieces(b""), ""),
    ("image", b"\x22\xff\xff\xff\x7f" + TABLE_NAME, OLD_TEXT + counted(b"\x01", 4), "AQ=="),
    (
        "hierarchyid",
        b"\xf0\x7c\x03" + counted(utf16("x"), 1, 2) * 3 + counted(utf16("y"), 2, 2),
        in_pieces(b"X"),
        "WA==",
    ),
    ("uniqueidentifier", b"\x24\x10", counted(GUID.bytes_le), str(GUID).upper(), encoded(GUID.bytes_le)),
]


def script_all_types(mssql):
    nullable = [(name, info) for name, info, *_ in TYPES if len(info) > 1 or info == b"\x28"]
    mssql.script["SELECT all_types"] = (
        tds.head(type[:2] for type in TYPES) + tds.row(type[2] for type in TYPES) + tds.done(count=1)
    )
    mssql.script["SELECT all_nulls"] = tds.head(nullable) + b"\xd2" + b"\xff" * ((len(nullable) + 7) // 8) + tds.done()


def run(client, sql):
    return client.rows("sql", {"sql": sql})


def test_every_type_keeps_its_value(toolbox, mssql):
    script_all_types(mssql)
    mssql.script["SELECT variant"] = (
        tds.head([("v", b"\x62\x49\x1f\0\0")]) + tds.row([counted(b"\x38\0\x07\0\0\0", 4)]) + tds.done()
    )
    client = toolbox.serve([mssql.source(), EXECUTE]).client()
    assert run(client, "SELECT all_types") == [{name: ours for name, _, _, ours, *_ in TYPES}]
    assert set(run(client, "SELECT all_nulls")[0].values()) == {None}
    assert "sql_variant; cast it" in client.tool_error("sql", {"sql": "SELECT variant"})
    assert run(client, "SELECT 1 AS a") == [{"a": 1}]


@pytest.mark.slow
def test_upstream_reads_and_sends_the_same(toolbox, upstream, mssql):
    script_all_types(mssql)
    values = {"string": "it's é😀", "integer": -(2**53), "float": 0.1, "boolean": True}
    tools = [
        tool(type, "mssql-sql", statement="SELECT @v AS a, @p2 AS b", parameters=params(v=type, w=type))
        for type in values
    ]
    ours, theirs = (each.serve([mssql.source(), EXECUTE, *tools]).client() for each in (toolbox, upstream))
    assert ours.tools() == theirs.tools()
    assert run(theirs, "SELECT all_types") == [{name: cells[-1] for name, _, _, *cells in TYPES}]
    for sql in (
        "SELECT all_nulls",
        "SELECT 1 AS a WHERE 0",
        "SELECT 1 AS a; SELECT 2 AS b",
        "CREATE TABLE IF NOT EXISTS t (a)",
    ):
        assert run(ours, sql)[:1] == run(theirs, sql), sql
    for type, value in [*values.items(), ("string", ""), ("string", "long " * 2000)]:
        assert ours.rows(type, {"v": value, "w": value}) == theirs.rows(type, {"v": value, "w": value})
    assert all(
        "mssql: no such table: missing" in each.tool_error("sql", {"sql": "SELECT * FROM missing"})
        for each in (ours, theirs)
    )


@pytest.mark.slow
@pytest.mark.parametrize("encrypt", ["true", "strict", "disable"])
def test_upstream_takes_the_same_values_of_encrypt(upstream, mssql, encrypt):
    upstream.serve([mssql.source(encrypt=encrypt), EXECUTE], env={"SSL_CERT_FILE": mssql.roots})
    assert mssql.logins[-1]["tls"] == {"true": True, "strict": "strict", "disable": False}[encrypt]


@pytest.mark.slow
def test_tsql_accepts_the_stand_in(mssql):
    script_all_types(mssql)
    command = [find_program("tsql"), "-H", HOST, "-p", str(mssql.port), "-U", USER, "-P", PASSWORD, "-J", "UTF-8"]
    mssql.script["SELECT all_types\n"] = mssql.script["SELECT all_types"]
    done = subprocess.run(command, input="SELECT all_types\ngo\n", capture_output=True, text=True, timeout=WAIT_TIMEOUT)
    assert all(text in done.stdout for text in ["9223372036854775807", "да", str(GUID).upper(), "(1 row affected)"])


@pytest.mark.parametrize(
    ("encrypt", "offer", "trusts", "outcome"),
    [
        (None, tds.LOGIN_ONLY, False, True),
        (None, tds.UNENCRYPTED, False, False),
        ("true", tds.REQUIRED, True, True),
        ("strict", tds.LOGIN_ONLY, True, "strict"),
        ("disable", tds.LOGIN_ONLY, False, False),
        ("true", tds.LOGIN_ONLY, False, "certificate is refused"),
        ("strict", tds.LOGIN_ONLY, False, "certificate is refused"),
        ("true", tds.UNENCRYPTED, True, "does not offer encryption"),
        ("disable", tds.REQUIRED, False, "requires encryption"),
    ],
)
def test_encrypt_decides_what_protects_the_login(toolbox, mssql, encrypt, offer, trusts, outcome):
    mssql.encryption = offer
    env = {"SSL_CERT_FILE": mssql.roots} if trusts else {}
    done = toolbox.run("validate", "--connect", config=[mssql.source(encrypt=encrypt)], env=env)
    if outcome in (True, False, "strict"):
        assert done.returncode == 0 and [login["tls"] for login in mssql.logins] == [outcome], done.stderr
    else:
        assert outcome in done.stderr and not mssql.logins


def test_a_redirect_is_followed_with_tls_and_a_wrong_password_is_not_shown(toolbox, mssql, tmp_path_factory):
    with SqlServer(tmp_path_factory.mktemp("gateway")) as gateway:
        gateway.redirect = mssql.port
        assert toolbox.invoke("sql", {"sql": "SELECT 1 AS a"}, config=[gateway.source(), EXECUTE]) == [{"a": 1}]
        assert mssql.logins[0].items() >= {"tls": True, "server": HOST, "database": "shop"}.items()
        strict = [gateway.source(encrypt="true")]  # the second server's certificate is of another authority
        assert (
            "refused"
            in toolbox.run("validate", "--connect", config=strict, env={"SSL_CERT_FILE": gateway.roots}).stderr
        )
    done = toolbox.run("validate", "--connect", config=[mssql.source(password=f"{PASSWORD}2")])
    assert "Login failed" in done.stderr and PASSWORD not in done.stderr


def test_parameters_go_apart_from_the_text(toolbox, mssql):
    parameters = params(id="integer", name="string", tags=array_of("string"))
    tools = [
        tool("call", "mssql-sql", statement="EXEC p @id = @id, @n = @p2, @t = @tags", parameters=parameters),
        tool("bare", "mssql-sql", statement="dbo.p", parameters=parameters[:2]),
    ]
    client = toolbox.serve([mssql.source(), *tools]).client()
    client.call("call", {"id": 7, "name": "", "tags": ["a"]})
    client.call("bare", {"id": 7, "name": "x"})
    call, bare = (request for request in mssql.requests if request.procedure == "sp_executesql")
    assert (call.text, call.arguments) == (tools[0]["statement"], {"@id": 7, "@tags": '["a"]'})
    assert call.declarations == "@id bigint, @p2 nvarchar(4000) = N'', @tags nvarchar(4000)"
    assert bare.text.split() == ["EXECUTE", "dbo.p", "@toolbox_1", ",", "@toolbox_2"]


def test_no_call_leaves_state_to_the_next(toolbox, mssql):
    mssql.sql("CREATE TABLE t (a int)")
    client = toolbox.serve([mssql.source(maxConnections=1), EXECUTE]).client()
    assert run(client, "CREATE TEMP TABLE left_over (a); SELECT 1 AS a") == [{"a": 1}]
    assert "no such table" in client.tool_error("sql", {"sql": "SELECT * FROM left_over"})
    mssql.script["CREATE TABLE [#alone] (a int)"] = tds.done()
    mssql.requests.clear()
    assert run(client, "CREATE TABLE [#alone] (a int)") == []
    assert "sp_reset_connection" in [request.procedure for request in mssql.requests]
    assert len(mssql.logins) == 1
    assert "transaction" in client.tool_error("sql", {"sql": "BEGIN TRANSACTION; INSERT INTO t VALUES (1)"})
    assert run(client, "SELECT count(*) AS n FROM t") == [{"n": 0}]


def test_an_error_says_whether_a_write_may_have_lasted(toolbox, mssql):
    mssql.sql("CREATE TABLE t (a int UNIQUE); INSERT INTO t VALUES (1)")
    mssql.script["UPDATE t SET a = 5"] = tds.error(50000, "Noted.", routine="a_trigger") + tds.done(tds.FAILED)
    client = toolbox.serve([mssql.source(), EXECUTE]).client()
    assert "unknown" not in client.tool_error("sql", {"sql": "INSERT INTO t VALUES (1)"})
    for sql in "INSERT INTO t VALUES (2); INSERT INTO t VALUES (1)", "UPDATE t SET a = 5":
        assert "the outcome is unknown" in client.tool_error("sql", {"sql": sql})


def test_a_write_with_rows_is_counted_whole_and_never_advised_to_page(toolbox, mssql):
    mssql.sql("CREATE TABLE t (a int)")
    output, text = "DELETE FROM t OUTPUT deleted.a", tds.type_for([""])
    mssql.script[output] = tds.head([("a", text)]) + tds.row([tds.cell(text, "x")]) * 2 + tds.done(count=2)
    client = toolbox.serve([mssql.source(resultFormat="table", maxQueryResultRows=1), EXECUTE]).client()
    [table] = run(client, "INSERT INTO t VALUES (1), (2); SELECT 1 AS a; INSERT INTO t VALUES (3)")
    assert table["rowsAffected"] == 3
    assert "OFFSET" in run(client, "SELECT a FROM t")[0]["notice"]
    assert run(client, output) == [{"columns": ["a"], "rows": [["x"]], "truncated": True}]


@pytest.mark.builds("asan", pytest.param("tsan", marks=pytest.mark.slow))
def test_a_cap_and_a_timeout_end_a_query_by_an_attention(toolbox, mssql):
    short_timeout = EXECUTE | {"name": "short_timeout", "queryTimeout": "100ms"}
    client = toolbox.serve([mssql.source(maxQueryResultRows=1, maxConnections=1), EXECUTE, short_timeout]).client()
    endless = "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert run(client, endless)[0] == {"i": 1} and run(client, "SELECT 2 AS a") == [{"a": 2}]
    assert (mssql.attentions, len(mssql.logins)) == (1, 1)
    assert "timed out" in client.tool_error("short_timeout", {"sql": "SELECT sleep(600)"})
    wait_until(lambda: mssql.attentions == 2, "an attention")


def test_the_prebuilt_set_lists_tables_also_when_it_is_read_only(toolbox, mssql):
    config = [mssql.source(readOnly=True), tool("tables", "mssql-list-tables")]
    toolbox.serve(config).client().call("tables", {"output_format": "simple"})
    [request] = [request for request in mssql.requests if "FOR JSON" in request.text]
    assert (
        request.arguments == {"@output_format": "simple"}
        and "@allowedTables nvarchar(1) = NULL" in request.declarations
    )
    mssql.script[request.text] = (
        tds.head([("object_name", tds.type_for([""]))]) + tds.row([in_pieces(utf16("t"))]) + tds.done()
    )
    assert toolbox.invoke("list_tables", {}, "--prebuilt", "mssql", env=mssql.env) == [{"object_name": "t"}]


def test_cloud_sql_is_reached_through_the_connector(toolbox, mssql, tmp_path_factory):
    with CloudInstance("cloud-sql-mssql", mssql, tmp_path_factory.mktemp("cloud")) as cloud:
        assert toolbox.invoke("sql", {"sql": "SELECT 1 AS a"}, config=[cloud.source(), EXECUTE], env=cloud.env) == [
            {"a": 1}
        ]
        assert [record["iam"] for record in cloud.accepted] == [False]
        assert "IAM cannot" in toolbox.run("validate", config=[cloud.source(password=None)]).stderr


@pytest.mark.slow
@isolated
def test_upstream_reaches_cloud_sql_alike(toolbox, upstream, mssql, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cloud")
    proxy = Authority(folder)
    (folder / "roots.pem").write_text(proxy.pem)
    with CloudInstance("cloud-sql-mssql", mssql, folder) as cloud:
        cloud.more_settings = {"databaseVersion": "SQLSERVER_2022_STANDARD"}
        cloud.proxy_tls = proxy.server_context("Google", ["sqladmin.googleapis.com"])
        env = {"GCE_METADATA_HOST": cloud.host, "https_proxy": cloud.url, "SSL_CERT_FILE": str(folder / "roots.pem")}
        seen = []
        for launcher in toolbox, upstream:
            rows = run(launcher.serve([cloud.source(ipType="private"), EXECUTE], env=env).client(), "SELECT 1 AS a")
            paths = {request.path for request in cloud.requests if "computeMetadata" not in request.path}
            seen.append(json.dumps([rows, sorted(paths), cloud.accepted[-1] | {"certificate": None}]))
            cloud.requests.clear()
        assert seen[0] == seen[1]


@pytest.mark.slow
@pytest.mark.builds("release")
def test_memory_stays_flat(toolbox, mssql):
    sql = "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 40000) SELECT hex(zeroblob(500)) AS a FROM n"
    assert_memory_stays_flat(toolbox.serve([mssql.source(), EXECUTE]), sql, 40000)
