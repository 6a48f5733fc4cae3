import pytest

from support import PostgresServer
from support.trino import TrinoServer


@pytest.fixture(scope="session")
def trino_server(tmp_path_factory):
    with PostgresServer() as store, TrinoServer(tmp_path_factory.mktemp("trino"), store.new_database()) as server:
        yield server


@pytest.fixture
def trino(trino_server):
    return trino_server.new_database()
