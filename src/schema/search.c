#include "schema/search.h"

#include "base/encoding.h"
#include "param/pattern.h"
#include "schema/selection.h"
#include "schema/survey.h"

enum { MAX_PATTERN_BYTES = 1000 };

typedef struct {
    tb_survey survey;
    const tb_pattern *pattern;
    size_t reserve;
    tb_result *result;
    tb_error *err;
} search;

static const tb_pattern *compile(tb_arena *arena, tb_str like)
{
    tb_buf source = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&source, "(?is)");
    for (size_t i = 0; i < like.len; i++) {
        bool is_escaped = like.data[i] == '\\' && i + 1 < like.len;
        i += is_escaped;
        tb_str character = tb_str_slice(like, i, i + 1);
        if (!is_escaped && like.data[i] == '%')
            tb_buf_add_text(&source, i == 0 || tb_str_ends(tb_buf_str(&source), ".*?") ? "" : ".*?");
        else if (!is_escaped && like.data[i] == '_')
            tb_buf_add_char(&source, '.');
        else
            tb_buf_printf(&source, "%s%c", tb_pattern_has_operators(character) ? "\\" : "", like.data[i]);
    }
    return tb_pattern_compile(arena, tb_buf_str(&source), TB_MATCH_ANYWHERE);
}

static tb_value cell_of(tb_str text)
{
    return text.data ? tb_string(text) : (tb_value){.type = TB_NULL};
}

/* Gives the table or its column a row, if its name or its comment matches. `column` is absent for the table. */
static tb_flow offer(search *self, const tb_schema_table *table, tb_str column, tb_str type, tb_str comment)
{
    tb_sql_name name = table->table.identity.name;
    const tb_str texts[] = {column.data ? column : name.name, comment};
    tb_match match = TB_NO_MATCH;
    for (size_t i = 0; i < TB_COUNT(texts) && match == TB_NO_MATCH; i++)
        if (texts[i].data && tb_utf8_is_valid(texts[i]))
            match = tb_pattern_match(self->pattern, texts[i], &self->reserve);
    if (match == TB_NO_MATCH)
        return TB_MORE;
    if (match == TB_UNDECIDED) {
        tb_error_set(self->err, TB_ERR_TOOL, "the pattern takes too long to match; use fewer %% in it");
        return TB_FAILED;
    }
    tb_value cells[] = {cell_of(table->short_schema.data ? table->short_schema : name.schema), cell_of(name.name),
                        cell_of(column), cell_of(type), cell_of(comment)};
    return tb_result_row(self->result, cells, self->err);
}

static tb_flow offer_tables(search *self, tb_schema_tables tables)
{
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < tables.count && flow == TB_MORE; i++) {
        const tb_schema_table *table = tables.items[i];
        tb_str kind = self->survey.reader->searches_without_kinds ? (tb_str){0} : table->kind;
        if (table->is_shown)
            flow = offer(self, table, (tb_str){0}, kind, table->comment);
    }
    return flow;
}

static tb_flow offer_columns(search *self, tb_schema_tables tables)
{
    TB_EACH (table, tables)
        TB_EACH (column, (*table)->columns) {
            tb_flow flow = offer(self, *table, column->name, column->type, column->comment);
            if (flow != TB_MORE)
                return flow;
        }
    return TB_MORE;
}

/* Only one batch's columns are in memory at a time. */
static tb_flow search_by_batches(search *self, tb_schema_tables rest)
{
    tb_flow flow = offer_tables(self, rest);
    while (flow == TB_MORE && rest.count) {
        tb_arena scratch = {0};
        self->survey.request.arena = &scratch;
        tb_schema_tables batch = tb_survey_next_batch(&self->survey, &rest);
        flow = tb_survey_describe(&self->survey, batch, self->err) ? offer_columns(self, batch) : TB_FAILED;
        tb_arena_release(&scratch);
    }
    return flow;
}

/* Where each table costs a request, only some are described. That comes first, since it also brings their comments. */
static tb_flow search_some_in_depth(search *self, tb_schema_tables tables)
{
    tb_schema_tables rest = tables;
    tb_schema_tables batch = tb_survey_next_batch(&self->survey, &rest);
    while (batch.count) {
        if (!tb_survey_describe(&self->survey, batch, self->err))
            return TB_FAILED;
        batch = tb_survey_next_batch(&self->survey, &rest);
    }
    tb_flow flow = offer_tables(self, tables);
    if (flow == TB_MORE)
        flow = offer_columns(self, tables);
    if (flow == TB_MORE && rest.count)
        tb_result_cut(self->result, "tables",
                      tb_format(self->survey.request.arena,
                                "Columns and comments were searched in only the first %zu of %zu tables. Pass `schema` "
                                "to search fewer.",
                                self->survey.described, tables.count));
    return flow;
}

/* Programs take each item of an uncapped search for a match, so a cut by `limit` goes beside the result, as that of any
 * list does. Where a search may also be cut short of some tables, every cut is among the items. */
static void limit_rows(const tb_survey *survey, tb_result_options *caps, int64_t limit)
{
    caps->cut_is_silent = false;
    if (caps->max_rows && caps->max_rows < limit)
        return;
    caps->max_rows = limit;
    caps->row_cap_name = "limit";
    caps->cut_is_silent = !caps->max_bytes && !survey->most_described && !survey->request.omission.len;
}

static bool is_in_schema(const tb_schema_table *table, tb_str schema)
{
    return !schema.len || tb_str_equal_nocase(table->table.identity.name.schema, schema) ||
           tb_str_equal_nocase(table->short_schema, schema);
}

bool tb_search_schema(void *connection, tb_call *call, tb_schema_search wanted, tb_error *err)
{
    tb_arena *arena = call->arena;
    search self = {.reserve = TB_MATCH_RESERVE, .result = &call->result, .err = err};
    if (wanted.pattern.len <= MAX_PATTERN_BYTES && !tb_str_has_nul(wanted.pattern))
        self.pattern = compile(arena, wanted.pattern);
    if (!self.pattern)
        return tb_fail(err, TB_ERR_TOOL, "the pattern must be text of at most %d bytes", MAX_PATTERN_BYTES);
    tb_value names = tb_array();
    if (wanted.schema.len)
        tb_array_add(arena, &names, tb_string(tb_format(arena, "%.*s.*", TB_STR_ARG(wanted.schema))));
    if (!tb_survey_open(&self.survey, connection, call, tb_schemas_named(call, &names), err))
        return false;
    self.survey.request.wants_details = true; /* nested fields */

    tb_schema_tables tables = {0};
    TB_EACH (table, self.survey.tables)
        if (!(*table)->is_folded && is_in_schema(*table, wanted.schema))
            TB_PUSH(arena, &tables, *table);
    const tb_str columns[] = {TB_STR("schema_name"), TB_STR("table_name"), TB_STR("column_name"), TB_STR("data_type"),
                              TB_STR("comment")};
    limit_rows(&self.survey, &call->result.options, wanted.limit);
    tb_result_columns(&call->result, columns, TB_COUNT(columns));
    tb_flow flow = self.survey.most_described ? search_some_in_depth(&self, tables) : search_by_batches(&self, tables);
    if (flow == TB_MORE && !call->result.cut_by && self.survey.request.omission.len)
        tb_result_cut(&call->result, "schemas", self.survey.request.omission);
    return flow != TB_FAILED;
}
