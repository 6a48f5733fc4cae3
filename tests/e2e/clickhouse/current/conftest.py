"""In this folder `clickhouse` is a current engine. Elsewhere it is Debian's server, of version 18.16."""

import pytest

from support.chdb import CurrentClickHouse


@pytest.fixture(scope="session")
def clickhouse_server(tmp_path_factory):
    with CurrentClickHouse(tmp_path_factory.mktemp("chdb")) as server:
        yield server
