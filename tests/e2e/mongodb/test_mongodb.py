"""The mongodb source and its nine tools."""

import json
import re
import signal
import socket

import pytest

from support import HOST, free_port, tool, wait_until
from support.certificates import make_certificate
from support.databases import PASSWORD, USER
from support.stores import MongoServer, params


def mongo_tool(kind, name=None, **fields):
    return tool(name or kind, f"mongodb-{kind}", **{"database": "shop", "collection": "items", **fields})


BY_KIND = {"filterPayload": '{"kind": {{json .kind}} }', "filterParams": params(kind="string")}
SET_PRICE = {"updatePayload": '{"$set": {"price": {{json .price}} }}', "updateParams": params(price="float")}
TOTALS = """[
    {"$match": {"price": {"$gte": {{.least}} }}},
    {"$group": {"_id": "$kind", "n": {"$sum": 1}}},
    {"$sort": {"_id": 1}}
]"""
NINE = [
    mongo_tool("insert-one"),
    mongo_tool("insert-many", canonical=False),
    mongo_tool("find-one", **BY_KIND, projectPayload='{"_id": 0}'),
    mongo_tool("find", **BY_KIND, limit=2, sortPayload='{"price": {{.price}} }', sortParams=params(price="integer")),
    mongo_tool("aggregate", pipelinePayload=TOTALS, pipelineParams=params(least="integer"), readOnly=True),
    mongo_tool("update-one", **BY_KIND, **SET_PRICE),
    mongo_tool("update-many", **BY_KIND, **SET_PRICE, upsert=True),
    mongo_tool("delete-one", **BY_KIND),
    mongo_tool("delete-many", **BY_KIND),
]
TYPES = {
    "date": {"$date": "2024-01-02T03:04:05.12Z"},
    "old": {"$date": {"$numberLong": "-1"}},
    "decimal": {"$numberDecimal": "1.50"},
    "bytes": {"$binary": {"base64": "AP8=", "subType": "00"}},
    "pattern": {"$regularExpression": {"pattern": "a+", "options": "i"}},
    "stamp": {"$timestamp": {"t": 1, "i": 2}},
    "infinite": {"$numberDouble": "-Infinity"},
    "plain": [0.1, None, True, "é\0", {"deep": []}],
}


@pytest.mark.builds("asan", "release")
def test_the_nine_tools_answer_as_upstreams_do(toolbox, upstream, mongo):
    fruit = [{"_id": n, "kind": "fruit", "price": n} for n in (1, 2, 3)]
    calls = [
        ("insert-one", {"data": json.dumps({"_id": {"$oid": "ab" * 12}, "kind": "types", **TYPES})}),
        ("insert-one", {"data": '{"kind": "fresh"}'}),
        ("insert-many", {"data": json.dumps(fruit)}),
        ("insert-many", {"data": json.dumps(fruit)}),
        ("insert-one", {"data": "{broken"}),
        ("insert-one", {"data": '{"_id": {"$numberLong": "7"}, "": 1, "a.b": 2}'}),
        ("insert-one", {"data": '{"_id": {"$numberDouble": "7.5"}}'}),
        ("find-one", {"kind": "types"}),
        ("find-one", {"kind": "absent"}),
        ("find", {"kind": "fruit", "price": -1}),
        ("find", {"kind": "types", "price": 1}),
        ("find", {"kind": "absent", "price": 1}),
        ("aggregate", {"least": 2}),
        ("aggregate", {"least": 99}),
        ("update-one", {"kind": "fruit", "price": 2.5}),
        ("update-many", {"kind": "fruit", "price": 2.5}),
        ("update-many", {"kind": "new", "price": 1}),
        ("delete-one", {"kind": "fruit"}),
        ("delete-one", {"kind": "absent"}),
        ("delete-many", {"kind": "fruit"}),
        ("delete-many", {"kind": "absent"}),
    ]

    def outcome(client, name, arguments):
        result = client.call(name, arguments)
        texts = (re.sub(r'"(?!abab)[0-9a-f]{24}"', '"new id"', item["text"]) for item in result["content"])
        return name, "error" if result.get("isError") else list(map(json.loads, texts))

    def story(launcher):
        mongo.client.drop_database("shop")
        client = launcher.serve([mongo.source(), *NINE]).client()
        return client.tools(), [outcome(client, *call) for call in calls]

    (our_tools, ours), (their_tools, theirs) = story(toolbox), story(upstream)
    assert ours == theirs
    assert our_tools == their_tools
    assert ours[7] == ("find-one", [{"kind": "types", **TYPES}])


