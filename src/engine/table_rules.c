#include "engine/table_rules.h"

static bool read_sql_map(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_sql_map *out = member;
    const tb_node *map = tb_decode_map(decoder, field, node);
    if (!map || !tb_pairs_field.read(decoder, field, map, &out->pairs))
        return false;
    out->given = true;
    for (size_t i = 0; i < out->pairs.count; i++) {
        const tb_node *sql = map->entries.items[i].value;
        if (tb_node_is_null(sql))
            out->pairs.items[i].value = (tb_str){0};
        else if (sql->substituted || node->substituted)
            TB_PUSH(decoder->arena, &out->with_variables, out->pairs.items[i].name);
    }
    return true;
}

const tb_field_type tb_sql_map_field = {
    .read = read_sql_map,
    .json_schema =
        "{\"type\":\"object\",\"additionalProperties\":{\"type\":[\"string\",\"number\",\"boolean\",\"null\"]}}",
};

tb_str tb_rule_param_at(const tb_tokens *tokens, size_t index, size_t *length)
{
    const tb_token *token = &tokens->items[index];
    *length = 1;
    if (token->kind == TB_TOKEN_VARIABLE && token->text.data[0] == ':') {
        tb_str name = tb_str_from(token->text, 1);
        return name.len ? name : (tb_str){0};
    }
    /* Not the second half of a cast, x::text, nor the end of a slice, a[1:n]. */
    bool continues =
        index > 0 && !token->spaced && (tb_token_is_symbol(token - 1, ':') || token[-1].kind == TB_TOKEN_NUMBER);
    if (!tb_token_is_symbol(token, ':') || continues || token[1].kind != TB_TOKEN_WORD || token[1].spaced)
        return (tb_str){0};
    *length = 2;
    return token[1].text;
}

/* The text goes between parentheses of ours, and must stay there. */
static bool read_rule_sql(const tb_entry_reader *reader, tb_str text, tb_rule_sql *sql, tb_error *err)
{
    tb_tokens tokens;
    if (!tb_sql_tokenize(reader->arena, reader->syntax->dialect, text, &tokens, err))
        return tb_fail(err, TB_ERR_CONFIG, "a string, a quoted name or a comment is not closed");
    if (tokens.count == 1)
        return tb_fail(err, TB_ERR_CONFIG, "its SQL is empty");
    *sql = (tb_rule_sql){.text = text};
    ptrdiff_t depth = 0;
    size_t length;
    for (size_t i = 0; i < tokens.count; i += length) {
        const tb_token *token = &tokens.items[i];
        tb_str param = tb_rule_param_at(&tokens, i, &length);
        if (param.data)
            TB_PUSH(reader->arena, &sql->params, tb_str_copy(reader->arena, param).data);
        else if (token->kind == TB_TOKEN_VARIABLE && !tb_str_starts(token->text, "@@"))
            return tb_fail(err, TB_ERR_CONFIG, "a session parameter is written :name, not %.*s",
                           TB_STR_ARG(token->text));
        else if (tb_token_is_symbol(token, ';') || token->kind == TB_TOKEN_EXECUTABLE_COMMENT)
            return tb_fail(err, TB_ERR_CONFIG,
                           "it must be one expression, without a semicolon or an executable comment");
        else if (tb_token_is_symbol(token, '('))
            depth++;
        else if (tb_token_is_symbol(token, ')'))
            depth--;
        if (depth < 0)
            break;
    }
    if (depth != 0)
        return tb_fail(err, TB_ERR_CONFIG, "a parenthesis lacks its partner");
    return true;
}

static bool same_part(tb_str a, tb_str b, const tb_sql_syntax *syntax)
{
    if (!a.data || !b.data)
        return !a.data && !b.data;
    return tb_sql_names_equal(a, b, !syntax->lowers_plain_names);
}

static bool same_table(tb_sql_name a, tb_sql_name b, const tb_sql_syntax *syntax)
{
    return same_part(a.schema, b.schema, syntax) && same_part(a.name, b.name, syntax);
}

static bool read_filter(const tb_entry_reader *reader, const tb_pair *pair, tb_row_filter *filter, tb_error *err)
{
    *filter = (tb_row_filter){.entry = pair->name};
    if (tb_str_is(tb_str_of(pair->name), "*") ||
        !reader->syntax->read_name(reader->arena, reader->config, tb_str_of(pair->name), &filter->table))
        return tb_fail(err, TB_ERR_CONFIG, "it is not table, schema.table or schema.*");
    if (!pair->value.len)
        return tb_fail(err, TB_ERR_CONFIG, "it needs a condition, or true for a table that all share");
    if (tb_str_is_nocase(tb_str_trim(pair->value), "true"))
        return true;
    return read_rule_sql(reader, pair->value, &filter->condition, err);
}

bool tb_add_row_filters(tb_table_rules *rules, const tb_entry_reader *reader, tb_pairs pairs, tb_error *err)
{
    tb_row_filters *filters = rules->filters.given ? &rules->further_filters : &rules->filters;
    filters->given = true;
    TB_EACH (pair, pairs) {
        tb_row_filter filter;
        if (!read_filter(reader, pair, &filter, err))
            return tb_wrap(err, "\"rowFilters\" has \"%s\"", pair->name);
        TB_PUSH(reader->arena, &filters->list, filter);
    }
    return true;
}

