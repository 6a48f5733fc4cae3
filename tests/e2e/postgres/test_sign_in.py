"""Connection options and ways of signing in. Each case runs through psql too, which has to agree."""

import os
import pwd
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from support import HOST, tool, wait_until
from support.authority import KEY_PASSWORD
from support.databases import PASSWORD
from support.kerberos import Kdc
from support.postgres import Console, sleeping_backends
from support.postgres_sign_in import SecuredPostgres, our_answer, source_of
from support.programs import conda_bin
from support.relay import Relay
from support.standin import StandIn
from support.system import free_port

slow = pytest.mark.slow


@pytest.fixture(scope="module", params=["debian", pytest.param("newest", marks=slow)])
def server(request):
    with SecuredPostgres(conda_bin("postgresql") if request.param == "newest" else None) as server:
        yield server


@dataclass
class Case:
    """In its texts, {home} is the server's folder and {mine} the user's. A file's "<name" copies the server's file."""

    name: str
    options: dict
    answer: str = ""  # a part of what WHO_AND_WHERE gives
    error: str = ""  # or else a part of our error
    env: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    since: int = 15  # the first version of psql that agrees
    is_quick: bool = False  # runs without --all


CA = {"sslrootcert": "{home}/ca.pem"}
FULL = {"sslmode": "verify-full", **CA}
CERTIFIED = {"user": "certified", "sslmode": "require", "sslcert": "{home}/client.pem", "sslkey": "{home}/client.key"}
NO_PASSWORD = {"password": ""}
SERVICE = f"user=clear\npassword={PASSWORD}\nsslmode=allow\noptions=-c app.mark=served\n"
TLS = "TLSv1.3"


def quick(*words, **more):
    return Case(*words, **more, is_quick=True)


