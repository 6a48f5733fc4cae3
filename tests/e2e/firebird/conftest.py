import pytest

from support.firebird import FirebirdServer


@pytest.fixture(scope="session")
def firebird_server(tmp_path_factory):
    with FirebirdServer(tmp_path_factory.mktemp("firebird")) as server:
        yield server


@pytest.fixture
def firebird(firebird_server, toolbox):
    # LeakSanitizer crashes on its guess at the thread-local storage of a C++ library that was loaded late.
    toolbox.env["ASAN_OPTIONS"] += ":intercept_tls_get_addr=0"
    return firebird_server.new_database()
