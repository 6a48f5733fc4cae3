#include "drivers/postgres/names.h"

#include "drivers/postgres/bind.h"

static tb_str identifier(tb_arena *arena, tb_token token)
{
    if (!tb_token_is_name(&token))
        return (tb_str){0};
    tb_str name = tb_token_unquote(arena, &token);
    return token.kind == TB_TOKEN_WORD ? tb_str_lower(arena, name) : name;
}

bool tb_pg_read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    (void)config;
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = text};
    *name = (tb_sql_name){.name = identifier(arena, tb_lexer_next(&lexer))};
    tb_token token = tb_lexer_next(&lexer);
    if (!name->name.data || !tb_token_is_symbol(&token, '.'))
        return name->name.data && token.kind == TB_TOKEN_END;
    token = tb_lexer_next(&lexer);
    *name = (tb_sql_name){name->name, identifier(arena, token)};
    return (name->name.data || tb_token_is_symbol(&token, '*')) && tb_lexer_next(&lexer).kind == TB_TOKEN_END;
}

/* An array of the schema, which may be NULL, and the name. */
const char *tb_pg_table_key(tb_arena *arena, tb_pg_name table)
{
    tb_value parts = tb_array();
    tb_array_add(arena, &parts, table.schema ? tb_string(tb_str_of(table.schema)) : (tb_value){.type = TB_NULL});
    tb_array_add(arena, &parts, tb_string(tb_str_of(table.name)));
    return tb_pg_argument(arena, &parts, false).data;
}

bool tb_pg_measures_table(const char *function)
{
    return tb_words_index(TB_WORDS("pg_relation_size", "pg_total_relation_size", "pg_table_size", "pg_indexes_size"),
                          tb_str_of(function)) >= 0;
}