def test_times_and_a_blank_projection_are_read_as_upstream_reads_them(toolbox, upstream, mongo):
    mongo.client.shop.items.insert_one({"_id": 1, "kind": "a"})
    text = params(v="string")
    moment = '[{"$project": {"_id": {"$toLong": {"$date": {{json .v}} }}}}]'
    config = [
        mongo.source(),
        mongo_tool("aggregate", pipelinePayload=moment, pipelineParams=text),
        mongo_tool("find-one", filterPayload="{}", projectPayload='{{if .v}}{"_id": 0}{{end}}', projectParams=text),
        mongo_tool("delete-many", filterPayload="{{if .v}}{}{{end}}", filterParams=text),
    ]
    ours, theirs = (each.serve(config).client() for each in (toolbox, upstream))
    for day in "2024-02-29", "1969-12-31", "0001-01-01":
        for rest in "Z", ".5Z", ".123987Z", "+01:00", ".123456789-09:30", "+0100":
            arguments = {"v": f"{day}T03:04:05{rest}"}
            assert ours.rows("aggregate", arguments) == theirs.rows("aggregate", arguments), arguments
    for wrong in "", "2024-01-02", "2024-01-02T03:04:05", "2023-02-29T03:04:05Z", "2024-01-02T03:04:05Z\0":
        assert "must be a time" in ours.tool_error("aggregate", {"v": wrong})
    assert "filterPayload" in ours.tool_error("delete-many", {"v": ""})
    assert ours.rows("find-one", {"v": ""}) == [{"_id": 1, "kind": "a"}]


def test_a_write_without_acknowledgement_claims_no_count(toolbox, mongo):
    mongo.client.shop.items.insert_many([{"kind": "fruit"}, {"kind": "fruit"}])
    source = mongo.source() | {"uri": f"mongodb://{HOST}:{mongo.port}/?w=0"}
    client = toolbox.serve([source, *NINE]).client()
    assert client.rows("update-many", {"kind": "fruit", "price": 1}) == [None, None, None]
    assert client.rows("delete-many", {"kind": "fruit"}) == [None]
    wait_until(lambda: mongo.client.shop.items.count_documents({}) == 0)


def test_large_integers_keep_their_digits(toolbox, mongo):
    client = toolbox.serve([mongo.source(), *NINE]).client()
    client.rows("insert-one", {"data": '{"kind": "big", "n": 9007199254740993}'})
    assert client.rows("find-one", {"kind": "big"}) == [{"kind": "big", "n": 9007199254740993}]


def test_an_argument_is_never_an_operator_or_a_field(toolbox, mongo):
    mongo.client.shop.items.insert_one({"_id": 1, "kind": "$5", "cost": "private"})
    text, any_map = params(v="string"), params(v="map")
    tools = [
        mongo_tool("find", "map", limit=9, filterPayload='{"kind": {{json .v}} }', filterParams=any_map),
        mongo_tool("find", "quoted", limit=9, filterPayload='{"kind": "{{.v}}"}', filterParams=text),
        mongo_tool("find", "bare", limit=9, filterPayload='{"kind": {{.v}} }', filterParams=text),
        mongo_tool("find", "key", limit=9, filterPayload='{ {{json .v}}: "true"}', filterParams=text),
        mongo_tool(
            "find", "expr", limit=9, filterPayload='{"$expr": {"$eq": ["$kind", {{json .v}}]}}', filterParams=text
        ),
        mongo_tool("aggregate", pipelinePayload='[{"$project": {"v": {{json .v}} }}]', pipelineParams=text),
    ]
    client = toolbox.serve([mongo.source(), *tools]).client()
    assert len(client.rows("quoted", {"v": "$5"})) == 1
    assert client.rows("quoted", {"v": '", "kind": {"$ne": ""}, "$comment": "'}) == []
    assert client.rows("map", {"v": {"$oid": "ab" * 12}}) == []
    assert "operator" in client.tool_error("map", {"v": {"$ne": ""}})
    assert "operator" in client.tool_error("key", {"v": "$where"})
    assert "private" not in json.dumps(client.call("bare", {"v": '{"$ne": ""}'}))
    assert "would name a field" in client.tool_error("expr", {"v": "$kind"})
    assert "would name a field" in client.tool_error("aggregate", {"v": "$cost"})


def test_a_read_only_pipeline_and_a_list_of_collections_hold(toolbox, mongo):
    mongo.client.shop.items.insert_one({"_id": 1})
    tools = [
        mongo_tool("aggregate", pipelinePayload='[{"$out": "copy"}]', pipelineParams=[], readOnly=True),
        mongo_tool("find-one", filterPayload="{}", collection=None, collectionAllowedValues=["items"]),
        mongo_tool("update-one", filterPayload="{}", updatePayload="{}", updateParams=[]),
    ]
    client = toolbox.serve([mongo.source(), *tools]).client()
    assert "not a read-only pipeline" in client.tool_error("aggregate")
    assert mongo.client.shop.list_collection_names() == ["items"]
    assert client.rows("find-one", {"collection": "items"}) == [{"_id": 1}]
    assert "allowed" in client.tool_error("find-one", {"collection": "items2"})
    assert "update operators" in client.tool_error("update-one")


