"""Each way of getting a Google token, and how long one is kept."""

import base64
import hashlib
import hmac
import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest

from bigquery_standin import ACCOUNT, Key
from support import RpcError, tool, wait_until
from support.bigquery import JOBS, QUERIES, failure
from support.standin import Reply

QUERY = {"sql": "SELECT n FROM sales.orders"}
BIGQUERY_SCOPE, CLOUD_SCOPE = (f"https://www.googleapis.com/auth/{name}" for name in ("bigquery", "cloud-platform"))
METADATA = "/computeMetadata/v1/instance/service-accounts/default/token"
GCLOUD_FILE = ".config/gcloud/application_default_credentials.json"
AWS_CALL = "Action=GetCallerIdentity&Version=2011-06-15"
ROBOT = "robot@acme-dw.iam.gserviceaccount.com"
IMPERSONATE = f"/v1/projects/-/serviceAccounts/{ROBOT.replace('@', '%40')}:generateAccessToken"


def grant_tokens(google, path="/token", lifetime=3600):
    numbers = itertools.count(1)
    google.routes[path] = lambda _: {"access_token": f"granted-{next(numbers)}", "expires_in": lifetime}


def grant_impersonation(google, path=IMPERSONATE, lifetime=3600):
    expiry = datetime.now(UTC) + timedelta(seconds=lifetime)
    google.routes[path] = {"accessToken": "robot-token", "expireTime": f"{expiry:%Y-%m-%dT%H:%M:%SZ}"}


def user_file(google, **more):
    secrets = {"client_id": "the id", "client_secret": "hush&hush", "refresh_token": "1//refresh+me"}
    return {"type": "authorized_user", "token_uri": f"{google.url}/token", **secrets, **more}


