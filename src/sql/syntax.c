#include "sql/syntax.h"

bool tb_sql_read_plain_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    (void)arena;
    (void)config;
    tb_str first;
    tb_str_next(&text, '.', &first);
    if (!text.data)
        *name = (tb_sql_name){.name = first};
    else
        *name = (tb_sql_name){.schema = first, .name = tb_str_is(text, "*") ? (tb_str){0} : text};
    return first.len > 0 && (!text.data || text.len > 0);
}

static tb_str postgres_identifier(tb_arena *arena, tb_token token)
{
    if (!tb_token_is_name(&token))
        return (tb_str){0};
    tb_str name = tb_token_unquote(arena, &token);
    return token.kind == TB_TOKEN_WORD ? tb_str_lower(arena, name) : name;
}

bool tb_sql_read_postgres_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    (void)config;
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = text};
    *name = (tb_sql_name){.name = postgres_identifier(arena, tb_lexer_next(&lexer))};
    tb_token token = tb_lexer_next(&lexer);
    if (!name->name.data || !tb_token_is_symbol(&token, '.'))
        return name->name.data && token.kind == TB_TOKEN_END;
    token = tb_lexer_next(&lexer);
    *name = (tb_sql_name){name->name, postgres_identifier(arena, token)};
    return (name->name.data || tb_token_is_symbol(&token, '*')) && tb_lexer_next(&lexer).kind == TB_TOKEN_END;
}

tb_str tb_sql_name_of(tb_arena *arena, const tb_sql_syntax *syntax, const tb_token *token)
{
    if (token->kind == TB_TOKEN_WORD && syntax->lowers_plain_names)
        return tb_str_lower(arena, token->text);
    return tb_token_unquote(arena, token);
}

tb_str tb_sql_column_key(tb_arena *arena, const tb_sql_syntax *syntax, tb_str name)
{
    return syntax->lowers_plain_names ? name : tb_str_lower(arena, name);
}

void tb_sql_write_name(tb_buf *out, const tb_sql_syntax *syntax, tb_str name)
{
    char quote = syntax->name_quote;
    bool doubles = syntax->dialect->doubled_quotes;
    tb_buf_add_char(out, quote);
    for (size_t i = 0; i < name.len; i++) {
        char c = name.data[i];
        if (doubles && c == quote)
            tb_buf_add_char(out, quote);
        else if (c == quote || (c == '\\' && (!doubles || strchr(syntax->dialect->escaping_quotes, quote))))
            tb_buf_add_char(out, '\\');
        tb_buf_add_char(out, c);
    }
    tb_buf_add_char(out, quote);
}