# fmt: off
CASES = [
    quick("TLS by default", {}, TLS),
    quick("disable", {"sslmode": "disable"}, "plain"),
    Case("allow starts plain", {"sslmode": "allow"}, "plain"),
    quick("allow falls back on TLS", {"sslmode": "allow", "user": "only_tls"}, TLS),
    quick("prefer falls back on plain", {"user": "only_plain"}, "plain"),
    Case("prefer does so after a bad certificate", {"sslrootcert": "{home}/stranger.pem"}, "plain"),
    quick("require never falls back", {"sslmode": "require", "user": "only_plain"}, error="pg_hba.conf"),
    Case("disable never falls back", {"sslmode": "disable", "user": "only_tls"}, error="pg_hba.conf"),
    Case("an unknown mode", {"sslmode": "required"}, error='"sslmode" must be disable, allow'),
    quick("the mode as a variable", {"user": "only_plain"}, env={"PGSSLMODE": "require"}, error="pg_hba.conf"),
    Case("an option beats a variable", {"sslmode": "disable"}, "plain", env={"PGSSLMODE": "require"}),
    Case("PGREQUIRESSL", {"user": "only_plain"}, env={"PGREQUIRESSL": "1"}, error="pg_hba.conf"),
    Case("requiressl", {"requiressl": 1, "user": "only_plain"}, env={"PGSSLMODE": "disable"}, error="pg_hba.conf"),
    quick("require verifies if there are roots", {"sslmode": "require"}, error="certificate verify failed",
          files={".postgresql/root.crt": "<stranger.pem"}),
    Case("verify-ca takes any name", FULL | {"sslmode": "verify-ca", "host": "other.test", "hostaddr": HOST}, TLS),
    quick("verify-ca needs roots", {"sslmode": "verify-ca"}, error="root.crt\" does not exist"),
    Case("verify-full by address", FULL, TLS),
    quick("verify-full by name", FULL | {"host": "DB.test", "hostaddr": HOST}, TLS),
    Case("verify-full by wildcard", FULL | {"host": "a.pool.test", "hostaddr": HOST}, TLS),
    Case("a wildcard is one label", FULL | {"host": "a.b.pool.test", "hostaddr": HOST}, error="does not match host"),
    quick("other names beat the common one", FULL | {"host": "unused.test", "hostaddr": HOST}, error="does not match"),
    Case("the usual roots", {"sslmode": "verify-full"}, TLS, files={".postgresql/root.crt": "<ca.pem"}),
    Case("roots that are none", FULL | {"sslrootcert": "{home}/password"}, error="unable to read the trusted"),
    quick("the system's roots", {"sslrootcert": "system"}, TLS, env={"SSL_CERT_FILE": "{home}/ca.pem"}, since=16),
    Case("the system's roots verify", {"sslrootcert": "system"}, error="certificate verify failed", since=16),
    Case("the system's roots, weakly", {"sslrootcert": "system", "sslmode": "require"}, error="verify-full", since=16),
    Case("not revoked", FULL | {"sslcrl": "{home}/nobody.crl"}, TLS),
    quick("revoked", FULL | {"sslcrl": "{home}/server.crl"}, error="certificate revoked"),
    Case("revoked in a folder", FULL | {"sslcrldir": "{home}/crls"}, error="certificate revoked"),
    Case("revoked in the usual file", FULL, files={".postgresql/root.crl": "<server.crl"}, error="certificate revoked"),
    Case("an older TLS", {"ssl_max_protocol_version": "tlsv1.2", "sslsni": 0, "sslcompression": 1}, "TLSv1.2"),
    Case("no TLS in range", {"ssl_min_protocol_version": "TLSv1.3"}, env={"PGSSLMAXPROTOCOLVERSION": "TLSv1.2"},
         error="is below"),
    Case("direct TLS needs a mode", {"sslnegotiation": "direct"}, error="needs the \"sslmode\" require", since=17),

    Case("a client certificate", CERTIFIED, "/CN=certified"),
    quick("in the usual files", {"user": "certified"}, "/CN=certified",
          files={".postgresql/postgresql.crt": "<client.pem", ".postgresql/postgresql.key": "<client.key"}),
    Case("a key in DER", CERTIFIED | {"sslkey": "{home}/client.der"}, "/CN=certified"),
    quick("an encrypted key", CERTIFIED | {"sslkey": "{home}/client.encrypted", "sslpassword": KEY_PASSWORD}, "/CN="),
    Case("its wrong password", CERTIFIED | {"sslkey": "{home}/client.encrypted", "sslpassword": "no"}, error="key in"),
    Case("another's key", CERTIFIED | {"sslkey": "{home}/server.der"}, error="client's key"),
    Case("no key", CERTIFIED | {"sslkey": "{home}/absent"}, error="no key file"),
    Case("sslcertmode disable", CERTIFIED | {"sslcertmode": "disable"}, error="client certificate", since=16),
    Case("sslcertmode require", CERTIFIED | {"sslcertmode": "require"}, "/CN=certified", since=16),
    Case("sslcertmode require, with none", {"sslcertmode": "require"}, error="got no client certificate", since=16),

    quick("cleartext", {"user": "clear"}, "clear"),
    quick("MD5", {"user": "hashed"}, "hashed"),
    Case("trust", {"user": "trusted"} | NO_PASSWORD, "trusted"),
    Case("a wrong MD5 password", {"user": "hashed", "password": "no"}, error="password authentication failed"),
    Case("no password", NO_PASSWORD, error="no password was supplied"),
    Case("channel binding", {"channel_binding": "require"}, TLS),
    Case("channel binding in TLS 1.2", {"channel_binding": "require", "ssl_max_protocol_version": "TLSv1.2"}, "1.2"),
    Case("no channel binding", {"channel_binding": "disable"}, TLS),
    quick("binding needs TLS", {"sslmode": "disable"}, env={"PGCHANNELBINDING": "require"}, error="has no TLS"),
    quick("binding needs SCRAM", {"channel_binding": "require", "user": "clear"}, error="method is password"),
    Case("binding needs a sign-in", {"channel_binding": "require", "user": "trusted"}, error="method is none"),
    Case("require_auth", {"require_auth": "md5,scram-sha-256"}, "scrambled", since=16),
    quick("require_auth unmet", {"require_auth": "md5", "user": "trusted"}, error="rules out", since=16),
    Case("require_auth none", {"require_auth": "none", "user": "trusted"}, "trusted", since=16),
    Case("require_auth not", {"user": "clear"}, env={"PGREQUIREAUTH": "!password"}, error="rules out", since=16),
    Case("require_auth not another", {"require_auth": "!password,!md5", "user": "trusted"}, "trusted", since=16),
    Case("require_auth mixed", {"require_auth": "md5,!password"}, error="both with and without", since=16),
    quick("GSSAPI encryption", {"gssencmode": "require", "sslmode": "disable"}, error="gssencmode"),
    quick("that as a variable", {}, env={"PGGSSENCMODE": "require"}, error="gssencmode"),
    Case("that in a service", {"service": "s"}, files={".pg_service.conf": "[s]\ngssencmode=require"}, error="gssenc"),
    Case("that if possible", {"gssencmode": "prefer", "gsslib": "gssapi", "krbsrvname": "other"}, TLS),

    quick("a socket", {"host": "{home}", "sslmode": "require", "requirepeer": "{owner}"}, "socket plain"),
    quick("another peer", {"host": "{home}", "requirepeer": "somebody"}, error='runs as "{owner}"'),
    Case("hostaddr as a variable", {"host": "nowhere.test"}, HOST, env={"PGHOSTADDR": HOST}),
    quick("a list", {"host": f"{{mine}},{HOST},{HOST}", "port": "{port},{closed},{port}"}, HOST),
    Case("a list with one port", {"host": "{mine},{home}"}, "socket"),
    Case("a list in any order", {"host": f"{{mine}},{HOST}", "load_balance_hosts": "random"}, HOST, since=16),
    Case("a wrong password ends it", {"host": f"{HOST},{{home}}", "password": "no"}, error="authentication failed"),
    Case("too many ports", {"port": "{port},{port}"}, error="2 ports for 1 hosts"),
    Case("too few addresses", {"host": "a.test,b.test", "hostaddr": HOST}, error='"host" lists 2'),
    Case("keepalives", {"keepalives_idle": 30, "keepalives_count": 2, "tcp_user_timeout": 9000}, TLS),
    Case("keepalives in words", {"keepalives": "yes"}, error='"keepalives" must be a whole number'),

    Case("options", {"options": "-c app.mark=a\\ b", "fallback_application_name": "x"}, "a b"),
    quick("variables", NO_PASSWORD, "plain m Asia/Tokyo",
          env={"PGSSLMODE": "allow", "PGPASSWORD": PASSWORD, "PGOPTIONS": "-c app.mark=m", "PGTZ": "Asia/Tokyo"}),
    Case("fields beat variables", {}, "scrambled postgres", env={"PGUSER": "a", "PGDATABASE": "b", "PGPASSWORD": "c"}),
    quick("a service", NO_PASSWORD | {"service": "b"}, "scrambled postgres 127.0.0.1 plain served",
          env={"PGSSLMODE": "require"},
          files={".pg_service.conf": f"# note\n[a]\nuser=a\n\n[b]\r\n{SERVICE}sslmode=require\n[c]\nnonsense"}),
    Case("a service in variables", {}, "served", files={"s": f"[b]\n{SERVICE}"},
         env={"PGSERVICE": "b", "PGSERVICEFILE": "{mine}/s"}),
    Case("the system's service", {"service": "b"}, "served", env={"PGSYSCONFDIR": "{mine}"},
         files={".pg_service.conf": "[a]\n", "pg_service.conf": f"[b]\n{SERVICE}"}),
    Case("no such service", {"service": "b"}, error='defines the service "b"'),
    Case("a misspelt service", {"service": "b"}, files={".pg_service.conf": "[b]\nsslmod=require"}, error="line 2"),
    quick("a password file", NO_PASSWORD, "scrambled",
          files={".pgpass": f"#*:*:*:*:a\nx:*:*:*:b\n*:*:*:x:c\n{HOST}:{{port}}:postgres:*:{PASSWORD}\r\n*:*:*:*:d"}),
    Case("by the host's name", NO_PASSWORD | {"host": "db.test", "hostaddr": HOST, "passfile": "{mine}/p"}, TLS,
         files={"p": f"{HOST}:*:*:*:a\ndb.test:*:*:scrambled:{PASSWORD}"}),
    Case("a password beats the file", {}, TLS, files={".pgpass": "*:*:*:*:a"}),
    Case("a file that others can read", NO_PASSWORD, env={"PGPASSFILE": "{home}/password"}, error="mode 0600"),
]
# fmt: on