def workload_file(google, source, **more):
    pool = {"audience": "//iam.googleapis.com/pool", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt"}
    return {"type": "external_account", "token_url": f"{google.url}/token", "credential_source": source, **pool, **more}


def key_variable(toolbox, file):
    (toolbox.dir / "key.json").write_text(file if isinstance(file, str) else json.dumps(file))
    return {"GOOGLE_APPLICATION_CREDENTIALS": "key.json"}


def job_requests(google):
    return [request for request in google.requests if request.path in (JOBS, QUERIES)]


def tokens_used(google):
    return [request.headers["Authorization"].removeprefix("Bearer ") for request in job_requests(google)]


def query_with(toolbox, google, file=None, **fields):
    """Runs one query, and gives the one token that it carried."""
    server = google.serve(toolbox, env=file and key_variable(toolbox, file), **fields)
    assert server.client().rows("sql", QUERY) == [{"n": 1}]
    (token,) = set(tokens_used(google))
    assert token not in server.log
    return token


@pytest.mark.builds("asan", "release")
def test_a_service_account_signs_its_grant(toolbox, google):
    key, uri = Key.generate(), f"{google.url}/token"
    file = {"type": "service_account", "client_email": ACCOUNT, "private_key": key.pem, "private_key_id": "k1"}
    grant_tokens(google)
    assert query_with(toolbox, google, file | {"token_uri": uri}, scopes="a,b") == "granted-1"
    (request,) = google.asked("/token")
    assertion = request.form["assertion"]
    assert key.claims(assertion).items() >= {"scope": "a b", "aud": uri}.items()
    assert json.loads(base64.urlsafe_b64decode(assertion.partition(".")[0] + "=="))["kid"] == "k1"


def test_in_another_universe_a_service_accounts_signed_claims_are_its_token(toolbox, google):
    key = Key.generate()
    file = {"type": "service_account", "client_email": ACCOUNT, "private_key": key.pem, "universe_domain": "localhost"}
    claims = key.claims(query_with(toolbox, google, file | {"token_uri": f"{google.url}/token"}))
    assert (claims["iss"], claims["sub"], claims["scope"]) == (ACCOUNT, ACCOUNT, BIGQUERY_SCOPE)
    assert not google.asked("/token")


def test_gclouds_login_is_found_and_brings_its_quota_project(toolbox, google):
    grant_tokens(google)
    toolbox.write(json.dumps(user_file(google, quota_project_id="payer")), GCLOUD_FILE)
    assert query_with(toolbox, google) == "granted-1"
    assert google.asked("/token")[0].form == {
        "grant_type": "refresh_token",
        "client_id": "the id",
        "client_secret": "hush&hush",
        "refresh_token": "1//refresh+me",
    }
    assert {request.headers["X-Goog-User-Project"] for request in google.asked(JOBS)} == {"payer"}
    assert not google.asked(METADATA)


def test_gclouds_folder_and_the_quota_project_can_come_from_variables(toolbox, google):
    grant_tokens(google)
    grant_impersonation(google)
    toolbox.write(json.dumps(user_file(google, quota_project_id="payer")), "other/application_default_credentials.json")
    env = {"CLOUDSDK_CONFIG": str(toolbox.dir / "other"), "GOOGLE_CLOUD_QUOTA_PROJECT": "chosen"}
    robot = {"impersonateServiceAccount": ROBOT}
    for fields, payer in [({}, "chosen"), (robot, None), (robot | {"quotaProject": "stated"}, "stated")]:
        google.requests.clear()
        google.serve(toolbox, env=env, **fields).client().rows("sql", QUERY)
        assert {request.headers["X-Goog-User-Project"] for request in google.asked(JOBS)} == {payer}
        assert google.asked("/token") and not google.asked(METADATA)


def test_a_workforce_user_refreshes_at_the_token_service(toolbox, google):
    grant_tokens(google, "/oauthtoken")
    file = user_file(google, type="external_account_authorized_user", token_url=f"{google.url}/oauthtoken")
    assert query_with(toolbox, google, file) == "granted-1"
    (request,) = google.asked("/oauthtoken")
    assert request.form == {"grant_type": "refresh_token", "refresh_token": "1//refresh+me"}
    assert base64.b64decode(request.headers["Authorization"].removeprefix("Basic ")) == b"the id:hush&hush"


def aws_signature(secret, scope, headers):
    """Signature Version 4, as AWS's reference gives it."""
    lines = "".join(f"{name}:{value}\n" for name, value in sorted(headers.items()))
    request = "\n".join(["POST", "/", AWS_CALL, lines, ";".join(sorted(headers)), hashlib.sha256().hexdigest()])
    text = "\n".join(["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hashlib.sha256(request.encode()).hexdigest()])
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


@pytest.mark.parametrize("from_variables", [False, True])
def test_a_workload_on_aws_signs_a_call_for_google_to_make(toolbox, google, from_variables):
    grant_tokens(google)
    keys = {"AccessKeyId": "AKID", "SecretAccessKey": "hush", "Token": "to/ken"}
    google.routes |= {"/session": b"s1", "/zone": b"eu-west-1b", "/roles": b"app\n", "/roles/app": keys}
    source = {
        "environment_id": "aws1",
        "imdsv2_session_token_url": f"{google.url}/session",
        "region_url": f"{google.url}/zone",
        "url": f"{google.url}/roles",
        "regional_cred_verification_url": f"https://sts.{{region}}.localhost?{AWS_CALL}",
    }
    env = key_variable(toolbox, workload_file(google, source))
    if from_variables:
        env |= dict(
            zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), keys.values(), strict=True)
        )
        env |= {"AWS_REGION": "eu-west-1"}
    assert google.serve(toolbox, env=env).client().rows("sql", QUERY) == [{"n": 1}]
    sessions = [request.headers["X-aws-ec2-metadata-token"] for request in google.asked("/roles/app")]
    assert (
        sessions == [request.method and "s1" for request in google.asked("/session")] == ["s1"] * (not from_variables)
    )

    call = json.loads(unquote(google.asked("/token")[0].form["subject_token"]))
    assert (call["method"], call["url"]) == ("POST", f"https://sts.eu-west-1.localhost?{AWS_CALL}")
    headers = {header["key"]: header["value"] for header in call["headers"]}
    authorization, time = headers.pop("Authorization"), headers["x-amz-date"]
    assert abs(datetime.strptime(time, "%Y%m%dT%H%M%S%z") - datetime.now(UTC)) < timedelta(minutes=5)
    assert headers == {
        "host": "sts.eu-west-1.localhost",
        "x-amz-date": time,
        "x-amz-security-token": "to/ken",
        "x-goog-cloud-target-resource": "//iam.googleapis.com/pool",
    }
    scope = f"{time[:8]}/eu-west-1/sts/aws4_request"
    signed = f"SignedHeaders={';'.join(headers)}, Signature={aws_signature('hush', scope, headers)}"
    assert authorization == f"AWS4-HMAC-SHA256 Credential=AKID/{scope}, {signed}"


def test_the_variable_comes_before_gclouds_login(toolbox, google):
    grant_tokens(google)
    toolbox.write(json.dumps(user_file(google)), GCLOUD_FILE)
    query_with(toolbox, google, user_file(google, client_id="other", quota_project_id="payer"), quotaProject="mine")
    assert google.asked("/token")[0].form["client_id"] == "other"
    assert google.asked(JOBS)[0].headers["X-Goog-User-Project"] == "mine"


def test_without_a_file_the_metadata_server_is_asked(toolbox, google):
    assert query_with(toolbox, google, scopes=["a", "b"]) == "google-token"
    (request,) = google.asked(METADATA)
    assert (request.method, request.query, request.headers["Metadata-Flavor"]) == ("GET", {"scopes": "a,b"}, "Google")


def test_without_any_credentials_the_error_says_what_to_do(toolbox, google):
    del google.routes[METADATA]
    with pytest.raises(RpcError, match="set GOOGLE_APPLICATION_CREDENTIALS"):
        google.serve(toolbox).client().call("sql", QUERY)


@pytest.mark.parametrize("place", ["file", "url"])
@pytest.mark.parametrize("as_json", [False, True])
def test_a_workload_exchanges_its_subject_token(toolbox, google, place, as_json):
    text = json.dumps({"value": "subject+1"}) if as_json else "subject+1\n"
    google.routes["/subject"] = text.encode()
    source = {"file": str(toolbox.write(text, "subject"))}
    if place == "url":
        source = {"url": f"{google.url}/subject", "headers": {"Metadata": "True"}}
    if as_json:
        source["format"] = {"type": "json", "subject_token_field_name": "value"}
    grant_tokens(google)
    assert query_with(toolbox, google, workload_file(google, source)) == "granted-1"
    assert google.asked("/token")[0].form == {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "audience": "//iam.googleapis.com/pool",
        "scope": BIGQUERY_SCOPE,
        "subject_token": "subject+1",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
    }
    assert [request.headers["Metadata"] for request in google.asked("/subject")] == ["True"] * (place == "url")


def test_a_workloads_rotated_file_is_read_again(toolbox, google):
    grant_tokens(google, lifetime=0)
    file = workload_file(google, {"file": str(toolbox.write("first", "subject"))})
    client = google.serve(toolbox, env=key_variable(toolbox, file)).client()
    client.rows("sql", QUERY)
    toolbox.write("second", "subject")
    client.rows("sql", QUERY)
    assert google.asked("/token")[-1].form["subject_token"] == "second"


@pytest.mark.parametrize("kind", ["workload", "gcloud"])
def test_a_file_can_ask_for_impersonation(toolbox, google, kind):
    grant_tokens(google)
    grant_impersonation(google, "/act")
    file = workload_file(google, {"file": str(toolbox.write("subject", "subject"))})
    if kind == "gcloud":
        file = {"type": "impersonated_service_account", "source_credentials": user_file(google)}
    file["service_account_impersonation_url"] = f"{google.url}/act"
    assert query_with(toolbox, google, file) == "robot-token"
    (request,) = google.asked("/act")
    assert request.headers["Authorization"] == "Bearer granted-1"
    assert request.json == {"scope": [BIGQUERY_SCOPE], "lifetime": "3600s"}


@pytest.mark.parametrize(("lifetime", "is_kept"), [(3600, True), (-5, False)])
def test_an_impersonated_token_is_kept_until_its_expiry(toolbox, google, lifetime, is_kept):
    grant_impersonation(google, lifetime=lifetime)
    assert query_with(toolbox, google, impersonateServiceAccount=ROBOT) == "robot-token"
    assert google.asked(METADATA)[0].query == {"scopes": CLOUD_SCOPE}
    first, *others = google.asked(IMPERSONATE)
    assert (first.headers["Authorization"], first.json["scope"]) == ("Bearer google-token", [CLOUD_SCOPE])
    assert is_kept == (not others)


def test_a_refused_impersonation_does_not_fall_back_on_the_servers_own_token(toolbox, google):
    google.routes[IMPERSONATE] = failure(403, message="Permission 'getAccessToken' denied")
    with pytest.raises(RpcError, match="getAccessToken"):
        google.serve(toolbox, impersonateServiceAccount=ROBOT).client().call("sql", QUERY)
    assert not google.asked(JOBS)


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda g: workload_file(g, {"executable": {"command": "true"}}), "executable"),
        (lambda g: workload_file(g, {"environment_id": "aws2", "url": g.url}), "aws2"),
        (lambda g: workload_file(g, {"environment_id": "aws1"}), "regional_cred_verification_url"),
        (lambda g: workload_file(g, {}), "credential_source"),
        (lambda g: user_file(g, type="gdch_service_account"), "gdch_service_account"),
        (lambda g: user_file(g, refresh_token=""), "refresh_token"),
        (lambda g: user_file(g, type="service_account", client_email="a@b", private_key="hush"), "RSA"),
        (lambda g: '{"private_key": "hush" "hush"', "key.json"),
    ],
)
def test_unusable_credentials_stop_start_up(toolbox, google, make, complaint):
    done = toolbox.run("--stdio", config=[google.source()], env=google.env | key_variable(toolbox, make(google)))
    assert done.returncode == 1
    assert complaint in done.stderr
    assert "hush" not in done.stderr


