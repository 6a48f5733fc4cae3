"""The tools for Google's extensions of PostgreSQL, beside upstream. The extensions are not public, so functions with
their names and arguments stand in, and give back what they were given."""

import pytest

from support import PostgresServer, conda_bin, tool

pytestmark = pytest.mark.slow

WHICH = {"spec_id": "s'1", "table_name": "docs", "schema_name": "public"}
SETTINGS = {
    "vector_column_name": "v",
    "text_column_name": "body",
    "vector_index_type": "hnsw",
    "embeddings_available": True,
    "num_vectors": 5,
    "dimensionality": 2,
    "embedding_model": "m",
    "prefilter_column_names": ["a", 'b"'],
    "distance_func": "l2",
    "quantization": "bit",
    "memory_budget_kb": 64,
    "target_recall": 0.5,
    "target_top_k": 7,
    "tune_vector_index": False,
}
SEARCH = {
    "column_name": "v",
    "search_text": "é",
    "search_vector": "[1,2]",
    "output_column_names": ["id"],
    "top_k": 3,
    "filter_expressions": ["id > 1"],
    "target_recall": 0.25,
    "iterative_index_search": True,
}
CALLS = {
    "define-spec": WHICH | SETTINGS,
    "modify-spec": WHICH | SETTINGS,
    "apply-spec": WHICH | {"column_name": "v"},
    "generate-query": WHICH | SEARCH,
    "get-spec": {"spec_id": "s"},
    "list-specs": {"table_name": "docs", "column_name": "v"},
    "delete-spec": {"spec_id": "s"},
}
RECALL = "improve-query-recall"
TYPES = {str: "text", bool: "boolean", int: "int", float: "float8", list: "text[]"}


class WithPgvector(PostgresServer):
    def program(self, name):
        return str(conda_bin("postgresql", "pgvector") / name)


def echo(name, arguments):
    declared = [f"{key} {'vector' if key == 'search_vector' else TYPES[type(v)]}" for key, v in arguments.items()]
    given = f"json_build_array({', '.join(arguments)})::text"
    gives = "vector_assist.step" if name in ("define-spec", "modify-spec") else "text"
    body = given if gives == "text" else f"1, 's', 't', 'p', {given}, 'r', false, true, date '2026-01-01'"
    function = f"vector_assist.{name.replace('-', '_')}({', '.join(declared)})"
    return f"CREATE FUNCTION {function} RETURNS {gives} LANGUAGE sql AS $$ SELECT {body} $$;"


@pytest.fixture(scope="module")
def database():
    with WithPgvector() as server:
        database = server.new_database()
        database.sql(f"""
            CREATE EXTENSION vector; CREATE SCHEMA vector_assist; CREATE SCHEMA alloydb_ai_nl;
            CREATE TABLE docs (id int PRIMARY KEY, v vector(2));
            CREATE INDEX near ON docs USING hnsw (v vector_l2_ops);
            CREATE INDEX flat ON docs USING ivfflat (v);
            CREATE TYPE vector_assist.step AS (recommendation_id int, vector_spec_id text, table_name text,
                schema_name text, query text, recommendation text, applied boolean, modified boolean, created_at date);
            {"".join(echo(*call) for call in CALLS.items())}
            CREATE FUNCTION vector_assist.find_ef_search_for_target_recall(table_name text, schema_name text,
                column_name text, top_k int, target_recall float8, distance_func text)
                RETURNS TABLE (output_ef_search int) LANGUAGE sql AS $$ SELECT (top_k * target_recall * 10)::int $$;
            CREATE FUNCTION alloydb_ai_nl.execute_nl_query(nl_question text, nl_config_id text,
                param_names text[] DEFAULT NULL, param_values text[] DEFAULT NULL) RETURNS json LANGUAGE sql
                AS $$ SELECT json_build_array(nl_question, nl_config_id, param_names, param_values) $$;""")
        yield database


def vector_tools():
    return [tool(name, f"vector-assist-{name}") for name in [*CALLS, RECALL]]


def test_vector_assist_passes_what_upstream_passes(toolbox, upstream, database):
    ours, theirs = (launcher.serve([database.source(), *vector_tools()]).client() for launcher in (toolbox, upstream))
    for name, listed in theirs.tools().items():
        own = ours.tools()[name]
        assert own["annotations"] == listed["annotations"]
        assert set(own["inputSchema"]["properties"]) == set(listed["inputSchema"]["properties"])
        required = listed["inputSchema"]["required"]
        assert set(own["inputSchema"]["required"]) == set(required)
        for arguments in [CALLS[name], {key: CALLS[name][key] for key in required}] if name in CALLS else []:
            assert ours.rows(name, arguments) == theirs.rows(name, arguments)
    index = {"table_name": "docs", "vector_column_name": "v", "index_name": "near"}
    assert ours.rows(RECALL, index) == theirs.rows(RECALL, index) == ["SET hnsw.ef_search = 95;"]
    for wrong in {"index_name": "flat"}, {"table_name": "other"}, {"vector_column_name": "id"}:
        assert "no HNSW index" in ours.tool_error(RECALL, index | wrong)


def test_a_question_goes_with_the_secure_values(toolbox, upstream, database):
    user = {"name": "user's", "type": "string", "description": "-"}
    config = [database.source(), tool("bare", "alloydb-ai-nl", nlConfig="c")]
    config += [tool("mine", "alloydb-ai-nl", nlConfig="c", nlConfigParameters=[user])]
    secure = tool(
        "secure", "alloydb-ai-nl", nlConfig="c", nlConfigParameters=[user | {"type": "integer", "secure": True}]
    )
    ours, theirs = toolbox.serve([*config, secure]).client(), upstream.serve(config).client()
    assert ours.rows("bare", {"question": "Who?"}) == theirs.rows("bare", {"question": "Who?"})
    assert theirs.tools()["mine"]["annotations"] == ours.tools()["mine"]["annotations"]
    assert ours.rows("mine", {"question": "Who?", "user's": 'a,"b'}) == [
        {"execute_nl_query": ["Who?", "c", ["user's"], ['a,"b']]}
    ]
    assert ours.rows("secure", {"question": "Who?"}, {"user's": 7}) == [
        {"execute_nl_query": ["Who?", "c", ["user's"], ["7"]]}
    ]


def test_they_are_not_served_where_a_list_would_not_bind_them(toolbox, database):
    tools = [*vector_tools(), tool("ask", "alloydb-ai-nl", nlConfig="c"), tool("sql", "postgres-execute-sql")]
    for limits in {"allowedTables": ["docs"]}, {"hiddenColumns": ["docs.v"]}:
        assert list(toolbox.serve([database.source(**limits), *tools]).client().tools()) == ["sql"]
    done = toolbox.run(
        "validate", config=[database.source(), tool("t", "vector-assist-get-spec", allowedTables=["docs"])]
    )
    assert "cannot enforce" in done.stderr
