import pytest


@pytest.fixture
def iam_user(postgres):
    """The role that the guides' `gcloud sql users create` makes. It is dropped, since other tests use its name."""
    role = '"agent@acme-dw.iam"'
    postgres.sql(f"DROP ROLE IF EXISTS {role}; CREATE ROLE {role} LOGIN")
    yield
    postgres.sql(f"DROP OWNED BY {role}; DROP ROLE {role}")
