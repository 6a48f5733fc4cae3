#!/usr/bin/env python3
"""As versus.py, on what deployments run. Start it through scripts/bench, since it borrows from the tests.

workload      what runs, on 32 connections
logged        pg-point at the default log level, into a file
tls           pg-point over TLS, on kept-alive connections
jwt           pg-point behind authRequired, with an RS256 token from one of 100 callers on each call
jwt-crowd     the same from 40,000 callers, ten times as many as our server remembers
mysql-point   one row by key with a secure parameter, on MariaDB
pg-guarded    free-form SQL for one row: ours guarded and bound to a tenant, the peer's unguarded
pg-filtered   the same, with rowFilters in place of the database's row security
bigquery      free-form SQL under writeMode blocked and allowedDatasets, on a stand-in; 4 connections
dbhub         pg-point, where the peer is a program that starts @bytebase/dbhub
"""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bigquery_standin import PROJECT, Key, Script, StandIn
from calls import Call
from load import CPU, SIDES, Entrant, Samples, under_load
from orders import COLUMNS, Database, Json, postgres_database, row, table_rows, tools, write_config
from processes import HOST, run, toolbox_command
from support import MariaDbServer, certificates, issuer
from versus import Workload, main, same_call

POINT = Call(rows=1)

MYSQL_SCHEMA = """CREATE TABLE orders (id bigint PRIMARY KEY, customer_id varchar(20), name varchar(40),
    qty integer, price double, score double, active boolean, created varchar(20))"""
CUSTOMER = {"name": "customer_id", "type": "string", "description": "Who asks.", "secure": True}
ROW_SECURITY = """CREATE ROLE agent LOGIN;
    GRANT SELECT ON orders TO agent;
    ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own_rows ON orders USING (customer_id = current_setting('app.customer'))"""


def logged(binaries: dict[str, str], database: Database) -> Samples:
    commands = {side: toolbox_command(binaries[side], database.config, "INFO") for side in SIDES}
    return under_load({side: Entrant(commands[side], POINT) for side in SIDES}, database)


def tls(binaries: dict[str, str], database: Database) -> Samples:
    certificates.make_certificate(database.folder, "server")
    flags = ["--tls-cert", f"{database.folder}/server.pem", "--tls-key", f"{database.folder}/server.key"]
    commands = {side: [*toolbox_command(binaries[side], database.config), *flags] for side in SIDES}
    return under_load({side: Entrant(commands[side], POINT) for side in SIDES}, database)


def with_tokens(callers: int, binaries: dict[str, str], database: Database) -> Samples:
    with issuer.Issuer() as provider:
        provider.keys = [issuer.Key("rsa", "RS256")]
        call = Call(1, [("staff_token", provider.token(sub=str(number))) for number in range(callers)])
        documents = [provider.service(), *(tool | {"authRequired": ["staff"]} for tool in tools("postgres"))]
        config = write_config(database.folder / "auth.yaml", database.source, documents)
        return under_load({side: Entrant(toolbox_command(binaries[side], config), call) for side in SIDES}, database)


@contextmanager
def mysql_database(folder: Path) -> Iterator[Database]:
    with MariaDbServer() as server:
        orders = server.new_database()
        rows = [f"({json.dumps(cells, ensure_ascii=False)[1:-1]})" for cells in table_rows()]
        batches = (",".join(rows[start : start + 5000]) for start in range(0, len(rows), 5000))
        orders.sql(MYSQL_SCHEMA + "".join(f"; INSERT INTO orders VALUES {batch}" for batch in batches))
        source = {"type": "mysql", **orders.login, "port": str(server.port)}
        yield Database(folder, source, server.process.pid if server.process else None)


@dataclass(frozen=True)
class FreeSql(Call):
    has_tenant: bool = False

    def arguments(self, key: int) -> Json:
        tenant = {"secureArguments": {"customer_id": f"cust_{key}"}} if self.has_tenant else {}
        return {"arguments": {"sql": f"SELECT {COLUMNS} FROM orders WHERE id = {key}"}, **tenant}


def free_sql_tool(engine: str) -> Json:
    return {"kind": "tool", "name": "point", "type": f"{engine}-execute-sql", "source": "db", "description": "SQL."}


def guarded_config(database: Database) -> Path:
    run(database.client, input=ROW_SECURITY)
    source = database.source | {"user": "agent", "readOnly": True, "allowedTables": ["orders"], "queryTimeout": "10s"}
    tool = free_sql_tool("postgres") | {"sessionParameters": [CUSTOMER | {"setting": "app.customer"}]}
    return write_config(database.folder / "guarded.yaml", source, [tool])


def filtered_config(database: Database) -> Path:
    rules = {"sessionParameters": [CUSTOMER], "rowFilters": {"orders": "customer_id = :customer_id"}}
    source = database.source | {"readOnly": True, "queryTimeout": "10s"}
    return write_config(database.folder / "filtered.yaml", source, [free_sql_tool("postgres") | rules])


