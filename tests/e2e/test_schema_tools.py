"""describe_schema and search_schema, on each engine with a real server."""

import itertools
import re

import pytest

from support import tool
from support.rentals import NAMES, TABLES, described, lines_of
from support.system import HOST

_users = itertools.count(1)


def serve(toolbox, database, **fields):
    source = database.source(**fields)
    kinds = {"describe_schema": "describe-schema", "search_schema": "search-schema", "sql": "execute-sql"}
    return toolbox.serve([source, *(tool(name, f"{source['type']}-{kind}") for name, kind in kinds.items())]).client()


def found(client, pattern, **more):
    rows = client.rows("search_schema", {"pattern": pattern, **more})
    return [row.get("_truncated") or ".".join(filter(None, [row["table_name"], row["column_name"]])) for row in rows]


def plain(text):
    """Without what differs between engines: estimates, and the case of SQLite's types."""
    return re.sub(r" \(~\d+ rows?\)", "", text).replace(" INT", " int")


def reader_of(database):
    """The fields of a user who has no rights yet, and that user as GRANT names it."""
    user = f"schema_reader{next(_users)}"
    if database.server.type == "postgres":
        database.sql(f"CREATE ROLE {user} LOGIN PASSWORD 'x'")
        return {"user": user, "password": "x"}, user
    database.sql(f"CREATE USER {user}@'{HOST}' IDENTIFIED BY 'x'")
    return {"user": user, "password": "x"}, f"{user}@'{HOST}'"


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def rentals(request):
    database = request.getfixturevalue(request.param)
    database.sql(TABLES)
    database_fields = {}
    if request.param == "mariadb":  # the superuser would see the other tests' databases too
        database_fields, grantee = reader_of(database)
        database.sql(f"GRANT SELECT ON {database.name}.* TO {grantee}")
    return lambda toolbox, **fields: serve(toolbox, database, **database_fields, **fields)


def test_a_line_for_each_table_and_details_on_request(toolbox, rentals):
    client = rentals(toolbox)
    assert plain(described(client)).splitlines() == [
        "damages: hire_id int, leg int, what varchar(20); (hire_id, leg) -> legs(hire_id, leg)",
        "emails (view): email varchar(80)",
        "hires: id int PK, member_id int -> members, model varchar(10) -> models",
        "legs: hire_id int PK -> hires, leg int PK, km int",
        "members: id int PK, shop_id int -> shops, email varchar(80), password_hash varchar(60), token_count int",
        "models: code varchar(10) PK, gears int",
        "shops: id int PK, name varchar(40), api_key varchar(64)",
    ]
    details = plain(described(client, "MEMBERS", "mod*")).splitlines()
    assert details[:3] == ["members", "  id int PK", "  shop_id int -> shops(id), not null"]
    assert "  unique index members_email (email)" in details
    assert "  index members_login (email, password_hash)" in details
    assert details[-3:] == ["models", "  code varchar(10) PK", "  gears int, default 21"]

    assert 'There is no table "membrs"; did you mean members?' in client.tool_error(
        "describe_schema", {"tables": ["membrs"]}
    )
    assert plain(described(client, "dam", "x'); --", "legs")).splitlines()[:3] == [
        'There is no table "dam"; did you mean damages?',
        'There is no table "x\'); --"; call this tool without `tables` to see them all.',
        "legs",
    ]
    assert "at most 100" in client.tool_error("describe_schema", {"tables": ["legs"] * 101})

    assert found(client, "HIRE") == ["hires", "damages.hire_id", "legs.hire_id"]
    assert found(client, "hire", limit=3) == found(client, "hire")
    assert found(client, "hire", limit=2) == ["hires", "damages.hire_id"]
    capped = rentals(toolbox, maxResultBytes=9000)
    assert found(capped, "hire", limit=2) == ["hires", "damages.hire_id", {"rows": 2, "limit": "limit"}]
    assert found(client, "p%d_h") == ["members.password_hash"]
    assert found(client, ".*") == found(client, "hire", schema="elsewhere") == []


def test_lists_and_rules_leave_out_what_sql_cannot_reach(toolbox, rentals):
    client = rentals(toolbox, allowedTables=["hires", "models"])
    assert plain(described(client)).splitlines() == [
        "hires: id int PK, member_id int, model varchar(10) -> models",
        "models: code varchar(10) PK, gears int",
    ]
    assert "did you mean" not in client.tool_error("describe_schema", {"tables": ["membrs", "members"]})
    assert found(client, "member") == ["hires.member_id"]

    rules = {"hiddenColumns": ["*.password_hash", "models.code"], "maskedColumns": {"members.shop_id": None}}
    client = rentals(toolbox, rowFilters={"members": "id = 10", "models": True, "hires": True, "shops": True}, **rules)
    text = described(client, "*")
    assert [line for line in text.splitlines() if not line.startswith(" ")] == ["hires", "members", "models", "shops"]
    for unseen in "password_hash", "members_login", "code", "-> models", "-> shops", "default", "rows":
        assert unseen not in text
    assert "members_email" in text
    assert found(client, "password") == []
    assert list(lines_of(described(rentals(toolbox, hiddenColumns=["*.email"])))) == [n for n in NAMES if n != "emails"]


