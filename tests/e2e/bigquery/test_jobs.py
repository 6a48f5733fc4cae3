"""A job's life: retries that run it at most once, cancelling, the shared session, and replies that make no sense."""

import copy
import gzip
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import WAIT_TIMEOUT, tool, wait_until
from support.bigquery import CANCEL, HANG_UP, JOB, JOBS, QUERIES, RESULTS, cut, failure, page, table
from support.standin import Reply

READ = {"sql": "SELECT n FROM sales.orders"}
WRITE = {"sql": "DELETE FROM sales.orders WHERE true"}
DONE = "Query executed successfully and returned no content."
FAILED = "error processing request: unable to execute query: It failed."
PENDING = {"jobComplete": False}
TRIES = 5


@pytest.fixture
def writing(google):
    google.statistics, google.results = {"statementType": "DELETE"}, {"jobComplete": True, "numDmlAffectedRows": "3"}
    return google


def submitted_ids(google):
    return [request.json["jobReference"]["jobId"] for request in google.asked(JOBS) if b"jobId" in request.body]


@pytest.mark.parametrize("step", ["dry", "submit", "accepted", "results"])
def test_a_passing_fault_is_retried_and_the_write_runs_once(toolbox, writing, step):
    client = writing.serve(toolbox).client()
    for fault in [HANG_UP, cut(b'{"status'), Reply(b"<html>", 502), failure(403, "jobRateLimitExceeded")]:
        writing.jobs.clear()
        writing.requests.clear()
        writing.next[step] = [fault]
        assert client.rows("sql", WRITE) == [DONE]
        assert not writing.next[step]
        assert set(submitted_ids(writing)) == set(writing.jobs)
        assert len(writing.jobs) == 1


def test_a_writes_count_reaches_the_caller_and_the_audit_log(toolbox, writing):
    config = [writing.source(), tool("sql", "bigquery-execute-sql")]
    result = toolbox.serve(config, "--audit-log=audit.jsonl", env=writing.env).client().call("sql", WRITE)
    assert result["_meta"]["toolbox/rowsAffected"] == 3
    assert json.loads(wait_until((toolbox.dir / "audit.jsonl").read_text))["rowsAffected"] == 3


def test_a_lasting_fault_is_given_up(toolbox, google):
    google.routes[JOBS] = failure(503, message="Try again later.")
    assert "Try again later." in google.serve(toolbox).client().tool_error("sql", READ)
    assert len(google.asked(JOBS)) == TRIES


def test_a_kept_connection_that_drops_adds_no_try(toolbox, google):
    client = google.serve(toolbox).client()
    client.rows("sql", READ)
    google.next["dry"] = [HANG_UP] * (TRIES + 1)
    assert "Server returned nothing" in client.tool_error("sql", READ)
    assert len(google.next["dry"]) == 1


@pytest.mark.slow
def test_a_healthy_job_is_polled_through_an_outage(toolbox, writing):
    writing.next["results"] = [failure(503), Reply(b"Slow down", 429), HANG_UP] * 2
    assert writing.serve(toolbox).client().rows("sql", WRITE) == [DONE]
    assert len(writing.jobs) == 1 and not writing.asked(CANCEL)


def failed_job(reason):
    return {"status": {"state": "DONE", "errorResult": {"reason": reason, "message": "It failed."}}}


def test_a_job_that_fails_with_another_status_than_400_is_not_said_to_have_run(toolbox, writing):
    client = writing.serve(toolbox).client()
    for status, reason in [(403, "responseTooLarge"), (404, "notFound"), (409, "duplicate"), (503, "backendError")]:
        writing.results, writing.routes[JOB] = failure(status, reason), failed_job(reason)
        assert client.tool_error("sql", WRITE) == FAILED
    assert len(writing.jobs) == len(writing.asked(RESULTS)) == 4 and not writing.asked(CANCEL)


