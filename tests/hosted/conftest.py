import pytest

from support.hosted import Hosted


@pytest.fixture
def hosted(tmp_path):
    with Hosted(tmp_path) as standin:
        yield standin
    assert not standin.mistakes