def test_a_long_result_is_read_in_batches_and_a_cut_one_leaves_no_cursor(toolbox, mongo):
    mongo.client.shop.items.insert_many([{"_id": n} for n in range(500)])
    find = {"filterPayload": "{}", "limit": 1000}
    config = [mongo.source(), mongo_tool("find", **find), mongo_tool("find", "cut", **find, maxQueryResultRows=2)]
    client = toolbox.serve(config).client()
    assert client.rows("find") == [{"_id": n} for n in range(500)]
    assert len(client.rows("cut")) == 3
    assert not list(
        mongo.client.admin.aggregate([{"$currentOp": {"idleCursors": True}}, {"$match": {"ns": "shop.items"}}])
    )


def test_no_option_makes_a_call_wait_for_a_server_that_is_gone(toolbox):
    uri = f"mongodb://{HOST}:{free_port()}/?serverSelectionTryOnce=false&serverSelectionTimeoutMS=600000"
    config = [{"kind": "source", "name": "db", "type": "mongodb", "uri": uri}, *NINE]
    assert "Connection refused" in toolbox.run("validate", "--connect", config=config).stderr


@pytest.mark.parametrize(
    ("uri", "fields", "fault"),
    [
        ("postgres://h", {}, "must start with mongodb://"),
        (f"mongodb://u:{PASSWORD}@{HOST}:port", {}, "no valid MongoDB connection string"),
        (f"mongodb://{HOST}", {"limit": -1}, "limit must be a positive number"),
        (f"mongodb://{HOST}", {"collectionAllowedValues": ["a"]}, "not both"),
    ],
)
def test_a_faulty_configuration_is_named(toolbox, uri, fields, fault):
    source = {"kind": "source", "name": "db", "type": "mongodb", "uri": uri}
    config = [source, mongo_tool("find", **{"filterPayload": "{}", "limit": 1, **fields})]
    done = toolbox.run(*(["validate"] if fields else ["invoke", "find"]), config=config)
    assert fault in done.stderr and PASSWORD not in done.stderr


def test_a_replica_set_with_tls_and_a_password_outlasts_a_restart(toolbox, tmp_path):
    make_certificate(tmp_path, "own")
    roots, identity = tmp_path / "own.pem", tmp_path / "both.pem"
    identity.write_text(roots.read_text() + (tmp_path / "own.key").read_text())
    tls = ["--tlsMode=preferTLS", f"--tlsCertificateKeyFile={identity}", f"--tlsCAFile={roots}"]
    with MongoServer(tmp_path, "--replSet=set", "--oplogSize=8", *tls) as mongo, mongo.client:
        mongo.client.admin.command("replSetInitiate", {"_id": "set", "members": [{"_id": 0, "host": mongo.address}]})
        mongo.await_primary()
        mongo.client.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])

        def config(password=PASSWORD, options=f"&tlsCAFile={roots}"):
            options += f"&tlsCertificateKeyFile={identity}"
            return [
                mongo.source(uri=f"mongodb://{USER}:{password}@{mongo.address}/?replicaSet=set&tls=true{options}"),
                *NINE,
            ]

        with socket.create_server((HOST, 0)) as silent:
            seeded = config(options=f"&tlsCAFile={roots}&connectTimeoutMS=2000")
            seeded[0]["uri"] = seeded[0]["uri"].replace("@", f"@{HOST}:{silent.getsockname()[1]},")
            assert toolbox.run("validate", "--connect", config=seeded).returncode == 0
        assert "self-signed certificate" in toolbox.run("validate", "--connect", config=config(options="")).stderr
        assert "Authentication failed" in toolbox.run("validate", "--connect", config=config("wrong")).stderr
        client = toolbox.serve(config()).client()
        assert client.rows("insert-one", {"data": '{"_id": 1, "kind": "kept"}'}) == [1]
        mongo.stop(signal.SIGKILL)
        assert "Connection refused" in client.tool_error("find-one", {"kind": "kept"})
        mongo.start()
        mongo.await_primary()
        assert client.rows("find-one", {"kind": "kept"}) == [{"kind": "kept"}]
        mongo.client.close()
        mongo.stop(signal.SIGKILL)  # a member's orderly stop takes 15 s
