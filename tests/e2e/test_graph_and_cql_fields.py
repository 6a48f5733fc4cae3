"""The fields of the graph and CQL sources, as far as they can be checked without a server."""

import re

import pytest

from support import ROOT

BOLT = {"uri": "bolt://db", "user": "u", "password": "Qx7", "database": "d"}
FALKOR = {"host": "db", "port": "6379", "graph": "g"}
CQL = {"hosts": ["db"]}
FAULTS = [
    ("neo4j", BOLT | {"uri": "https://u:Qx7@db"}, '"uri" must start with bolt://'),
    ("neo4j", BOLT | {"uri": "bolt://u:Qx7@db:0"}, '"uri" must have a host'),
    ("arcadedb", BOLT | {"httpScheme": "ftp"}, "must be http or https"),
    ("arcadedb", BOLT | {"httpPort": 70000}, '"httpPort" must be from'),
    ("falkordb", FALKOR | {"tls": {"insecureSkipVerify": True}}, "has no effect"),
    ("falkordb", FALKOR | {"port": 0}, '"port" must be from'),
    ("cassandra", {"hosts": []}, "must list a node"),
    ("cassandra", {"hosts": ["db, other"]}, "must be host or host:port"),
    ("cassandra", CQL | {"password": "Qx7"}, 'needs a "username"'),
    ("cassandra", CQL | {"protoVersion": 2}, "must be 3, 4 or 5"),
    ("scylladb", CQL | {"keyPath": "key"}, 'needs a "certPath"'),
]


def test_each_fault_is_named_and_no_password_shown(toolbox):
    config = [{"kind": "source", "name": f"s{n}", "type": type, **fields} for n, (type, fields, _) in enumerate(FAULTS)]
    report = toolbox.run("validate", config=config).stderr
    for n, (*_, words) in enumerate(FAULTS):
        assert any(f'"s{n}"' in line and words in line for line in report.splitlines()), (words, report)
    assert "Qx7" not in report


@pytest.mark.parametrize("page", ["neo4j", "arcadedb", "cassandra"])
def test_the_manuals_example_loads(toolbox, page):
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    (toolbox.dir / "secret").write_text("Qx7")
    done = toolbox.run(
        "validate", config=re.sub(r"/run/secrets/\w+", "secret", example), env={"ARCADEDB_PASSWORD": "x"}
    )
    assert done.returncode == 0, done.stderr
