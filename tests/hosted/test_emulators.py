"""Ours beside upstream on emulators that others wrote. They speak gRPC, and the stand-in passes our requests on."""

import os
import shutil

import pytest

from support import ROOT, tool
from support.hosted import Asked, Emulator
from support.isolation import isolated_after
from support.programs import install_once
from support.spanner import DATABASE, source
from support.standin import Reply
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port, is_listening
from support.toolchains import go, node, output_of
from support.transcoder import npm_modules

pytestmark = pytest.mark.slow


def spanner_emulator():
    folder = ROOT / "tests/hosted/spanner_emulator"

    def install(prefix):
        shutil.copytree(folder, prefix)
        output_of(
            go(), "build", "-o", "bin", cwd=prefix, env=os.environ | {"CGO_ENABLED": "0"}, timeout=20 * WAIT_TIMEOUT
        )

    return install_once("go", (folder.name,), install, "".join(path.read_text() for path in sorted(folder.iterdir())))


def as_the_service(emulator):
    """It names a session by its id alone, which no URL could carry, and takes DML only in an open transaction."""

    def write(request):
        begun = emulator(
            Asked("BeginTransaction", "", {"session": request["session"], "options": {"readWrite": {}}}, {})
        )
        done = emulator(Asked("ExecuteSql", "", request | {"transaction": {"id": begun["id"]}}, {}))
        return done if isinstance(done, Reply) else [{"metadata": {"transaction": begun}, "stats": done["stats"]}]

    def answer(asked):
        for key in {"session", "name"} & set(asked.content):
            if isinstance(asked.content[key], str):
                asked.content[key] = asked.content[key].rpartition("/")[2]
        if "begin" in asked.content.get("transaction", {}):
            return write(asked.content)
        reply = emulator(asked)
        return reply | {"name": f"{DATABASE}/sessions/{reply['name']}"} if asked.key == "CreateSession" else reply

    return answer


def parameter(name, type, **more):
    return {"name": name, "type": type, "description": "-", **more}


@isolated_after(npm_modules, spanner_emulator)
def test_spanner_gives_upstreams_rows(toolbox, upstream, hosted, tmp_path):
    port = free_port()
    columns = "id INT64, name STRING(MAX), score FLOAT64, ok BOOL, day DATE, tags ARRAY<STRING(MAX)>"
    schema = f"CREATE TABLE t ({columns}) PRIMARY KEY (id)"
    values = {"id": 2**53 - 1, "name": "é ' \" ?", "score": 0.1, "ok": True}
    types = {"id": "integer", "name": "string", "score": "float", "ok": "boolean"}
    config = [
        source(),
        tool("sql", "spanner-execute-sql"),
        tool("read", "spanner-execute-sql", readOnly=True),
        tool(
            "add",
            "spanner-sql",
            statement="INSERT INTO t (id, name, score, ok) VALUES (@id, @name, @score, @ok)",
            parameters=[parameter(*pair) for pair in types.items()],
        ),
        tool(
            "some",
            "spanner-sql",
            statement="SELECT id, name FROM t WHERE id IN UNNEST(@ids) ORDER BY id",
            parameters=[parameter("ids", "array", items=parameter("id", "integer"))],
            readOnly=True,
        ),
    ]
    with Daemon([spanner_emulator(), f"{HOST}:{port}", schema], tmp_path / "log", lambda: is_listening(port)):
        hosted.answer = as_the_service(Emulator(port, "google.spanner.v1.Spanner"))
        ours, theirs = (launcher.serve(config, env=hosted.env).client() for launcher in (toolbox, upstream))
        ours.rows("add", values)
        ours.rows("sql", {"sql": "INSERT INTO t (id) VALUES (1)"})
        ours.rows("sql", {"sql": "UPDATE t SET score = 2.5 WHERE id = 1"})
        for name, arguments in (
            ("read", {"sql": "SELECT * FROM t ORDER BY id"}),
            ("some", {"ids": [1, 2, values["id"]]}),
        ):
            rows = ours.rows(name, arguments)
            assert rows == theirs.rows(name, arguments) and rows[1]["id"] == str(values["id"])
        assert ours.rows("read", {"sql": "SELECT name, score, ok FROM t WHERE ok"}) == [
            {key: values[key] for key in ("name", "score", "ok")}
        ]
        assert "nowhere" in ours.tool_error("read", {"sql": "SELECT * FROM nowhere"})


@isolated_after(npm_modules)
def test_firestore_gives_upstreams_documents(toolbox, upstream, hosted, tmp_path):
    port = free_port()
    script = f"new (require('@firestore-emulator/server').FirestoreServer)().start({port})"
    names = ["add-documents", "update-document", "get-documents", "query-collection"]
    config = [{"kind": "source", "name": "db", "type": "firestore", "project": "acme"}]
    config += [tool(name, f"firestore-{name}") for name in names]

    def without_times(documents):
        return [{key: value for key, value in each.items() if not key.endswith("Time")} for each in documents]

    with Daemon([node(), "-e", script], tmp_path / "log", lambda: is_listening(port), cwd=npm_modules()):
        hosted.answer = Emulator(port, "google.firestore.v1.Firestore")
        ours, theirs = (launcher.serve(config, env=hosted.env).client() for launcher in (toolbox, upstream))
        paths = []
        for age in 30, 40:
            data = {
                "name": {"stringValue": f"Ana {age}"},
                "age": {"integerValue": age},
                "tags": {"arrayValue": {"values": [{"booleanValue": True}]}},
            }
            paths += [ours.rows("add-documents", {"collectionPath": "people", "documentData": data})[0]["documentPath"]]
        paths = [path.partition("/documents/")[2] or path for path in paths]
        change = {"documentPath": paths[0], "documentData": {"age": {"integerValue": 31}}, "updateMask": ["age"]}
        ours.rows("update-document", change)
        documents = without_times(ours.rows("get-documents", {"documentPaths": paths}))
        assert documents == without_times(theirs.rows("get-documents", {"documentPaths": paths}))
        assert documents[0]["data"] == {"name": "Ana 30", "age": 31, "tags": [True]}
        query = {"collectionPath": "people", "filters": ['{"field": "name", "op": "==", "value": "Ana 40"}']}
        query["orderBy"] = '{"field": "age", "direction": "ASCENDING"}'
        found = without_times(*ours.rows("query-collection", query))
        assert found == without_times(*theirs.rows("query-collection", query)) and len(found) == 1
