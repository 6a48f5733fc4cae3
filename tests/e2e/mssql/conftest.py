import pytest

from support.mssql import SqlServer


@pytest.fixture
def mssql(tmp_path):
    with SqlServer(tmp_path) as server:
        yield server