@pytest.fixture
def check(toolbox, server):
    def check(case, **more):
        owner = pwd.getpwuid(server.home.stat().st_uid).pw_name
        places = {"home": server.home, "mine": toolbox.dir, "port": server.port, "closed": free_port(), "owner": owner}

        def fill(texts):
            return {name: str(text).format(**places, **more) for name, text in texts.items()}

        for name, text in fill(case.files).items():
            path = toolbox.dir / name
            path.parent.mkdir(exist_ok=True)
            path.write_text((server.home / text[1:]).read_text() if text.startswith("<") else text)
            path.chmod(0o600)
        login, env = server.login(**fill(case.options)), fill(case.env)
        answer, log = our_answer(toolbox, login, env)
        if case.error:
            assert answer is None and case.error.format(**places) in log.replace('\\"', '"'), log
        else:
            assert answer and case.answer in answer, log
        assert PASSWORD not in log and KEY_PASSWORD not in log
        if server.version >= case.since:
            assert answer == server.psql_answer(toolbox, login, env)
        return log

    return check


@pytest.mark.parametrize("case", [pytest.param(c, id=c.name, marks=[] if c.is_quick else [slow]) for c in CASES])
def test_an_option_does_what_it_does_in_psql(check, case):
    check(case)


@pytest.mark.parametrize(
    "password",
    [
        "\u2168\u00ad \u00a0e\u0301\ufb01",  # each character but the space is mapped or normalised
        pytest.param("\ufb01\U0001f600", marks=slow),  # unassigned in Unicode 3.2, so the whole stays as it is
        pytest.param("\ufb01\u0627", marks=slow),  # and so do mixed directions
        pytest.param("\u00ad", marks=slow),  # and what would be empty
    ],
    ids=ascii,
)
def test_a_password_is_prepared_as_the_server_prepared_it(check, server, password):
    server.sql(f"DROP ROLE IF EXISTS odd; CREATE ROLE odd LOGIN PASSWORD '{password}'")
    check(Case("", {"user": "odd", "password": password}, "odd"))