@pytest.mark.builds("asan", "tsan")
def test_callers_share_one_grant(toolbox, google):
    grant_tokens(google, METADATA)
    google.hold(METADATA)
    client = google.serve(toolbox).client()
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(client.rows, "sql", QUERY) for _ in range(24)]
        wait_until(lambda: google.asked(METADATA))
        google.released.set()
    assert [call.result() for call in calls] == [[{"n": 1}]] * 24
    assert set(tokens_used(google)) == {"granted-1"}


def test_a_token_is_renewed_as_it_expires(toolbox, google):
    grant_tokens(google, METADATA, lifetime=1)
    client = google.serve(toolbox).client()
    client.rows("sql", QUERY)
    first = tokens_used(google)[-1]
    wait_until(lambda: client.rows("sql", QUERY) and tokens_used(google)[-1] != first)


def test_a_401_brings_one_new_token(toolbox, google):
    grant_tokens(google, METADATA)
    client = google.serve(toolbox).client()
    google.next["dry"] = [failure(401, "authError")]
    client.rows("sql", QUERY)
    assert tokens_used(google) == ["granted-1", "granted-2", "granted-2"]

    google.next["dry"] = [failure(401, "authError"), failure(401, "authError", "Bad token granted-3")]
    response = client.post(client.call_message("sql", QUERY))
    assert (response.status, response.json["error"]["code"]) == (500, -32603)
    assert "granted" not in response.text
    assert len(google.asked(METADATA)) == 3


