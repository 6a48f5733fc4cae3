/* Names of up to three parts, in statements and in the entries of lists. */
#include "sql/warehouse_reader.h"

enum { MAX_PARTS = 3 };

static tb_str stored_name(tb_arena *arena, tb_sql_family family, const tb_token *token)
{
    tb_str name = tb_token_unquote(arena, token);
    if (family == TB_FAMILY_TRINO)
        return tb_str_lower(arena, name);
    if (family != TB_FAMILY_SNOWFLAKE || token->kind != TB_TOKEN_WORD)
        return name;
    name = tb_str_copy(arena, name);
    for (char *c = (char *)name.data; *c; c++)
        *c = (char)(tb_is_letter(*c) ? *c & ~0x20 : *c);
    return name;
}

tb_str tb_warehouse_stored_name(tb_arena *arena, tb_sql_family family, tb_str text)
{
    bool is_quoted = family == TB_FAMILY_SNOWFLAKE && text.len > 1 && text.data[0] == '"' && tb_str_ends(text, "\"");
    return stored_name(arena, family,
                       &(tb_token){.text = text, .kind = is_quoted ? TB_TOKEN_QUOTED_NAME : TB_TOKEN_WORD});
}

tb_str tb_warehouse_name_at(const tb_sql_reader *reader, ptrdiff_t offset)
{
    return stored_name(reader->arena, reader->grammar->family, tb_sql_peek(reader, offset));
}

static bool join_parts(tb_arena *arena, const tb_sql_grammar *grammar, const tb_str *parts, size_t count,
                       tb_sql_name *name)
{
    bool has_catalogs = grammar->family != TB_FAMILY_CLICKHOUSE;
    for (size_t i = 0; i + 1 < count; i++)
        if (!parts[i].len || (has_catalogs && tb_str_contains(parts[i], ".")))
            return false;
    *name = (tb_sql_name){.schema = count > 1 ? parts[count - 2] : (tb_str){0}, .name = parts[count - 1]};
    if (count == MAX_PARTS && !tb_sql_names_equal(parts[0], grammar->catalog, grammar->folds_case))
        name->schema = tb_format(arena, "%.*s.%.*s", TB_STR_ARG(parts[0]), TB_STR_ARG(parts[1]));
    return count < MAX_PARTS || has_catalogs;
}

bool tb_warehouse_take_name(tb_sql_reader *reader, tb_sql_name *name)
{
    tb_str parts[MAX_PARTS];
    size_t count = 0;
    bool goes_on = true;
    while (goes_on && count < MAX_PARTS && tb_sql_is_name(reader, 0)) {
        parts[count++] = tb_warehouse_name_at(reader, 0);
        reader->at++;
        goes_on = tb_sql_take_symbol(reader, '.');
    }
    if (!goes_on && join_parts(reader->arena, reader->grammar, parts, count, name))
        return true;
    tb_sql_obstruct(reader, "a table reference other than name, schema.name or catalog.schema.name");
    return false;
}

bool tb_warehouse_read_entry(tb_arena *arena, const tb_sql_grammar *grammar, tb_str text, tb_sql_name *name)
{
    tb_lexer lexer = {.dialect = &grammar->dialect, .sql = text};
    tb_str parts[MAX_PARTS];
    for (size_t count = 1; count <= MAX_PARTS; count++) {
        tb_token part = tb_lexer_next(&lexer), next = tb_lexer_next(&lexer);
        bool is_star = count > 1 && tb_token_is_symbol(&part, '*');
        if (!is_star && !tb_token_is_name(&part))
            return false;
        parts[count - 1] = is_star ? (tb_str){0} : tb_str_copy(arena, stored_name(arena, grammar->family, &part));
        if (next.kind == TB_TOKEN_END)
            return join_parts(arena, grammar, parts, count, name);
        if (!tb_token_is_symbol(&next, '.'))
            return false;
    }
    return false;
}

tb_str tb_warehouse_take_catalog(tb_str *schema)
{
    tb_str catalog = {0};
    if (tb_str_contains(*schema, "."))
        tb_str_next(schema, '.', &catalog);
    return catalog;
}