def test_a_named_file_that_is_missing_is_not_passed_over_in_silence(check):
    missing = dict.fromkeys(["sslrootcert", "sslcrl", "sslcert"], "{mine}/absent")
    log = check(Case("", {"sslmode": "require", **missing}, TLS))
    assert "server is not verified" in log and "revoked certificates" in log and "no client certificate" in log


def test_direct_tls_needs_a_server_that_knows_it(check, server):
    options = {"sslnegotiation": "direct", "sslmode": "require"}
    check(Case("", options, TLS, since=17) if server.version >= 17 else Case("", options, error="TLS failed"))


@slow
def test_an_address_may_be_the_common_name(check, server):
    for name in "server.pem", "server.key":
        shutil.copy(server.home / name, server.home / f"{name}.kept")
    try:
        for hosts, outcome in [
            ([], {"answer": TLS}),
            (["db.test"], {"answer": TLS}),
            (["::1"], {"error": "not match"}),
        ]:
            server.certify(HOST, *hosts)
            server.restart()
            check(Case("", FULL, **outcome))
    finally:
        for name in "server.pem", "server.key":
            shutil.copyfile(server.home / f"{name}.kept", server.home / name)
        server.restart()


@slow
def test_the_kind_of_server_is_chosen_from_a_list(check, server):
    replica, port = server.standby()
    both = {"host": f"{HOST},{HOST}"}
    with replica:
        for target, ports, outcome in [
            ("read-write", "{standby},{port}", {"answer": TLS}),
            ("read-only", "{port},{standby}", {"answer": "standby"}),
            ("primary", "{standby},{standby}", {"error": "the server is a standby"}),
            ("standby", "{port},{port}", {"error": "the server is not a standby"}),
            ("prefer-standby", "{port},{standby}", {"answer": "standby"}),
            ("prefer-standby", "{closed},{port}", {"answer": TLS}),
        ]:
            check(Case("", both | {"port": ports, "target_session_attrs": target}, **outcome), standby=port)


@slow
def test_a_silent_host_is_passed_over(check):
    with socket.create_server((HOST, 0)) as silent:
        options = {"host": f"{HOST},{HOST}", "port": "{silent},{port}", "connect_timeout": 2}
        check(Case("", options, TLS), silent=silent.getsockname()[1])


@slow
def test_kerberos(check, server, tmp_path):
    with Kdc(tmp_path) as kdc:
        for service in "postgres", "other":
            kdc.add(f"{service}/db.test", server.home / "server.keytab")
        os.chown(server.home / "server.keytab", server.home.stat().st_uid, -1)
        kdc.add("kerberized", tmp_path / "client.keytab")
        ticket = kdc.env | {"KRB5CCNAME": kdc.log_in("kerberized", tmp_path / "client.keytab")}
        no_ticket = kdc.env | {"KRB5CCNAME": "FILE:{mine}/tickets"}
        # psql would prefer GSSAPI's encryption to TLS.
        login = {"user": "kerberized", "password": "", "host": "db.test", "hostaddr": HOST, "gssencmode": "disable"}
        for case in [
            Case("", login, f"kerberized postgres {HOST} {TLS}", env=ticket),
            Case("", login | {"sslmode": "disable", "krbsrvname": "other"}, "kerberized", env=ticket),
            Case("", login | {"require_auth": "gss", "gssdelegation": 1}, "kerberized", env=ticket, since=16),
            Case("", login | {"require_auth": "!gss"}, error="rules out", env=ticket, since=16),
            Case("", login, error="not found in Kerberos database", env=ticket | {"PGKRBSRVNAME": "unknown"}),
            Case("", login, error="No Kerberos credentials", env=no_ticket),
            Case("", login, "kerberized", env=no_ticket | {"KRB5_CLIENT_KTNAME": f"{tmp_path}/client.keytab"}),
        ]:
            check(case)