def guarded(config_of: Callable[[Database], Path], binaries: dict[str, str], database: Database) -> Samples:
    unguarded = write_config(database.folder / "unguarded.yaml", database.source, [free_sql_tool("postgres")])
    ours = Entrant(toolbox_command(binaries["ours"], config_of(database)), FreeSql(1, has_tenant=True))
    peer = Entrant(toolbox_command(binaries["peer"], unguarded), FreeSql(1))
    return under_load({"ours": ours, "peer": peer}, database)


class Report(Call):
    """The stand-in evaluates no SQL, so every answer is the same."""

    @property
    def fixed_proof(self) -> str:
        return "north"

    def arguments(self, key: int) -> Json:
        sql = f"""WITH recent AS (SELECT store_id, total FROM sales.orders WHERE id > {key})
            SELECT region, COUNT(*) AS orders FROM recent JOIN sales.stores USING (store_id) GROUP BY region"""
        return {"arguments": {"sql": sql}}

    def is_right(self, key: int, result: Json) -> bool:
        return [json.loads(item["text"]) for item in result["content"]] == [{"region": "north", "orders": 7}]


@contextmanager
def bigquery_config(folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """A guarded source on a stand-in, and the variables that keep a server away from Google."""
    with StandIn(Key.generate()) as standin:
        result = {"columns": ["region STRING", "orders INTEGER"], "cells": '[["north", "7"]]'}
        standin.service.begin(Script({"tables": ["sales.orders", "sales.stores"]}, result))
        (folder / "key.json").write_text(json.dumps(standin.service_account()))
        env = dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_IP"], standin.host)
        env |= dict.fromkeys(["https_proxy", "HTTPS_PROXY"], standin.url)
        env["GOOGLE_APPLICATION_CREDENTIALS"] = str(folder / "key.json")
        source: Json = {"type": "bigquery", "project": PROJECT, "apiEndpoint": standin.url}
        source |= {"writeMode": "blocked", "allowedDatasets": ["sales"]}
        yield write_config(folder / "bigquery.yaml", source, [free_sql_tool("bigquery")]), env


def bigquery(binaries: dict[str, str], database: Database) -> Samples:
    with bigquery_config(database.folder) as (config, env):
        entrants = {side: Entrant(toolbox_command(binaries[side], config), Report(1), env) for side in SIDES}
        return under_load(entrants, database, connections=4)


class DbhubPoint(Call):
    """It has no secure parameters, and a result shape of its own."""

    def arguments(self, key: int) -> Json:
        return {"arguments": {"id": key, "customer_id": f"cust_{key}"}}

    def is_right(self, key: int, result: Json) -> bool:
        return not result.get("isError") and json.dumps(row(key)["name"], ensure_ascii=False) in str(
            result["content"][0]["text"]
        )


def dbhub(binaries: dict[str, str], database: Database) -> Samples:
    def table(name: str, fields: Json, keys: str) -> str:
        return f"[[{name}]]\n" + "".join(f"{key} = {json.dumps(fields[key])}\n" for key in keys.split())

    point, config = tools("postgres")[0], database.folder / "dbhub.toml"
    dsn = "postgres://{user}:{password}@{host}:{port}/{database}?sslmode=disable".format_map(database.source)
    tables = [
        table("sources", {"id": "db", "dsn": dsn}, "id dsn"),
        table("tools", point, "name source description statement"),
    ]
    tables += [table("tools.parameters", parameter, "name type description") for parameter in point["parameters"]]
    config.write_text("".join(tables))
    ours = Entrant(toolbox_command(binaries["ours"], database.config), POINT)
    peer = Entrant([binaries["peer"], "--transport", "http", "--host", HOST, "--config", str(config)], DbhubPoint(1))
    return under_load({"ours": ours, "peer": peer}, database)


WORKLOADS = {
    "logged": Workload(postgres_database, logged, CPU),
    "tls": Workload(postgres_database, tls, CPU),
    "jwt": Workload(postgres_database, partial(with_tokens, 100), CPU),
    "jwt-crowd": Workload(postgres_database, partial(with_tokens, 40_000), CPU),
    "mysql-point": Workload(mysql_database, partial(same_call, POINT, 32), CPU),
    "pg-guarded": Workload(postgres_database, partial(guarded, guarded_config), CPU),
    "pg-filtered": Workload(postgres_database, partial(guarded, filtered_config), CPU),
    "bigquery": Workload(lambda folder: nullcontext(Database(folder, {})), bigquery, CPU),
    "dbhub": Workload(postgres_database, dbhub, CPU),
}

if __name__ == "__main__":
    sys.exit(main(WORKLOADS, __doc__))