def test_a_read_that_fails_by_bad_luck_gets_a_new_job_and_a_write_does_not(toolbox, google):
    client = google.serve(toolbox).client()
    google.routes[JOB] = failed_job("rateLimitExceeded")
    google.next["results"] = [failure(400, "jobBackendError"), failure(403, "jobRateLimitExceeded")]
    assert client.rows("sql", READ) == [{"n": 1}] and len(google.jobs) == 3
    google.statistics, google.results = {"statementType": "DELETE"}, failure(400, "jobBackendError")
    assert client.tool_error("sql", WRITE) == FAILED and len(google.jobs) == 4


def test_a_403_for_the_servers_token_is_the_tools_error_and_a_bare_429_passes(toolbox, google):
    client = google.serve(toolbox).client()
    google.next["dry"] = [failure(403, "accessDenied", "Access Denied: Project acme-wd"), Reply(b"Slow down", 429)]
    assert "Project acme-wd" in client.tool_error("sql", READ)
    assert client.rows("sql", READ) == [{"n": 1}]


def test_replies_are_asked_for_small_and_dry_runs_pass_the_cache_by(toolbox, google):
    google.results = Reply(gzip.compress(json.dumps(page(7)).encode()), headers={"Content-Encoding": "gzip"})
    assert google.serve(toolbox).client().rows("sql", READ) == [{"n": 7}]
    for request in google.asked(JOBS) + google.asked(QUERIES) + google.asked(RESULTS):
        assert request.query["prettyPrint"] == "false"
        assert [agent.endswith(" (gzip)") for agent in request.headers.get_all("User-Agent")] == [True]
    [dry_run] = (request.json["configuration"]["query"] for request in google.asked(JOBS))
    assert dry_run["useQueryCache"] is False and "useQueryCache" not in google.last_query()


def test_a_guarded_read_that_ends_quickly_takes_two_requests(toolbox, google):
    google.is_quick = True
    client = google.serve(toolbox, writeMode="blocked", allowedDatasets=["sales"]).client()
    google.requests.clear()
    assert client.rows("sql", READ) == [{"n": 1}]
    assert [request.path for request in google.requests] == [JOBS, QUERIES]

    google.next["results"] = [page(1, pageToken="a", totalRows="2"), page(2, totalRows="2")]
    assert client.rows("sql", READ) == [{"n": 1}, {"n": 2}]
    [request] = google.asked(RESULTS)
    assert request.path.endswith(list(google.jobs)[-1]) and request.query["pageToken"] == "a"


def test_a_quick_read_is_retried_under_one_request_id_and_after_bad_luck_under_another(toolbox, google):
    google.is_quick = True
    client = google.serve(toolbox).client()
    google.next["results"] = [HANG_UP, Reply(b"Slow down", 429), failure(400, "jobBackendError")]
    assert client.rows("sql", READ) == [{"n": 1}]
    first, *again, other = (request.json["requestId"] for request in google.asked(QUERIES))
    assert again == [first] * 2 and other != first
    google.next["results"] = [failure(400, "invalidQuery"), page(1, pageToken="a", jobReference={})]
    assert client.tool_error("sql", READ) == FAILED
    assert "it names no job" in client.tool_error("sql", READ)
    assert not google.asked(CANCEL)


def test_a_sessions_next_job_waits_for_the_end_of_a_cancelled_one(toolbox, google):
    google.results = PENDING
    client = google.serve(toolbox, writeMode="protected", location="EU").client()
    connection = client.send(client.call_message("sql", READ))
    wait_until(lambda: google.asked(RESULTS))
    connection.close()
    await_cancel(google)
    jobs_when_asked = []

    def end_at_the_third_look(_):
        jobs_when_asked.append(len(google.jobs))
        return {"status": {"state": "DONE" if len(jobs_when_asked) == 3 else "RUNNING"}}

    google.routes[JOB], google.results = end_at_the_third_look, page(2)
    assert [client.rows("sql", READ) for _ in range(2)] == [[{"n": 2}]] * 2
    assert jobs_when_asked == [1, 1, 1]


