"""Does with the manifests of docs/guides/containers.md what a container's runtime would, short of a container."""

import hashlib
import json

import pytest
import yaml

from support import HOST
from support.connector import CloudInstance
from support.discovery import check_value
from support.manual import Page
from support.postgres import new_role
from support.relay import Relay

pytestmark = pytest.mark.slow

GUIDE = "docs/guides/containers.md"
COUNT = {"sql": "SELECT count(*) AS n FROM tickets"}
KEY = "the-key"


def start(toolbox, pod, volumes, env):
    """Runs the pod's container on loopback, with its mounts under the test's folder. `volumes` has each one's files."""
    [container] = pod["containers"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert mounts.keys() == {volume["name"] for volume in pod["volumes"]}

    def relocated(text):
        for name in volumes:
            text = text.replace(mounts[name], str(toolbox.dir / name))
        return text

    for name, files in volumes.items():
        for file, text in files.items():
            toolbox.write(relocated(text), f"{name}/{file}")

    flags = dict(argument.split("=", 1) for argument in container["args"])
    [port] = (entry["containerPort"] for entry in container["ports"])
    assert flags.pop("--address") == "0.0.0.0" and int(flags.pop("--port", 5000)) == port
    assert all(probe["httpGet"]["port"] == port for key, probe in container.items() if key.endswith("Probe"))
    return toolbox.serve(None, *(relocated(f"{flag}={value}") for flag, value in flags.items()), env=env)


def probe(server, pod, kind):
    return server.fetch("GET", pod["containers"][0][kind]["httpGet"]["path"]).status


def test_kubernetes(toolbox, postgres):
    login = new_role(postgres, "agent")
    postgres.sql(f"CREATE TABLE tickets AS VALUES (1), (2); GRANT SELECT ON tickets TO {login['user']}")
    secret = {"password": login["password"], "key-sha256": hashlib.sha256(KEY.encode()).hexdigest()}
    with Relay(postgres.server.port) as relay:
        url = f"{login['user']}@{HOST}:{relay.port}/{postgres.name}"
        page = Page(GUIDE, {"support_agent@db.internal:5432/support": url})
        config_map, deployment, service = yaml.safe_load_all(page.blocks("yaml")[0])
        template = deployment["spec"]["template"]
        pod = template["spec"]
        assert service["spec"]["selector"] == template["metadata"]["labels"]
        env = {
            entry["name"]: secret[entry["valueFrom"]["secretKeyRef"]["key"]] for entry in pod["containers"][0]["env"]
        }

        server = start(toolbox, pod, {"config": config_map["data"], "secrets": secret}, env)
        assert (probe(server, pod, "livenessProbe"), probe(server, pod, "readinessProbe")) == (200, 200)
        assert server.client(headers={"Authorization": f"Bearer {KEY}"}).rows("ask_crm", COUNT) == [{"n": 2}]
        without_key = server.client()
        assert without_key.post(without_key.call_message("ask_crm", COUNT)).status == 401

    assert (probe(server, pod, "livenessProbe"), probe(server, pod, "readinessProbe")) == (200, 503)
    assert server.stop() == 0
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert [line["sql"] for line in lines if "sql" in line] == [COUNT["sql"]]


def test_cloud_run(toolbox, postgres, iam_user, tmp_path):
    service = yaml.safe_load(Page(GUIDE).blocks("yaml")[1])
    check_value("run.v1", "Service", service)
    pod = service["spec"]["template"]["spec"]
    [item] = pod["volumes"][0]["secret"]["items"]
    guide = Page("docs/guides/cloud-sql-and-poolers.md", {"database: support": f"database: {postgres.name}"})
    postgres.sql("CREATE TABLE tickets AS VALUES (1), (2)")
    with CloudInstance("cloud-sql-postgres", postgres, tmp_path) as cloud:
        postgres.sql(guide.blocks("sql")[0])
        server = start(toolbox, pod, {"config": {item["path"]: guide.blocks("yaml")[0]}}, cloud.env)
        assert probe(server, pod, "startupProbe") == 200
        assert server.client().rows("ask_crm", COUNT) == [{"n": 2}]
