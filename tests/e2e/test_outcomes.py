"""The trial of support/ledger.py on the SQL engines: an answer tells what became of its write."""

import pytest

from support.ledger import ROWS, Ledger, hold_trial
from support.pgbouncer import ROUTES, reach


def sqlite_engine(database):
    def pause(seconds):
        count = f"SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {int(seconds * 3e6)}"
        return f"(WITH RECURSIVE n(i) AS ({count}) SELECT count(*) FROM n) > 0"

    return Ledger(database, "sqlite", pause, padding="hex(zeroblob({} / 2))")


def mysql_engine(database):
    return Ledger(
        database,
        "mysql",
        lambda seconds: f"SLEEP({seconds / ROWS:.4f}) >= 0",
        returning=("insert", "delete") if "MariaDB" in database.sql("SELECT version()") else (),
        busy="SELECT id FROM information_schema.processlist"
        " WHERE db = database() AND id <> connection_id() AND command <> 'Sleep'",
        kill="KILL {}",
    )


def postgres_engine(database):
    return Ledger(
        database,
        "postgres",
        lambda seconds: f"(SELECT pg_sleep({seconds:.4f})) IS NOT NULL",
        busy="SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        " AND state <> 'idle' AND backend_type = 'client backend'",
        kill="SELECT pg_terminate_backend({})",
    )


def clickhouse_engine(database):
    return Ledger(
        database,
        "clickhouse",
        lambda seconds: f"sleep({seconds:.4f}) = 0",
        writes=("insert",),
        returning=(),
        counts_rows=False,
        table_options="ENGINE = MergeTree ORDER BY slot",
        busy="SELECT 1 FROM system.processes WHERE query LIKE 'INSERT%'",
    )


ENGINES = {"sqlite": sqlite_engine, "mariadb": mysql_engine, "clickhouse": clickhouse_engine}
SLOW = {"clickhouse", "pgbouncer-latin1", "pgbouncer-tracking"}


@pytest.fixture(params=[pytest.param(n, marks=pytest.mark.slow if n in SLOW else ()) for n in (*ENGINES, *ROUTES)])
def engine(request):
    if request.param in ENGINES:
        yield ENGINES[request.param](request.getfixturevalue(request.param))
    else:
        with reach(request.getfixturevalue("postgres_server"), request.param) as database:
            yield postgres_engine(database)


@pytest.mark.parametrize(("seed", "calls"), [(1, 60), pytest.param(2, 1000, marks=pytest.mark.slow)])
def test_the_table_the_answers_and_the_audit_log_agree(toolbox, engine, seed, calls):
    hold_trial(toolbox, engine, seed, calls)