def test_what_does_not_fit_gives_way_to_less(toolbox, sqlite):
    columns = ", ".join(f"column_{n} int DEFAULT 1234567890" for n in range(8))
    sqlite.sql(";".join(f"CREATE TABLE {kind}_{n:03} ({columns})" for kind in ("a", "b") for n in range(60)))
    client = serve(toolbox, sqlite, maxResultBytes=1500)
    advice, names = described(client).splitlines()
    assert advice.startswith("120 tables are too many") and "`tables`" in advice
    assert len(names.split(", ")) == 120
    assert described(client, "a_001").count("\n  column_") == 8
    *lines, notice = described(client, "b_01*").splitlines()
    assert len(lines) == 10 and notice.startswith("Comments and indexes do not fit")

    text = described(serve(toolbox, sqlite, maxResultBytes=500))
    *names, rest = text.splitlines()[1].split(", ")
    assert len(text) <= 500 and rest == f"and {120 - len(names)} more"
    text = described(serve(toolbox, sqlite, maxResultBytes=60), "a_001")
    assert len(text) == 60 and text.startswith("a_001: column_0") and text.endswith("[cut]")


def test_sqlite_keys_in_any_case_and_a_broken_view(toolbox, sqlite):
    client = serve(toolbox, sqlite)
    assert described(client) == "There are no tables that this tool can read."
    sqlite.sql("""
        CREATE TABLE "Order" (Id INTEGER PRIMARY KEY, "unit price" UNIQUE);
        CREATE TABLE lines (a REFERENCES "ORDER", b REFERENCES "order" ("UNIT PRICE"), c REFERENCES gone);
        CREATE TABLE doomed (x); CREATE VIEW broken AS SELECT * FROM doomed; DROP TABLE doomed;
        CREATE VIRTUAL TABLE notes USING fts5 (body)""")
    assert described(client).splitlines() == [
        '"Order": Id INTEGER PK, "unit price"',
        'lines: a -> "Order", b -> "Order"("unit price"), c',
        "notes (virtual): body",
    ]
    assert described(client, '"Order"').endswith('  unique index ("unit price")')


POSTGRES = """
CREATE TYPE frame AS ENUM ('S', 'M', 'X-L', 'one, big');
CREATE DOMAIN build_year AS integer;
CREATE TABLE bikes (id serial PRIMARY KEY, size frame, sizes frame[], built build_year, seen timestamptz(3), tag text)
    WITH (autovacuum_enabled = off);
CREATE INDEX bikes_tag ON bikes (lower(tag)) WHERE tag <> 'acme';
COMMENT ON TABLE bikes IS E'All of them.\\nshops: forged';
COMMENT ON COLUMN bikes.tag IS 'Étiquette';
CREATE TABLE fees (day date, owner int, card text) PARTITION BY RANGE (day);
CREATE TABLE fees_2025 PARTITION OF fees FOR VALUES FROM ('2025-01-01') TO ('2026-01-01');
CREATE TABLE fees_2026 PARTITION OF fees FOR VALUES FROM ('2026-01-01') TO ('2027-01-01') PARTITION BY HASH (owner);
CREATE TABLE fees_2026_all PARTITION OF fees_2026 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO fees SELECT date '2025-12-02' + n, n FROM generate_series(0, 99) n;
INSERT INTO bikes (id) SELECT generate_series(0, 99);
ALTER TABLE fees_2025 ADD FOREIGN KEY (owner) REFERENCES bikes;
CREATE MATERIALIZED VIEW takings AS SELECT count(*) AS n FROM fees;
CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE rates (rate numeric(4, 2)) SERVER far;
CREATE SCHEMA "Old"; CREATE TABLE "Old"."Bikes" ("Id" bigint, "user" char(2));
CREATE EXTENSION pg_stat_statements;
ANALYZE fees, takings;
"""


