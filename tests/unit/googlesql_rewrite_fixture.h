/* The shop of "rewrite_fixture.h" on BigQuery. Its tables are those of the dataset "main". */
#pragma once

#include "drivers/bigquery/facts.h"
#include "drivers/bigquery/names.h"
#include "rewrite_fixture.h"

static inline bool fixture_analyze_googlesql(tb_arena *arena, tb_str sql, tb_statement *statement)
{
    bq_client client = {.source = &(bq_source){.project = TB_STR("p")}, .arena = arena};
    return tb_bq_analyze(&client, sql, true, statement, &(tb_error){.arena = arena});
}

static inline bool fixture_is_in_main(const tb_table_reference *reference)
{
    return tb_str_is(reference->table.identity.name.schema, "p.main");
}

/* Absent if the text is no read of the shop's tables, or is refused. */
static inline tb_str fixture_rewrite_googlesql(tb_arena *arena, tb_str sql)
{
    tb_error err = {.arena = arena};
    tb_entry_reader reader = {arena, &tb_bq_syntax, &(bq_source){.project = TB_STR("p")}};
    tb_call call = {.arena = arena, .policy = fixture_policy_for(&reader, &err), .arguments = tb_object()};
    tb_query query = {.sql = tb_str_copy(arena, sql)};
    tb_statement statement;
    if (!fixture_analyze_googlesql(arena, query.sql, &statement) || statement.kind != TB_STATEMENT_READ ||
        statement.obstacle || statement.reaches_others)
        return (tb_str){0};
    tb_table_references tables = {0};
    TB_EACH (reference, statement.tables)
        if (reference->span.data || fixture_is_in_main(reference)) /* the others are arrays */
            TB_PUSH(arena, &tables, *reference);
    statement.tables = tables;
    const tb_table_access **accesses = TB_NEW_ARRAY(arena, const tb_table_access *, tables.count + 1);
    for (size_t i = 0; i < tables.count; i++) {
        tb_table *table = &tables.items[i].table;
        fixture_add_columns(arena, table);
        TB_PUSH(arena, &table->columns,
                (tb_column){.name = TB_STR("_PARTITIONTIME"), .compares = TB_COMPARES_AS_TIME, .is_implicit = true});
        accesses[i] = tb_table_access_of(arena, call.policy, &tb_bq_syntax, table);
        if (!accesses[i])
            return (tb_str){0};
    }
    bool nests;
    tb_rewrite_options options = {.call = &call, .syntax = &tb_bq_syntax, .placeholders = TB_PLACEHOLDERS_GOOGLESQL};
    return tb_rewrite(&options, &statement, accesses, &query, &nests, &err) ? query.sql : (tb_str){0};
}

/* Scans the rewritten text anew: whether its filter follows each of the shop's tables. */
static inline bool fixture_is_confined_googlesql(tb_arena *arena, tb_str rewritten)
{
    tb_statement statement;
    if (!fixture_analyze_googlesql(arena, rewritten, &statement))
        return true; /* which the pipeline refuses */
    TB_EACH (reference, statement.tables)
        if (fixture_is_in_main(reference) &&
            !fixture_filter_follows(&tb_googlesql_dialect, rewritten, reference->span, " WHERE (tenant = @tenant_id )"))
            return false;
    return true;
}
