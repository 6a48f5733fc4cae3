#include "schema/describe.h"

#include "base/encoding.h"
#include "schema/selection.h"
#include "schema/survey.h"
#include "schema/text.h"

enum { DEFAULT_MAX_BYTES = 50000, MAX_NAMES = 100 };

/* Kept free for the sentence that ends a list of names which is itself too long. */
enum { ENDING_BYTES = 40 };

#define BRIEF_NOTICE "Comments and indexes do not fit; ask for fewer tables to see them.\n"

typedef void table_writer(tb_buf *out, const tb_schema_reader *reader, const tb_schema_table *table);

typedef struct {
    tb_survey survey;
    tb_schema_tables tables;
    tb_buf opening; /* what stands before the tables, whatever form they take */
    size_t limit;
} answer;

static tb_buf new_text(answer *self)
{
    tb_buf text = tb_buf_new(self->opening.arena, TB_NO_LIMIT);
    tb_buf_add(&text, tb_buf_str(&self->opening));
    return text;
}

/* It stops soon after the limit. */
static tb_str written_by(answer *self, table_writer *write, const char *ending)
{
    tb_buf text = new_text(self);
    TB_EACH (table, self->tables)
        if ((*table)->is_shown && text.len <= self->limit)
            write(&text, self->survey.reader, *table);
    tb_buf_add_text(&text, ending);
    return tb_buf_str(&text);
}

/* No line is shorter than a name and a column of one letter. This spares a large catalogue any further question. */
static bool cannot_fit(const answer *self)
{
    size_t most = self->survey.most_described, bytes = 0;
    TB_EACH (table, self->tables)
        bytes += (*table)->table.identity.name.name.len + strlen(": a\n");
    return bytes > self->limit || (most && self->tables.count > most);
}

/* Describes tables until their lines are sure to pass the limit. `are_all` tells whether it got to the end. */
static bool describe_tables(answer *self, bool *are_all, tb_error *err)
{
    tb_buf lines = tb_buf_new(self->opening.arena, TB_NO_LIMIT);
    tb_schema_tables rest = self->tables;
    *are_all = false;
    if (self->tables.count > 1 && cannot_fit(self))
        return true;
    /* A line gets shorter once the target of its foreign key is known, but not by half. */
    while (rest.count && lines.len / 2 <= self->limit) {
        tb_schema_tables batch = tb_survey_next_batch(&self->survey, &rest);
        if (!tb_survey_describe(&self->survey, batch, err))
            return false;
        TB_EACH (table, batch)
            if ((*table)->is_shown)
                tb_schema_write_line(&lines, self->survey.reader, *table);
    }
    *are_all = !rest.count;
    return true;
}

static size_t count_shown(tb_schema_tables tables)
{
    size_t count = 0;
    TB_EACH (table, tables)
        count += (*table)->is_shown;
    return count;
}

static tb_str names_only(answer *self)
{
    size_t left = count_shown(self->tables);
    tb_buf text = new_text(self);
    tb_buf_printf(&text,
                  "%zu tables are too many to describe at once, so these are only their names. For columns, pass "
                  "`tables` with some names, or with a prefix that ends in *.\n",
                  left);
    const char *separator = "";
    TB_EACH (table, self->tables) {
        if (!(*table)->is_shown)
            continue;
        size_t before = text.len;
        tb_buf_add_text(&text, separator);
        tb_schema_write_name(&text, self->survey.reader, *table);
        if (text.len + ENDING_BYTES > self->limit) {
            text.len = before;
            tb_buf_printf(&text, "%sand %zu more", separator, left);
            break;
        }
        separator = ", ";
        left--;
    }
    return tb_buf_str(&text);
}

static tb_str fullest_text(answer *self, bool are_described, bool in_detail)
{
    if (!are_described)
        return names_only(self);
    if (!count_shown(self->tables))
        return written_by(self, tb_schema_write_line, "There are no tables that this tool can read.");
    tb_str text = written_by(self, in_detail ? tb_schema_write_details : tb_schema_write_line, "");
    if (text.len > self->limit && in_detail)
        text = written_by(self, tb_schema_write_line, BRIEF_NOTICE);
    return text.len <= self->limit || count_shown(self->tables) == 1 ? text : names_only(self);
}

/* What is still too long is one very wide table, or the limit is tiny. */
static tb_str within_limit(tb_arena *arena, tb_str text, size_t limit)
{
    static const char mark[] = "...[cut]";
    if (text.len <= limit)
        return tb_str_trim(text);
    tb_str start = tb_utf8_clip(text, limit - TB_MIN(limit, strlen(mark)));
    return tb_utf8_clip(tb_format(arena, "%.*s%s", TB_STR_ARG(start), mark), limit);
}

static bool choose_tables(answer *self, const tb_value *names, tb_error *err)
{
    tb_arena *arena = self->opening.arena;
    if (!names->array.count) {
        TB_EACH (table, self->survey.tables)
            if (!(*table)->is_folded && !(*table)->is_incidental)
                TB_PUSH(arena, &self->tables, *table);
        return true;
    }
    tb_selection selection = tb_select_tables(arena, self->survey.tables, names);
    self->tables = selection.tables;
    tb_buf_add(&self->opening, selection.unknown);
    if (!self->tables.count)
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(tb_str_trim(tb_buf_str(&self->opening))));
    return true;
}

bool tb_describe_schema(void *connection, tb_call *call, const tb_value *names, tb_error *err)
{
    if (names->array.count > MAX_NAMES)
        return tb_fail(err, TB_ERR_TOOL, "`tables` takes at most %d names; a prefix that ends in * stands for many",
                       MAX_NAMES);
    const tb_result_options *caps = &call->result.options;
    answer self = {.opening = tb_buf_new(call->arena, TB_NO_LIMIT),
                   .limit = TB_MIN(caps->max_bytes ? (size_t)caps->max_bytes : DEFAULT_MAX_BYTES, caps->ceiling)};
    if (!tb_survey_open(&self.survey, connection, call, tb_schemas_named(call, names), err))
        return false;
    tb_schema_request *request = &self.survey.request;
    request->wants_keys = true;
    request->wants_details = names->array.count > 0;
    if (request->omission.len)
        tb_buf_printf(&self.opening, "%.*s\n", TB_STR_ARG(request->omission));

    bool are_described;
    if (!choose_tables(&self, names, err) || !describe_tables(&self, &are_described, err))
        return false;
    tb_str text = fullest_text(&self, are_described, request->wants_details);
    return tb_result_text(&call->result, within_limit(call->arena, text, self.limit), err);
}
