"""What cases/gemini-data-analytics.yaml cannot show."""

from dataclasses import replace

import pytest

from support import transcoder
from support.hosted_cases import Table, argument_sets

PREBUILT = "--prebuilt=conversational-analytics-with-data-agent"
READING = {"list_accessible_data_agents", "get_data_agent_info", "ask_data_agent"}
WRITING = {"create_data_agent", "update_data_agent", "delete_data_agent"}


def test_the_prebuilt_set_writes_only_if_told_to(toolbox, hosted):
    env = hosted.env | {"CLOUD_GDA_PROJECT": "acme"}
    assert set(toolbox.serve(None, PREBUILT, env=env).client().tools()) == READING
    env["CLOUD_GDA_READONLY"] = "false"
    assert set(toolbox.serve(None, PREBUILT, env=env).client().tools()) == READING | WRITING


@pytest.mark.slow
def test_a_callers_token_is_used_and_the_servers_never(toolbox, hosted):
    hosted.answer = lambda asked: {"displayName": "Sales"}
    env = {"CLOUD_GDA_PROJECT": "acme", "CLOUD_GDA_USE_CLIENT_OAUTH": "true", "CLOUD_GDA_LOCATION": "eu"}
    server = toolbox.serve(None, PREBUILT, env=hosted.env | env)
    nobody, ana = server.client(), server.client(headers={"Authorization": "Bearer ana"})
    assert nobody.post(nobody.call_message("get_data_agent_info", {"data_agent_id": "a"})).status == 401
    assert ana.rows("get_data_agent_info", {"data_agent_id": "a"}) == [{"displayName": "Sales"}]
    sent = [(asked.key, asked.headers["authorization"]) for asked in hosted.log]
    assert sent == [("GET /v1/projects/acme/locations/eu/dataAgents/a", "Bearer ana")]


@pytest.mark.slow
@pytest.mark.parametrize("service", ["gemini-data-analytics", "bigquery-conversation", "looker-content"])
def test_our_requests_fit_googles_protocol_files(toolbox, hosted, service):
    """Upstream adds a member that the files lack, so the tables cannot hold its version 1 to them. Ours is read as a
    request of v1beta, the version that the stand-in has."""
    table = Table.of(service, hosted.url)
    hosted.answer = table.script()
    client = toolbox.serve(table.config(), env=hosted.env).client()
    for name, case in table.cases.items():
        hosted.answer = table.script(case)
        client.post(client.call_message(name, argument_sets(case)[-1]))
    requests = [asked for asked in hosted.log if asked.rest and asked.host.startswith("geminidataanalytics")]
    assert requests
    for asked in requests:
        request = replace(asked.rest, path=asked.rest.path.replace("/v1/", "/v1beta/", 1))
        assert transcoder.transcode("geminidataanalytics.googleapis.com", request), asked.key