def test_postgres_kinds_of_tables_and_types(toolbox, postgres):
    postgres.sql(POSTGRES)
    client = serve(toolbox, postgres)
    frame = "enum(S, M, X-L, 'one, big')"
    assert described(client).splitlines() == [
        '"Old"."Bikes": "Id" bigint, "user" char(2)',
        f"bikes: id int PK, size {frame}, sizes {frame}[], built int, seen timestamptz(3), tag text",
        "fees (partitioned, ~100 rows): day date, owner int -> bikes, card text",
        "rates (foreign table): rate numeric(4,2)",
        "takings (materialized view, ~1 row): n bigint",
    ]
    details = described(client, "bikes", "fees", "fees_2025").splitlines()
    assert details[0] == "bikes -- All of them. shops: forged"
    assert {"  tag text -- Étiquette", "  partial index bikes_tag (lower(tag))"} <= {*details}
    assert {"  partitioned by range (day)", "fees_2025 (~30 rows)"} <= {*details}
    assert described(client, "pg_stat_statements").startswith("pg_stat_statements (view)")
    assert found(client, "fees") == ["fees"]
    assert found(client, "card") == ["fees.card"]
    assert found(client, "éTIQ") == ["bikes.tag"]

    only_a_partition = serve(toolbox, postgres, allowedTables=["fees_2025"], hiddenColumns=["fees.card"])
    assert described(only_a_partition) == "fees_2025 (~30 rows): day date, owner int"
    filtered = serve(toolbox, postgres, rowFilters={"fees": "owner = 1", "bikes": True})
    assert "rows" not in described(filtered, "fees", "fees_2025")
    assert "bikes_tag" not in described(filtered, "bikes")


@pytest.mark.parametrize("engine", ["postgres", "mariadb"])
def test_only_what_the_role_may_read(toolbox, engine, request):
    database = request.getfixturevalue(engine)
    database.sql(TABLES)
    login, grantee = reader_of(database)
    rights = {"SELECT": "hires", "SELECT (id, email)": "members", "INSERT": "models"}
    database.sql("".join(f"GRANT {right} ON {table} TO {grantee};" for right, table in rights.items()))
    client = serve(toolbox, database, **login)
    lines = lines_of(plain(described(client)))
    assert list(lines) == ["hires", "members"]
    assert re.fullmatch(r"members: id int( PK)?, email varchar\(80\)", lines["members"])
    assert "models" not in lines["hires"] and "password_hash" not in described(client, "members")
    assert found(client, "model") == ["hires.model"]


def test_postgres_shows_what_a_session_s_role_may_read(toolbox, postgres):
    postgres.sql(TABLES)
    _, role = reader_of(postgres)
    postgres.sql(f"GRANT SELECT ON shops TO {role}; ANALYZE")
    setting = {"name": "role", "type": "string", "description": "A role.", "secure": True, "setting": "role"}
    client = serve(toolbox, postgres, sessionParameters=[setting])
    assert described(client, secure={"role": role}) == "shops: id int PK, name varchar(40), api_key varchar(64)"


def test_mysql_tables_that_differ_only_in_case(toolbox, mariadb):
    mariadb.sql("""
        CREATE TABLE t (a int PRIMARY KEY, size enum('S', 'M') COMMENT 'Frame', n bigint unsigned) COMMENT 'Small';
        CREATE TABLE T (b int PRIMARY KEY); CREATE TABLE `a b` (`x``y` tinyint(1))""")
    client = serve(toolbox, mariadb, allowedTables=[f"{mariadb.name}.*"])
    assert described(client).splitlines() == [
        "T: b int PK",
        "`a b`: `x``y` tinyint(1)",
        "t: a int PK, size enum('S','M'), n bigint unsigned",
    ]
    assert described(client, "t").splitlines()[:3] == ["t -- Small", "  a int PK", "  size enum('S','M') -- Frame"]


@pytest.mark.parametrize(
    ("engine", "relatives"),
    [("postgres", ["cockroachdb", "yugabytedb"]), ("mariadb", ["tidb", "oceanbase", "singlestore", "mindsdb"])],
)
def test_relatives_have_the_tools(toolbox, engine, relatives, request):
    database = request.getfixturevalue(engine)
    database.sql("CREATE TABLE relatives (only_here int)")
    config = [database.source(name, type=name) for name in relatives]
    client = toolbox.serve(config + [tool(name, f"{name}-describe-schema", name) for name in relatives]).client()
    for name in relatives:
        assert "only_here int" in described(client, "relatives", tool=name)


def test_clickhouse(toolbox, clickhouse):
    clickhouse.sql(
        "CREATE TABLE rides (day Date, km UInt32 DEFAULT 1, tags Array(String))"
        " ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY (day, km)"
    )
    clickhouse.sql("CREATE MATERIALIZED VIEW days ENGINE = Memory AS SELECT day FROM rides")
    client = toolbox.serve(None, "--prebuilt", "clickhouse", env=clickhouse.env).client()
    own = [line for line in described(client).splitlines() if not line.startswith("test")]
    assert own == ["days (materialized view): day Date", "rides: day Date, km UInt32, tags Array(String)"]
    assert described(client, "rides").replace("CAST(1, 'UInt32')", "1").splitlines()[2:] == [
        "  km UInt32, default 1",
        "  tags Array(String)",
        "  sorted by (day, km)",
        "  partitioned by (toYYYYMM(day))",
    ]
    assert found(client, "TAGS", schema=clickhouse.name) == ["rides.tags"]