tb_names tb_row_filter_entries(tb_arena *arena, const tb_row_filters *filters)
{
    tb_names entries = {0};
    TB_EACH (filter, filters->list)
        TB_PUSH(arena, &entries, filter->entry);
    return entries;
}

/* The last dot that is not inside quotes. */
static bool split_off_column(const tb_entry_reader *reader, tb_str entry, tb_str *table, tb_str *column)
{
    char quote = reader->syntax->name_quote;
    size_t dot = 0;
    bool quoted = false;
    for (size_t i = 0; i < entry.len; i++) {
        quoted ^= entry.data[i] == quote;
        if (entry.data[i] == '.' && !quoted)
            dot = i;
    }
    if (!dot || dot + 1 == entry.len)
        return false;
    *table = tb_str_slice(entry, 0, dot);
    *column = tb_str_from(entry, dot + 1);
    tb_lexer lexer = {.dialect = reader->syntax->dialect, .sql = *column};
    tb_token token = tb_lexer_next(&lexer);
    if (tb_token_is_name(&token) && token.text.len == column->len)
        *column = tb_sql_name_of(reader->arena, reader->syntax, &token);
    return !tb_str_contains(tb_str_from(entry, dot + 1), "*");
}

static bool read_column_entry(const tb_entry_reader *reader, tb_column_rule *rule, tb_error *err)
{
    tb_str table;
    if (split_off_column(reader, tb_str_of(rule->entry), &table, &rule->column) &&
        (tb_str_is(table, "*") || reader->syntax->read_name(reader->arena, reader->config, table, &rule->table)))
        return true;
    return tb_fail(err, TB_ERR_CONFIG, "it is not table.column, schema.table.column or *.column");
}

/* The source's rules share their array with its other tools. */
static void own_column_rules(tb_table_rules *rules, tb_arena *arena)
{
    tb_table_rules inherited = *rules;
    rules->columns.items = NULL;
    rules->columns.count = rules->columns.capacity = 0;
    TB_EACH (rule, inherited.columns)
        TB_PUSH(arena, &rules->columns, *rule);
}

bool tb_add_hidden_columns(tb_table_rules *rules, const tb_entry_reader *reader, tb_names entries, tb_error *err)
{
    own_column_rules(rules, reader->arena);
    TB_EACH (entry, entries) {
        tb_column_rule rule = {.entry = *entry, .field = "hiddenColumns", .hides = true};
        if (!read_column_entry(reader, &rule, err))
            return tb_wrap(err, "\"hiddenColumns\" lists \"%s\"", *entry);
        TB_PUSH(reader->arena, &rules->columns, rule);
    }
    return true;
}

static bool parts_may_meet(tb_str a, tb_str b, const tb_sql_syntax *syntax)
{
    return !a.data || !b.data || same_part(a, b, syntax);
}

/* Only NULL is sure to show no more than another mask does. */
static bool check_lifts_no_mask(const tb_table_rules *inherited, const tb_entry_reader *reader,
                                const tb_column_rule *rule, tb_error *err)
{
    const tb_sql_syntax *syntax = reader->syntax;
    if (!rule->mask.text.data)
        return true;
    TB_EACH (other, inherited->columns) {
        bool meets = same_part(rule->column, other->column, syntax) &&
                     parts_may_meet(rule->table.schema, other->table.schema, syntax) &&
                     parts_may_meet(rule->table.name, other->table.name, syntax);
        bool is_repeated =
            same_table(rule->table, other->table, syntax) && tb_str_equal(rule->mask.text, other->mask.text);
        if (meets && !other->hides && !is_repeated)
            return tb_fail(
                err, TB_ERR_CONFIG,
                "a tool can only narrow its source, which masks \"%s\" already; hide it, or mask it with null",
                other->entry);
    }
    return true;
}

static bool read_mask(const tb_entry_reader *reader, tb_str sql, tb_column_rule *rule, tb_error *err)
{
    if (!read_column_entry(reader, rule, err))
        return false;
    if (!sql.data || tb_str_is_nocase(tb_str_trim(sql), "null"))
        return true;
    return read_rule_sql(reader, sql, &rule->mask, err);
}

bool tb_add_masked_columns(tb_table_rules *rules, const tb_entry_reader *reader, tb_pairs masks, tb_error *err)
{
    const tb_table_rules inherited = *rules;
    own_column_rules(rules, reader->arena);
    TB_EACH (pair, masks) {
        tb_column_rule rule = {.entry = pair->name, .field = "maskedColumns"};
        if (!read_mask(reader, pair->value, &rule, err) || !check_lifts_no_mask(&inherited, reader, &rule, err))
            return tb_wrap(err, "\"maskedColumns\" has \"%s\"", pair->name);
        TB_PUSH(reader->arena, &rules->columns, rule);
    }
    return true;
}
