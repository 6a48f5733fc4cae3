"""A schema of Pagila's size and kinds, for the schema tools and `toolbox init`."""

from typing import Any
from urllib.parse import quote

# These run on PostgreSQL, MySQL and SQLite alike.
TABLES = """
CREATE TABLE shops (id int PRIMARY KEY, name varchar(40) NOT NULL, api_key varchar(64));
CREATE TABLE members (
    id int PRIMARY KEY, shop_id int NOT NULL, email varchar(80), password_hash varchar(60), token_count int,
    FOREIGN KEY (shop_id) REFERENCES shops (id));
CREATE UNIQUE INDEX members_email ON members (email);
CREATE INDEX members_login ON members (email, password_hash);
CREATE TABLE models (code varchar(10) PRIMARY KEY, gears int DEFAULT 21);
CREATE TABLE hires (
    id int PRIMARY KEY, member_id int NOT NULL, model varchar(10),
    FOREIGN KEY (member_id) REFERENCES members (id), FOREIGN KEY (model) REFERENCES models (code));
CREATE TABLE legs (
    hire_id int NOT NULL, leg int NOT NULL, km int, PRIMARY KEY (hire_id, leg),
    FOREIGN KEY (hire_id) REFERENCES hires (id));
CREATE TABLE damages (
    hire_id int, leg int, what varchar(20), FOREIGN KEY (hire_id, leg) REFERENCES legs (hire_id, leg));
CREATE VIEW emails AS SELECT email FROM members;
INSERT INTO shops VALUES (1, 'north', 'k1'), (2, 'south', 'k2');
INSERT INTO members VALUES (10, 1, 'ann@example.com', 'h1', 0), (20, 2, 'bob@example.com', 'h2', 0);
INSERT INTO models VALUES ('city', 3);
INSERT INTO hires VALUES (100, 10, 'city'), (200, 20, 'city');
INSERT INTO legs VALUES (100, 1, 5), (200, 1, 7);
INSERT INTO damages VALUES (100, 1, 'bell'), (200, 1, 'chain');
"""
NAMES = ["damages", "emails", "hires", "legs", "members", "models", "shops"]


def url_of(database: Any, **changes: Any) -> str:
    """Of any database that the fixtures give."""
    source = database.source() | changes
    if source["type"] == "sqlite":
        return f"sqlite:{source['database']}"
    login = ":".join(quote(source[key], safe="") for key in ("user", "password") if source[key] is not None)
    query = "?protocol=http" if source["type"] == "clickhouse" else ""
    return f"{source['type']}://{login}@{source['host']}:{source['port']}/{source['database']}{query}"


def described(client: Any, *tables: str, tool: str = "describe_schema", secure: Any = None) -> str:
    result = client.call(tool, {"tables": tables} if tables else {}, secure)
    assert not result.get("isError"), result
    (block,) = result["content"]
    return block["text"]


def lines_of(text: str) -> dict[str, str]:
    """An overview's lines by their tables' names."""
    return {line.partition(":")[0].partition(" (")[0]: line for line in text.splitlines()}
