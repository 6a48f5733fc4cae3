"""Cloud SQL and AlloyDB: real databases behind a stand-in for the admin API and the instance's proxy."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import HOST, tool, wait_until
from support.bigquery import HANG_UP, failure
from support.connector import (
    CLIENT_CERTIFICATE,
    CLUSTER,
    CONNECTION_INFO,
    EPHEMERAL_CERTIFICATE,
    INSTANCE,
    IP_TYPES,
    PROJECT,
    REGION,
    SETTINGS,
    Authority,
    CloudInstance,
)
from support.standin import Reply

TYPES = ["cloud-sql-postgres", "cloud-sql-mysql", "alloydb-postgres"]
CLOUD_SQL, ALLOYDB = TYPES[0], TYPES[2]
ONE = {"sql": "SELECT 1 AS n"}


def on(*types):
    return pytest.mark.parametrize("cloud", types, indirect=True)


@pytest.fixture(params=TYPES)
def cloud(request, tmp_path):
    database = request.getfixturevalue("mariadb" if "mysql" in request.param else "postgres")
    with CloudInstance(request.param, database, tmp_path) as instance:
        yield instance


def config_of(cloud, guards=None, **fields):
    source = {key: value for key, value in cloud.source(**fields).items() if value is not None}
    return [source, tool("q", f"{cloud.database.server.type}-execute-sql", **guards or {})]


def serve(toolbox, cloud, guards=None, **fields):
    return toolbox.serve(config_of(cloud, guards, **fields), env=cloud.env)


def failed_start(toolbox, cloud, **fields):
    done = toolbox.run("--stdio", config=config_of(cloud, **fields), env=cloud.env)
    assert done.returncode == 1 and "token-for" not in done.stderr
    return done.stderr


def serve_without_keeping_connections(toolbox, cloud, **fields):
    return serve(toolbox, cloud, maxConnectionLifetime="1ms", **fields)


def paths_of(cloud):
    return (CONNECTION_INFO, CLIENT_CERTIFICATE) if cloud.is_alloydb else (SETTINGS, EPHEMERAL_CERTIFICATE)


def test_each_type_of_address_is_reached(toolbox, cloud):
    for ip_type in None, *IP_TYPES, "PRIVATE":
        assert toolbox.invoke("q", ONE, config=config_of(cloud, ipType=ip_type), env=cloud.env) == [{"n": 1}]
        last = cloud.accepted[-1]
        assert last["address"] == cloud.addresses[(ip_type or "public").lower()]
        assert (last["tls"], last["iam"]) == ("TLSv1.3", False)


def test_iam_signs_in_the_account_of_the_credentials_or_a_named_user(toolbox, cloud):
    is_mysql = "mysql" in cloud.type
    own_name, named = ("agent" if is_mysql else "agent@acme-dw.iam"), f"named_{cloud.database.name}"
    for user in own_name, named:
        if is_mysql:
            account = f"'{user}'@'{HOST}'"
            cloud.database.sql(
                f"CREATE USER IF NOT EXISTS {account}; GRANT SELECT ON {cloud.database.name}.* TO {account}"
            )
        else:
            cloud.database.sql(f'DROP ROLE IF EXISTS "{user}"; CREATE ROLE "{user}" LOGIN')
    for user, expected in (None, own_name), (named, named):
        client = serve(toolbox, cloud, user=user, password=None).client()
        [row] = client.rows("q", {"sql": "SELECT current_user AS name"})
        assert row["name"].removesuffix(f"@{HOST}") == expected
        scope = "alloydb.login" if cloud.is_alloydb else "sqlservice.login"
        assert (cloud.accepted[-1]["iam"], cloud.accepted[-1]["token"]) == (True, f"token-for-{scope}")
    assert len(cloud.asked("/tokeninfo")) == 1


def test_guards_and_table_rules_hold(toolbox, cloud):
    cloud.database.sql("""CREATE TABLE orders (id int, tenant varchar(9), cost int); CREATE TABLE staff (id int);
        INSERT INTO orders VALUES (1, 'a', 5), (2, 'b', 6)""")
    rules = {
        "sessionParameters": [{"name": "tenant", "type": "string", "description": "Who.", "secure": True}],
        "rowFilters": {"orders": "tenant = :tenant"},
        "hiddenColumns": ["orders.cost"],
    }
    client = serve(toolbox, cloud, rules, readOnly=True, allowedTables=["orders"]).client()
    assert client.rows("q", {"sql": "SELECT * FROM orders"}, {"tenant": "b"}) == [{"id": 2, "tenant": "b"}]
    for sql, refusal in ("DELETE FROM orders", "only SELECT"), ("SELECT * FROM staff", "not in the allowed list"):
        assert refusal in client.tool_error("q", {"sql": sql}, {"tenant": "b"})


@on(CLOUD_SQL, ALLOYDB)
def test_a_read_only_source_asks_for_the_instances_lock_and_does_without(toolbox, cloud):
    lock = "alloydb_session_read_only" if cloud.is_alloydb else "cloudsql_session_read_only"
    for fields, asks in (
        ({"readOnly": True}, True),
        ({"readOnly": True, "lockReadOnlySessions": False}, False),
        ({}, False),
    ):
        server = serve(toolbox, cloud, **fields)
        assert server.client().rows("q", ONE) == [{"n": 1}]
        assert (f"the instance does not know {lock}" in server.log) == asks


@on("cloud-sql-mysql")
def test_a_read_only_source_says_so_to_mysql(toolbox, cloud):
    client = serve(toolbox, cloud, readOnly=True).client()
    sql = """SELECT attr_value AS v FROM performance_schema.session_connect_attrs
        WHERE attr_name = 'read_only_connection' AND processlist_id = connection_id()"""
    assert client.rows("q", {"sql": sql}) == [{"v": "true"}]


@pytest.mark.builds("asan", "tsan")
def test_a_timeout_cancels_through_the_connector(toolbox, cloud):
    sleep, running = "SELECT pg_sleep(3600)", "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    if "mysql" in cloud.type:
        sleep, running = (
            "SELECT SLEEP(3600)",
            "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
        )
    client = serve(toolbox, cloud, {"queryTimeout": "300ms"}, queueTimeout="1m").client()
    with ThreadPoolExecutor(3) as threads:
        assert all(
            "timed out" in error for error in threads.map(lambda _: client.tool_error("q", {"sql": sleep}), "abc")
        )
    wait_until(lambda: cloud.database.sql(running) == "0", "the statements to end")
    assert cloud.certificates_asked_for() == 1


@on(CLOUD_SQL, ALLOYDB)
@pytest.mark.builds("asan", "tsan")
def test_a_certificate_is_renewed_before_it_expires(toolbox, cloud):
    cloud.certificate_seconds = 5
    client = serve_without_keeping_connections(toolbox, cloud).client()
    wait_until(lambda: client.rows("q", ONE) and cloud.accepted[-1]["certificate"] == 2, "two renewals")
    assert not cloud.refused and len(cloud.accepted) > cloud.certificates_asked_for()


@on(CLOUD_SQL)
def test_a_certificate_is_renewed_with_the_token_in_it(toolbox, cloud):
    cloud.token_seconds = 2
    client = serve_without_keeping_connections(toolbox, cloud, password=None).client()
    wait_until(lambda: client.rows("q", ONE) and cloud.accepted[-1]["certificate"] > 0, "a renewal")


@on(CLOUD_SQL, ALLOYDB)
def test_a_certificate_serves_to_its_end_while_the_admin_api_fails(toolbox, cloud):
    cloud.certificate_seconds = 10
    server = serve_without_keeping_connections(toolbox, cloud)
    client, (path, _) = server.client(), paths_of(cloud)
    usual, cloud.routes[path] = cloud.routes[path], failure(403, "forbidden", "The API is disabled.")
    wait_until(lambda: client.rows("q", ONE) and "goes on with its present certificate" in server.log)
    wait_until(lambda: "The API is disabled." in str(client.call("q", ONE)), "the certificate's end")
    cloud.routes[path] = usual
    wait_until(lambda: not client.call("q", ONE).get("isError"), "the source to recover")
    assert not cloud.refused


@on(CLOUD_SQL, ALLOYDB)
def test_a_new_authority_is_learnt_at_once(toolbox, cloud):
    client = serve_without_keeping_connections(toolbox, cloud).client()
    cloud.renew_authority()
    wait_until(lambda: client.rows("q", ONE) and cloud.accepted[-1]["certificate"] == 1)


@on(CLOUD_SQL, ALLOYDB)
def test_another_instance_never_sees_our_certificate(toolbox, cloud):
    right = f"{PROJECT}:{INSTANCE}", list(cloud.addresses.values())
    for impostor in (f"{PROJECT}:{INSTANCE}2", ["127.0.0.9", "other.test"]), (*right, Authority(cloud.folder)):
        cloud.present(*impostor)
        assert "the server's certificate is refused" in failed_start(toolbox, cloud)
    assert not cloud.accepted


@on(CLOUD_SQL)
def test_an_instance_may_be_known_by_its_dns_name(toolbox, cloud):
    cloud.more_settings = {"pscEnabled": False, "dnsNames": [{"name": "crm.europe-west1.sql.test."}]}
    for name in "crm.europe-west1.sql.test", "crm.europe-west1.sql.test.":
        cloud.present("anything", [name])
        assert toolbox.invoke("q", ONE, config=config_of(cloud), env=cloud.env) == [{"n": 1}]
    cloud.present("crm.europe-west1.sql.test", ["other.europe-west1.sql.test"])
    assert "the server's certificate is refused" in failed_start(toolbox, cloud)


@on(CLOUD_SQL, ALLOYDB)
def test_passing_faults_of_the_admin_api_are_retried(toolbox, cloud):
    def after(fault, usual):
        def route(request):
            if len(cloud.asked(request.path)) > 1:
                return usual(request)
            if isinstance(fault, Exception):
                raise fault
            return fault

        return route

    for path, fault in zip(paths_of(cloud), [Reply(b"Slow down", 429), HANG_UP], strict=True):
        cloud.routes[path] = after(fault, cloud.routes[path])
    assert toolbox.invoke("q", ONE, config=config_of(cloud), env=cloud.env) == [{"n": 1}]


@on(CLOUD_SQL, ALLOYDB)
def test_lasting_faults_of_the_admin_api_are_named(toolbox, cloud):
    settings, certificate = paths_of(cloud)
    for path, reply, cause in [
        (settings, failure(403, "notAuthorized", "It lacks a permission."), "It lacks a permission."),
        (settings, b"<html>", "malformed"),
        (certificate, failure(404, "notFound", "No such thing."), "unable to get a certificate: No such thing."),
        (certificate, {}, "no certificate for the client"),
    ]:
        usual, cloud.routes[path] = cloud.routes[path], reply
        message = failed_start(toolbox, cloud)
        assert cause in message and INSTANCE in message
        cloud.routes[path] = usual
    cloud.more_settings = {"ipAddresses": [], "ipAddress": ""}
    assert "no address of the" in failed_start(toolbox, cloud, ipType="private")


@on(CLOUD_SQL)
def test_an_admin_api_that_hangs_is_given_up_on(toolbox, cloud):
    cloud.hold(SETTINGS)
    assert "timed out" in failed_start(toolbox, cloud, queryParams={"connect_timeout": "2"})


@on(CLOUD_SQL)
def test_mistakes_in_the_configuration_are_named(toolbox, cloud):
    assert "must be public, private or psc" in failed_start(toolbox, cloud, ipType="internal")
    assert "leave both out to sign in with IAM" in failed_start(toolbox, cloud, user=None)
    assert REGION in failed_start(toolbox, cloud, region="us-east4")
    assert "password authentication failed" in failed_start(toolbox, cloud, password="wrong")
    cloud.routes[EPHEMERAL_CERTIFICATE] = lambda request: failure(400, "invalid", request.body.decode())
    assert "refuses the access token" in failed_start(toolbox, cloud, password=None)


@on(ALLOYDB)
def test_alloydbs_refusal_is_passed_on(toolbox, cloud):
    for reply, cause in [
        (b"\x08\x02\x12\x0aNo access.", "refuses the Google credentials: No access."),
        (b"\x08\x02\x12\x17token-for-alloydb.login", "refuses the Google credentials"),
        (b"", "refuses the Google credentials"),
        (b"\x08\x01\x12\x7f", "malformed"),
    ]:
        cloud.exchange_reply = reply
        assert cause in failed_start(toolbox, cloud)


def test_the_prebuilt_set_serves_its_tools(toolbox, cloud):
    cloud.database.sql("CREATE TABLE orders (id int)")
    values = {"project": PROJECT, "region": REGION, "cluster": CLUSTER, "instance": INSTANCE} | cloud.database.login
    prefix = cloud.type.upper().replace("-", "_")
    env = cloud.env | {f"{prefix}_{key.upper()}": str(value) for key, value in values.items()}
    client = toolbox.serve(None, "--prebuilt", f"{cloud.type}/data", env=env | {f"{prefix}_READONLY": "true"}).client()
    assert "orders" in str(client.rows("list_tables", {"output_format": "simple"}))
    assert "only SELECT" in client.tool_error("execute_sql", {"sql": "DELETE FROM orders"})


def test_the_set_for_alloydb_omni_serves_its_tools(toolbox, postgres):
    postgres.sql("CREATE VIEW g_columnar_recommended_columns AS SELECT 'total' AS column_name")
    env = {f"ALLOYDB_OMNI_{key.upper()}": str(value) for key, value in postgres.login.items()}
    client = toolbox.serve(None, "--prebuilt", "alloydb-omni/optimize", env=env).client()
    assert client.rows("list_columnar_recommended_columns") == [{"column_name": "total"}]
    assert client.rows("list_columnar_configurations") == []
    assert "work_mem" in str(client.rows("list_memory_configurations"))
