"""Upstream, with Google's own connectors, makes the same requests of the stand-in and gets the same rows."""

import pytest

from support import HOST, tool
from support.connector import Authority, CloudInstance
from support.isolation import isolated

GOOGLE_HOSTS = [f"{service}.googleapis.com" for service in ("sqladmin", "alloydb", "oauth2")]


def keys_of(request):
    """Go's client repeats the path's `parent` in the body."""
    return sorted(set(request.json) - {"parent"}) if request.body else []


def observed(launcher, cloud, env, fields):
    cloud.requests.clear()
    source = {key: value for key, value in cloud.source(**fields).items() if value is not None}
    config = [source, tool("q", f"{cloud.database.server.type}-execute-sql")]
    rows = launcher.serve(config, env=env).client().rows("q", {"sql": "SELECT current_user AS name"})
    asked = {
        (request.method, request.path, request.headers["Authorization"], *keys_of(request))
        for request in cloud.requests
        if not request.path.startswith("/computeMetadata")
    }
    cloud.requests.clear()  # the discovery document does not list the parameters that Go's clients add
    return rows, asked, cloud.accepted[-1] | {"certificate": None}


@pytest.mark.slow
@isolated
def test_upstream_does_the_same(toolbox, upstream, postgres, mariadb, tmp_path):
    postgres.sql('CREATE ROLE "agent@acme-dw.iam" LOGIN')
    mariadb.sql(f"CREATE USER agent@'{HOST}'; GRANT SELECT ON {mariadb.name}.* TO agent@'{HOST}'")
    proxy = Authority(tmp_path)
    (tmp_path / "roots.pem").write_text(proxy.pem)
    for type, database in (
        ("cloud-sql-postgres", postgres),
        ("cloud-sql-mysql", mariadb),
        ("alloydb-postgres", postgres),
    ):
        with CloudInstance(type, database, tmp_path) as cloud:
            cloud.proxy_tls = proxy.server_context("Google", GOOGLE_HOSTS)
            env = {"GCE_METADATA_HOST": cloud.host, "https_proxy": cloud.url}
            env["SSL_CERT_FILE"] = str(tmp_path / "roots.pem")
            for fields in {}, {"ipType": "private", "user": None, "password": None}, {"ipType": "psc"}:
                assert observed(toolbox, cloud, env, fields) == observed(upstream, cloud, env, fields), (type, fields)
