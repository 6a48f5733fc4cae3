"""Firebird by its URL, and the schema tools on it.

The tests' server runs as a boot build, which makes every user SYSDBA, so no case has a user with few rights."""

import pytest

from support import HOST
from support.databases import PASSWORD, USER
from support.rentals import described

pytestmark = pytest.mark.slow

TABLES = """
CREATE TABLE shops (id int PRIMARY KEY, name varchar(40) NOT NULL UNIQUE, "takings" numeric(9, 2) DEFAULT 0);
CREATE TABLE hires (shop_id int NOT NULL REFERENCES shops, n bigint NOT NULL, note blob sub_type text,
    PRIMARY KEY (shop_id, n));
CREATE TABLE legs (shop_id int, n bigint, ended timestamp, FOREIGN KEY (shop_id, n) REFERENCES hires);
CREATE VIEW names AS SELECT name FROM shops;
CREATE INDEX loud ON shops COMPUTED BY (upper(name));
COMMENT ON TABLE shops IS 'Où l''on loue';
COMMENT ON COLUMN shops."takings" IS 'In euros'
"""


def serve(toolbox, firebird):
    url = f"firebird://{USER}:{PASSWORD}@{HOST}:{firebird.server.port}{firebird.path}"
    return toolbox.serve(None, "--database", url, "--write-mode", "allowed").client()


def test_a_url_serves_the_schema(toolbox, firebird):
    firebird.sql(TABLES)
    client = serve(toolbox, firebird)
    assert described(client).splitlines() == [
        "HIRES: SHOP_ID int PK -> SHOPS, N bigint PK, NOTE blob sub_type text",
        "LEGS: SHOP_ID int, N bigint, ENDED timestamp; (SHOP_ID, N) -> HIRES(SHOP_ID, N)",
        "NAMES (view): NAME varchar(40)",
        'SHOPS: ID int PK, NAME varchar(40), "takings" numeric(9,2)',
    ]
    assert described(client, "shops").splitlines() == [
        "SHOPS -- Où l'on loue",
        "  ID int PK",
        "  NAME varchar(40), not null",
        '  "takings" numeric(9,2), default 0 -- In euros',
        "  index LOUD (an expression)",
        "  unique index (NAME)",
    ]
    (found,) = client.rows("search_schema", {"pattern": "euro"})
    assert found["rows"] == [[None, "SHOPS", "takings", "numeric(9,2)", "In euros"]]
    assert "Firebird 3." in client.tools()["execute_sql"]["inputSchema"]["properties"]["sql"]["description"]