def test_a_conflict_at_the_first_try_is_the_jobs_own_only_if_the_job_exists(toolbox, writing):
    client = writing.serve(toolbox).client()
    writing.next["submit"] = [failure(409, "duplicate")]
    assert client.tool_error("sql", WRITE) == FAILED
    writing.next["accepted"] = [failure(409, "duplicate")]
    assert client.rows("sql", WRITE) == [DONE]


def test_other_faults_are_not_retried(toolbox, writing):
    client = writing.serve(toolbox).client()
    for count, fault in enumerate([failure(400, "invalid"), failure(404, "notFound"), failure(501, "no")], 1):
        writing.next["submit"] = [fault]
        assert client.tool_error("sql", WRITE) == FAILED
        assert len(submitted_ids(writing)) == count


def test_a_job_that_failed_is_not_submitted_again(toolbox, writing):
    client = writing.serve(toolbox).client()
    error = {"reason": "backendError", "message": "It failed."}
    writing.next["accepted"] = [{"status": {"state": "DONE", "errorResult": error}}]
    writing.next["results"] = [PENDING, failure(400, "invalidQuery")]
    assert [client.tool_error("sql", WRITE) for _ in range(2)] == [FAILED] * 2
    assert len(submitted_ids(writing)) == 2
    assert not writing.asked(CANCEL)


@pytest.mark.parametrize("replies", [[failure(503)] * TRIES, [b"OK"]], ids=["lost", "garbled"])
def test_a_job_whose_submission_was_never_answered_is_looked_up(toolbox, writing, replies):
    writing.next["accepted"] = list(replies)
    assert writing.serve(toolbox).client().rows("sql", WRITE) == [DONE]
    assert (len(writing.jobs), len(writing.asked(JOB))) == (1, 1)


def test_a_write_of_unknown_outcome_is_not_called_a_failure(toolbox, writing):
    writing.results = b"<html>"
    message = writing.serve(toolbox).client().tool_error("sql", WRITE)
    (job_id,) = writing.jobs
    assert f"may have run, as job {job_id}" in message


def test_a_job_is_polled_and_paged_where_it_runs(toolbox, google):
    google.next["accepted"] = [PENDING | {"jobReference": {"jobId": "j", "location": "asia-east1"}}]
    warned = page(3, totalRows="3", errors=[{"message": "A warning."}])
    google.next["results"] = [PENDING, PENDING, page(1, 2, pageToken="a+/="), page(pageToken="b"), warned]
    assert google.serve(toolbox).client().rows("sql", READ) == [{"n": 1}, {"n": 2}, {"n": 3}]
    asked = [(request.query["location"], request.query.get("pageToken")) for request in google.asked(RESULTS)]
    assert asked == [("asia-east1", token) for token in (None, None, None, "a+/=", "b")]


def await_cancel(google):
    job_id = next(iter(google.jobs))
    (request,) = wait_until(lambda: [r for r in google.asked(CANCEL) if job_id in r.path], "the cancel")
    assert (request.method, request.query["location"]) == ("POST", "EU")


@pytest.mark.builds("asan", "tsan")
@pytest.mark.parametrize("moment", ["submission", "first wait", "long poll", "short polls"])
def test_hanging_up_cancels_the_job(toolbox, google, moment):
    google.results = PENDING
    if moment == "long poll":
        google.hold(RESULTS)
    if moment == "first wait":
        query = google.routes[QUERIES]
        google.routes[QUERIES] = lambda request: (query(request), time.sleep(0.5))[0]
    if moment == "submission":
        google.statistics = {"statementType": "DELETE"}
        insert = google.routes[JOBS]
        google.routes[JOBS] = lambda request: (insert(request), google.jobs and google.released.wait(WAIT_TIMEOUT))[0]
    client = google.serve(toolbox, location="EU", maxConnections=1).client()
    connection = client.send(client.call_message("sql", READ))
    wait_until(lambda: google.jobs if moment in ("submission", "first wait") else google.asked(RESULTS))
    connection.close()
    await_cancel(google)
    google.results = page(2)
    google.released.set()
    assert client.rows("sql", READ) == [{"n": 2}]


