import pytest

from support.snowflake import FakeSnow, Snowflake


@pytest.fixture(scope="session")
def fakesnow(tmp_path_factory):
    with FakeSnow(tmp_path_factory.mktemp("fakesnow")) as server:
        yield server


@pytest.fixture
def snowflake(fakesnow):
    with Snowflake(fakesnow) as server:
        yield server


@pytest.fixture
def scripted():
    """The stand-in alone, which needs no download."""
    with Snowflake() as server:
        yield server
