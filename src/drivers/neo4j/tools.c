/* The tools that run Cypher, and the driver. */
#include "drivers/neo4j/tools.h"

#include "drivers/neo4j/engine.h"
#include "drivers/neo4j/reads.h"
#include "drivers/neo4j/transaction.h"
#include "tool/graph.h"

static bool run_statement(tb_bolt_session *session, tb_call *call, tb_bolt_statement *statement, tb_error *err)
{
    if (!tb_bolt_run(session, call, call->arena, statement, err))
        return tb_wrap(err, "unable to execute query");
    return true;
}

static bool explain(tb_bolt_session *session, tb_call *call, const tb_graph_query *query, tb_value *summary,
                    tb_error *err)
{
    tb_bolt_statement statement = {.text = tb_cypher_explain(call->arena, query->text),
                                   .params = query->params,
                                   .read_only = true,
                                   .keeps_rows = true};
    bool ok = run_statement(session, call, &statement, err);
    *summary = statement.summary;
    return ok;
}

static void copy_member(tb_arena *arena, tb_value *to, const char *key, const tb_value *member)
{
    tb_object_add(arena, to, key, member ? *member : (tb_value){.type = TB_NULL});
}

/* Upstream spells the count in two ways: `inner_count_key` is the one below the top. */
static void describe_operator(tb_arena *arena, const tb_value *operator, const char * count_key,
                              const char *inner_count_key, tb_value *out)
{
    const tb_value *children = tb_get(operator, "children");
    size_t count = tb_is(children, TB_ARRAY) ? children->array.count : 0;
    copy_member(arena, out, "operator", tb_get(operator, "operatorType"));
    copy_member(arena, out, "arguments", tb_get(operator, "args"));
    copy_member(arena, out, "identifiers", tb_get(operator, "identifiers"));
    tb_object_add(arena, out, count_key, tb_int((int64_t)count));
    tb_value described = tb_array();
    for (size_t i = 0; i < count; i++) {
        tb_value child = tb_object();
        describe_operator(arena, &children->array.items[i], inner_count_key, inner_count_key, &child);
        tb_array_add(arena, &described, child);
    }
    if (count)
        tb_object_add(arena, out, "children", described);
}

static bool answer_with_plan(const tb_bolt_session *session, tb_call *call, const tb_value *summary, bool is_read,
                             tb_error *err)
{
    if (!tb_get(summary, "plan"))
        return tb_fail(err, TB_ERR_TOOL, "dry-run produced no execution plan");
    /* Upstream numbers the types from 1, in this order. */
    int type = tb_words_index(TB_WORDS("r", "rw", "w", "s"), tb_as_str(tb_get(summary, "type"))) + 1;
    tb_value plan = tb_object();
    tb_bolt_put_text(call->arena, &plan, "queryType", is_read ? "READ" : "WRITE");
    tb_object_add(call->arena, &plan, "statementType", tb_int(type));
    describe_operator(call->arena, tb_get(summary, "plan"), "childrenCount",
                      session->config->is_arcadedb ? "childrenCount" : "children_count", &plan);
    return tb_result_item(&call->result, &plan, err) != TB_FAILED;
}

/* A fixed statement is the operator's own, and is held only to what the server enforces. */
static bool run_on_neo4j(tb_bolt_session *session, tb_call *call, const tb_graph_query *query, tb_error *err)
{
    call->result.options.grouping = TB_ROWS_IN_ARRAY_OR_NULL;
    if (query->dry_run || (query->read_only && query->from_model)) {
        tb_value summary;
        if (!explain(session, call, query, &summary, err))
            return false;
        const char *objection = tb_cypher_judge_plan(call->arena, query->text, &summary);
        if (objection && query->read_only)
            return tb_refuse_graph_write(err, objection);
        if (query->dry_run)
            return answer_with_plan(session, call, &summary, !objection, err);
    }
    tb_bolt_statement statement = {.text = query->text, .params = query->params, .read_only = query->read_only};
    return run_statement(session, call, &statement, err);
}

static bool run_on_arcadedb(tb_bolt_session *session, tb_call *call, const tb_graph_query *query, tb_error *err)
{
    call->result.options.grouping = TB_ROWS_IN_ARRAY;
    tb_cypher_verdict verdict = tb_cypher_judge_words(call->arena, query->text);
    if (verdict.objection && query->read_only)
        return tb_refuse_graph_write(err, verdict.objection);
    if (query->dry_run && verdict.is_command)
        return tb_fail(err, TB_ERR_REFUSED, "only a query can have a dry run: ArcadeDB would run any other statement");
    if (query->dry_run) {
        tb_value summary;
        return explain(session, call, query, &summary, err) &&
               answer_with_plan(session, call, &summary, !verdict.objection, err);
    }
    tb_bolt_statement statement = {.text = query->text,
                                   .params = query->params,
                                   .read_only = query->read_only,
                                   .is_known_read = !verdict.objection,
                                   .commits_by_itself = verdict.is_command || verdict.has_inner_commits};
    return run_statement(session, call, &statement, err);
}

static bool run_query(tb_bolt_session *session, tb_call *call, const tb_graph_query *query, tb_error *err)
{
    return (session->config->is_arcadedb ? run_on_arcadedb : run_on_neo4j)(session, call, query, err);
}

static bool run_fixed(const tb_tool *tool, void *session, tb_call *call, tb_error *err)
{
    tb_graph_query query = tb_graph_tool_query(tool, call);
    return run_query(session, call, &query, err);
}

static bool run_free(const tb_tool *tool, void *session, tb_call *call, tb_error *err)
{
    tb_graph_query query;
    return tb_free_query(tool, call, &query, err) && run_query(session, call, &query, err);
}

static const tb_tool_type cypher_tool = TB_GRAPH_TOOL("neo4j-cypher", TB_WORDS("neo4j", "arcadedb"), run_fixed);

static const tb_tool_type neo4j_execute_tool = {
    .name = "neo4j-execute-cypher",
    .source_types = TB_WORDS("neo4j"),
    .variant = &(const tb_free_query_form){.argument = "cypher", .language = "Cypher"},
    .prepare = tb_free_query_prepare,
    .run = run_free,
};

static const tb_tool_type arcadedb_execute_tool = {
    .name = "arcadedb-execute-cypher",
    .source_types = TB_WORDS("arcadedb"),
    .variant = &(const tb_free_query_form){.argument = "cypher", .language = "Cypher", .takes_params = true},
    .prepare = tb_free_query_prepare,
    .run = run_free,
};

const tb_driver tb_neo4j_driver = {
    .engines = (const tb_engine *const[]){&tb_neo4j_engine, &tb_arcadedb_engine, NULL},
    .tool_types = (const tb_tool_type *const[]){&cypher_tool, &neo4j_execute_tool, &tb_neo4j_schema_tool,
                                                &arcadedb_execute_tool, &tb_arcadedb_sql_tool, NULL},
};