def test_a_notification_cancels_the_job(toolbox, google):
    google.hold(RESULTS)
    config = [google.source(location="EU"), tool("sql", "bigquery-execute-sql")]
    client = toolbox.stdio(config, env=google.env).client()
    message = client.call_message("sql", READ)
    client.send(message)
    wait_until(lambda: google.asked(RESULTS))
    client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": message["id"]}})
    await_cancel(google)


def test_a_timeout_cancels_the_job(toolbox, google):
    google.results = PENDING
    client = google.serve(toolbox, location="EU", queryTimeout="1s").client()
    wait_until(lambda: "timed out" in client.tool_error("sql", READ) and google.jobs)
    await_cancel(google)
    assert {job["jobTimeoutMs"] for job in google.jobs.values()} == {"2000"}


def test_a_call_abandoned_during_its_dry_run_starts_no_job(toolbox, writing):
    writing.hold(JOBS)
    client = writing.serve(toolbox, queryTimeout="200ms").client()
    assert "timed out" in client.tool_error("sql", WRITE)
    assert not submitted_ids(writing)


@pytest.mark.builds("asan", "tsan")
def test_callers_share_one_session_and_take_turns_in_it(toolbox, google):
    """BigQuery fails a job that starts while another runs in its session."""
    polled, overlaps = [], []

    def finish_on_the_second_poll(request):
        polled.append(request.path)
        overlaps.append(len(google.jobs) - len(set(polled)))
        return PENDING if polled.count(request.path) == 1 else page(1)

    google.results = finish_on_the_second_poll
    client = google.serve(toolbox, writeMode="protected").client()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: client.rows("sql", READ), range(12))) == [[{"n": 1}]] * 12
    assert polled[::2] == polled[1::2]
    assert not any(overlaps)
    assert {job["query"]["connectionProperties"][0]["value"] for job in google.jobs.values()} == {"s1"}


def test_a_session_outlasts_a_fault_of_the_service(toolbox, google):
    client = google.serve(toolbox, writeMode="protected").client()
    client.rows("sql", READ)
    google.next["dry"] = [failure(400, "invalidQuery", "No such name."), failure(501, "unknown")]
    assert "No such name." in client.tool_error("sql", READ)
    client.rows("sql", READ)
    assert google.sessions == 1


def dry_run(**statistics):
    return {"statistics": {"query": statistics}}


NOT_A_REPLY = [b"", b"<html>", b"null", b"[]", b'"SELECT"', b"{}", b'{"statistics": {"que', b"[" * 100_000]


@pytest.mark.parametrize("guard", [{"writeMode": "blocked"}, {"writeMode": "protected"}])
def test_no_dry_run_lets_a_write_through(toolbox, google, guard):
    client = google.serve(toolbox, **guard).client()
    client.rows("sql", READ)
    google.jobs.clear()
    types = [None, "", "select", "SELECT", ["SELECT"], "SELECT\0", 7]
    redirect = Reply(dry_run(statementType="SELECT"), 302, {"Location": google.url + JOBS})
    for reply in [*NOT_A_REPLY, redirect, {"statistics": {}}, *(dry_run(statementType=name) for name in types)]:
        google.next["dry"] = [reply]
        client.tool_error("sql", WRITE)
        assert not google.next["dry"], "the call failed before its dry run"
    assert not google.jobs


def test_no_dry_run_that_hides_its_tables_passes_the_list(toolbox, google):
    client = google.serve(toolbox, allowedDatasets=["sales"]).client()
    orders = table("sales.orders")
    odd = ["payroll.t", {}, [None], [orders, {"datasetId": "sales"}], [orders | {"datasetId": "sales\0x"}], [[orders]]]
    failed = dry_run(statementType="SELECT") | {"status": {"errorResult": {"message": "No."}}}
    for reply in [*NOT_A_REPLY, failed, {"statistics": {}}, *(dry_run(referencedTables=found) for found in odd)]:
        google.next["dry"] = [reply]
        client.tool_error("sql", READ)
        assert not google.next["dry"], "the call failed before its dry run"
    assert not google.jobs