def test_a_grant_is_tried_five_times(toolbox, google):
    replies = [Reply(b"", status) for status in (503, 500, 429, 502)] + [{"access_token": "fifth"}]
    google.routes["/token"] = lambda request: replies.pop(0)
    client = google.serve(toolbox, env=key_variable(toolbox, user_file(google))).client()
    assert client.rows("sql", QUERY) == [{"n": 1}]


def test_a_failed_grant_runs_nothing_and_the_next_call_recovers(toolbox, google):
    server = google.serve(toolbox, env=key_variable(toolbox, user_file(google)))
    client = server.client()
    for reply in [
        Reply({"error": "invalid_grant", "echo": "hush&hush"}, 400),
        Reply(b"<html>hush", 403),
        b"hush",
        {"access_token": 7},
        {"access_token": "hush\r\nX-More: 1"},
    ]:
        google.routes["/token"] = reply
        response = client.post(client.call_message("sql", QUERY))
        assert response.json["error"]["code"] == -32603
        assert "hush" not in response.text + server.log
    assert not google.asked(JOBS)
    grant_tokens(google)
    assert client.rows("sql", QUERY) == [{"n": 1}]


@pytest.mark.builds("asan", "tsan")
def test_each_call_carries_its_own_callers_token(toolbox, google):
    server = google.serve(toolbox, useClientOAuth=True, maxConnections=2)

    def query_as(name):
        return server.client(headers={"Authorization": f"bEaReR {name}"}).rows("sql", {"sql": f"SELECT '{name}'"})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(query_as, [f"user{n}" for n in range(18)]))
    queries = [re.search(r"SELECT '\w+'", request.body.decode())[0] for request in job_requests(google)]
    assert queries == [f"SELECT '{token}'" for token in tokens_used(google)]
    assert len(queries) == 36
    assert not google.asked(METADATA)


def test_a_callers_bad_token_is_the_callers_error(toolbox, google):
    server = google.serve(toolbox, tool("tables", "bigquery-list-table-ids"), useClientOAuth=True)
    for header in ["Basic abc", "Bearer", "Bearer a b", "abc"]:
        with pytest.raises(RpcError):
            server.client(headers={"Authorization": header}).call("tables", {"dataset": "sales"})
    assert not google.requests
    client = server.client(headers={"Authorization": "Bearer mine"})
    for status in (401, 403):
        google.next["dry"] = [failure(status, "accessDenied")]
        response = client.post(client.call_message("sql", QUERY))
        assert (response.status, response.json["error"]["code"]) == (status, -32600)
    assert tokens_used(google) == ["mine", "mine"]
