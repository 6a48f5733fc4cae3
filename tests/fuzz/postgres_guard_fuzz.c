/* The input is a statement. The catalogue says that every name is a function of the database's own. */
#include "drivers/postgres/guard.h"

static void answer_inquiry(const tb_pg_inquiry *inquiry, tb_error *err)
{
    static const char *const answers[TB_PG_FACT_KINDS] = {
        [TB_PG_SCHEMA_OF] = "\"public\"",
        [TB_PG_FUNCTIONS] = "[{\"schema\":\"pg_catalog\",\"builtin\":true},{\"schema\":\"public\",\"unary\":true}]",
        [TB_PG_OPERATORS] = "[{\"schema\":\"public\",\"visible\":true,\"function_schema\":\"s\",\"function\":\"f\"}]",
        [TB_PG_COLUMNS_OF] = "[\"a\"]",
        [TB_PG_IS_KEYWORD] = "false",
    };
    for (tb_pg_fact_kind kind = 0; kind < TB_PG_FACT_KINDS; kind++)
        TB_EACH (name, inquiry->asked[kind])
            tb_pg_learn(inquiry->facts, kind, *name, tb_str_of(answers[kind]), err);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_str sql = tb_str_of(tb_str_copy(&arena, (tb_str){(const char *)bytes, size}).data);
    tb_policy policy = {.allowed_tables = {true, tb_names_of(&arena, TB_WORDS("public.*", "t"))}};
    tb_pg_facts facts = {0};
    tb_pg_statement statement;
    for (int round = 0; round < 3 && tb_pg_analyze(&arena, sql, &statement, &err); round++) {
        tb_pg_judgement judgement = {.policy = &policy, .database = "d", .inquiry = {.arena = &arena, .facts = &facts}};
        if (tb_pg_judge(&judgement, &statement, &err)) {
            if (statement.effect == TB_PG_UNCLASSIFIED)
                __builtin_trap();
            sql = judgement.overloaded.count ? tb_pg_pin_builtins(&judgement, sql) : sql;
        } else if (!judgement.inquiry.unknown) {
            break;
        }
        answer_inquiry(&judgement.inquiry, &err);
    }
    tb_pg_facts_clear(&facts);
    tb_arena_release(&arena);
    return 0;
}