def test_results_that_make_no_sense_are_an_error_and_never_a_short_answer(toolbox, google):
    client = google.serve(toolbox).client()
    first = page(1, pageToken="a")
    for replies in [
        *([reply] for reply in NOT_A_REPLY),
        [page(1, totalRows="2")],
        [page(1, jobComplete="true")],
        [page(1, schema={})],
        [page(1, schema={"fields": [{"type": "INTEGER"}]})],
        [page(1, schema={"fields": [{"name": "n", "type": "QUATERNION"}]})],
        [page(rows={})],
        [page(rows=[{"f": []}])],
        [page(rows=[{"f": [{}]}])],
        [page(rows=[{"f": [{"v": "9223372036854775808"}]}])],
        [page(1, pageToken=7)],
        [first, PENDING],
        [first, b"{"],
        [first, page(pageToken="b"), page(pageToken="a")],
    ]:
        google.next["results"] = list(replies)
        assert "unable to execute query" in client.tool_error("sql", READ), replies


def mutate(value, chooser):
    """Replaces one value at any depth by one of another shape."""
    key = chooser.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chooser.random() < 0.8:
        mutate(value[key], chooser)
    else:
        value[key] = chooser.choice([None, True, -1, 1e300, "", "x", "9" * 30, [], [None], {}, {"f": None, "v": []}])


def test_no_reply_of_the_wrong_shape_brings_the_server_down(toolbox, google):
    fields = [{"name": "r", "type": "RECORD", "mode": "REPEATED", "fields": [{"name": "t", "type": "TIMESTAMP"}]}]
    view = {"view": table("sales.v"), "role": "READER"}
    resource = {"schema": {"fields": fields}, "access": [view], "creationTime": "1", "maxStaleness": "0-0 0 1:0:0"}
    resource["externalDataConfiguration"] = {"csvOptions": {"quote": "'"}}
    data = {"schema": {"fields": fields}, "data": [{"r": 1}]}
    references = json.dumps([table("sales.t")])
    dataset, place = "/projects/acme-dw/datasets/sales", "/v1/projects/acme-dw/locations"
    found = dry_run(statementType="INSERT", referencedTables=[table("sales.t")], ddlTargetTable=table("sales.t"))
    cases = [
        ("execute-sql", READ, JOBS, found | {"jobReference": {"location": "US"}, "status": {"state": "DONE"}}),
        (
            "execute-sql",
            READ,
            RESULTS,
            page(schema={"fields": fields}, rows=[{"f": [{"v": [{"v": {"f": [{"v": "1"}]}}]}]}]),
        ),
        ("get-table-info", {"table": "t"}, f"{dataset}/tables/t", resource),
        ("get-dataset-info", {}, dataset, resource),
        ("list-table-ids", {}, f"{dataset}/tables", {"tables": [{"tableReference": table("sales.t")}]}),
        (
            "search-catalog",
            {"prompt": "p"},
            f"{place}/global:searchEntries",
            {"results": [{"dataplexEntry": {"name": "n"}}]},
        ),
        (
            "conversational-analytics",
            {"user_query_with_context": "q", "table_references": references},
            f"{place}/us:chat",
            [{"systemMessage": {"data": {"result": data}}}],
        ),
    ]
    tools = [tool(name, f"bigquery-{name}") for name in sorted({case[0] for case in cases})]
    client = google.serve(toolbox, *tools, allowedDatasets=["sales"]).client()
    chooser = random.Random(1)
    for name, arguments, path, reply in cases:
        usual, google.routes[path] = google.routes.get(path), reply
        client.rows(name, arguments)
        for _ in range(40):
            google.routes[path] = copy.deepcopy(reply)
            mutate(google.routes[path], chooser)
            for item in (result := client.call(name, arguments))["content"]:
                assert result.get("isError") or json.loads(item["text"]) is not None
        google.routes[path] = usual
