/* The input is a statement. The catalogue says that every name is a function of the database's own. */
#include "drivers/postgres/analysis.h"
#include "drivers/postgres/catalog.h"
#include "drivers/postgres/connection.h"
#include "drivers/postgres/functions.h"
#include "drivers/postgres/parser.h"
#include "policy/judge.h"

static void answer_inquiry(tb_pg_inquiry *inquiry, tb_error *err)
{
    static const char *const answers[TB_PG_FACT_KINDS] = {
        [TB_PG_SCHEMA_OF] = "\"public\"",
        [TB_PG_FUNCTIONS] = "[{\"schema\":\"public\",\"visible\":true,\"unary\":true}]",
        [TB_PG_OPERATORS] = "[{\"schema\":\"public\",\"visible\":true,\"function_schema\":\"s\",\"function\":\"f\"}]",
        [TB_PG_COLUMNS_OF] = "[\"a\"]",
        [TB_PG_TABLE] = "{\"table\":null}",
        [TB_PG_IS_ROW_TYPE] = "true",
        [TB_PG_IS_KEYWORD] = "false",
    };
    for (tb_pg_fact_kind kind = 0; kind < TB_PG_FACT_KINDS; kind++)
        TB_EACH (name, inquiry->asked[kind])
            tb_pg_learn(inquiry->facts, kind, *name, tb_str_of(answers[kind]), err);
    inquiry->unknown = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static tb_pg_config config = {.database = "d"};
    static tb_pg_connection connection = {.config = &config};
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_sql_call sql = {.connection = &connection, .call = &(tb_call){.arena = &arena}};
    tb_str text = tb_str_of(tb_str_copy(&arena, (tb_str){(const char *)bytes, size}).data);
    tb_policy policy = {.allowed_tables.given = true};
    TB_PUSH(&arena, &policy.allowed_tables.names, (tb_sql_name){.schema = TB_STR("public")});

    tb_pg_statement parsed;
    tb_pg_analyze(&arena, text, NULL, &parsed, &err);
    tb_statement statement = tb_pg_statement_facts(&sql, text, &parsed);
    tb_pg_inquiry inquiry = {.arena = &arena, .facts = &connection.facts};
    tb_judge_ask(&policy, &statement, true);
    statement.seeks_descriptions = true;
    for (int round = 0; round < 4; round++) {
        tb_pg_list_functions(&inquiry, &parsed, &statement);
        tb_pg_fill_in_tables(&sql, &inquiry, &statement);
        answer_inquiry(&inquiry, &err);
    }
    /* No function is listed, and none is built in. */
    bool is_admitted = tb_judge_kind(&policy, &statement, &err) && tb_judge_names(&policy, &statement, &err);
    if (is_admitted && (!parsed.parsed || parsed.operators.count))
        __builtin_trap();
    tb_pg_facts_clear(&connection.facts);
    tb_arena_release(&arena);
    return 0;
}