# What psql cannot judge


class Recorder(Relay):
    """Notes how each connection starts."""

    def __init__(self, target):
        super().__init__(target)
        self.openings = []

    def finish_request(self, request, address):
        self.openings.append(request.recv(8, socket.MSG_PEEK | socket.MSG_WAITALL))
        super().finish_request(request, address)


@pytest.mark.builds("asan", "tsan")
def test_a_cancel_goes_to_the_same_server_and_over_tls(toolbox, server):
    database = server.new_database()
    with Recorder(server.port) as relay:
        login = server.login(host=f"{HOST},{HOST}", port=f"{free_port()},{relay.port}", dbname=database.name)
        console = Console(toolbox, source_of(login))
        backend = console.value("SELECT pg_backend_pid()")
        connection = console.client.send(console.client.call_message("sql", {"sql": "SELECT pg_sleep(3600)"}))
        assert sleeping_backends(database, 1) == [backend]
        connection.close()
        sleeping_backends(database, 0)  # a server does not notice a closed socket while it sleeps
        assert len(relay.openings) > 1 and set(relay.openings) == {b"\0\0\0\x08\x04\xd2\x16\x2f"}  # SSLRequest


def test_a_failed_handshake_elsewhere_does_not_lose_a_write(toolbox, server):
    """OpenSSL keeps a queue of errors for each thread, and the worker of the embedding runs the INSERT too."""
    database = server.new_database()
    database.sql("CREATE TABLE t (a int)")
    with StandIn() as api:  # which speaks no TLS
        model = {"kind": "embeddingModel", "name": "m", "type": "gemini", "model": "m", "apiKey": "key"}
        embedded = [{"name": "text", "type": "string", "embeddedBy": "m"}]
        search = tool("search", "postgres-sql", statement="SELECT $1::text", parameters=embedded)
        insert = tool("insert", "postgres-sql", statement="INSERT INTO t SELECT 1 FROM pg_sleep(0.05)")
        source = database.source(maxConnections=1, queryParams={"sslmode": "require"})
        env = {"GOOGLE_GEMINI_BASE_URL": api.url.replace("http:", "https:")}
        client = toolbox.serve([source, model, search, insert], env=env).client()
        assert "embed" in client.tool_error("search", {"text": "a"})
        assert client.rows("insert") == []
    assert database.sql("TABLE t") == "1"


def test_a_silent_host_does_not_use_up_the_time_of_every_call(toolbox, postgres):
    with socket.create_server((HOST, 0)) as silent:
        ports = f"{silent.getsockname()[1]},{postgres.server.port}"
        source = postgres.source(host=f"{HOST},{HOST}", port=ports, connectTimeout=3600, queryTimeout="1s")
        config = [source, tool("one", "postgres-sql", statement="SELECT 1")]
        client = toolbox.serve(config, "--defer-source-connect").client()
        wait_until(lambda: not client.call("one").get("isError"), "the second host to be used")


def test_settings_pass_through_a_pooler(toolbox, postgres, pgbouncer):
    console = Console(toolbox, pgbouncer.front(postgres).source(queryParams={"timezone": "Asia/Tokyo"}))
    assert console.value("SHOW timezone") == "Asia/Tokyo"


@pytest.mark.parametrize(("fields", "size"), [({"maxConnections": 2}, 50000), ({"maxConnections": 9}, 2), ({}, 2)])
def test_the_lower_of_two_pool_sizes_counts(toolbox, postgres, fields, size):
    source = postgres.source(queryParams={"pool_max_conns": str(size)}, **fields)
    backend = tool("backend", "postgres-sql", statement="SELECT pg_backend_pid() AS pid FROM pg_sleep(0.1)")
    server = toolbox.serve([source, backend])
    with ThreadPoolExecutor(6) as threads:
        assert len(set(threads.map(lambda _: server.client().rows("backend")[0]["pid"], range(6)))) <= 2
