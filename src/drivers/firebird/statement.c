#include "drivers/firebird/statement.h"

#include "drivers/firebird/values.h"
#include "engine/binder.h"

enum { INFO_TYPE = 21, INFO_RECORDS = 23, INFO_EXPLAINED_PLAN = 26, INFO_SELECTED = 13 };
enum { INFO_END = 1, INFO_TRUNCATED = 2, INFO_HEAD_SIZE = 3 };
enum { TYPE_SELECT = 1, TYPE_START = 9, TYPE_COMMIT = 10, TYPE_ROLLBACK = 11, TYPE_SELECT_FOR_UPDATE = 12 };
enum { NO_MORE_ROWS = 100, DROP_STATEMENT = 2, FIRST_CAPACITY = 32 };

const tb_sql_dialect tb_firebird_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"",
    .escaping_quotes = "",
    .line_ends = "\n",
    .variable_marks = "?",
    .string_prefixes = TB_WORDS("x"),
    .doubled_quotes = true,
    .wide_names = true,
};

typedef TB_VEC(tb_value) values;

static void write_mark(void *context, tb_buf *out, const tb_value *value, tb_str written)
{
    (void)written;
    TB_PUSH(out->arena, (values *)context, *value);
    tb_buf_add_char(out, '?');
}

static const tb_binder binder = {
    .dialect = &tb_firebird_dialect, .empty_list = "SELECT NULL FROM rdb$database WHERE 1 = 0", .write = write_mark};

typedef struct {
    tb_fb_work *work;
    tb_call *call;
    bool may_write;
    tb_fb_variables *parameters, *columns;
    tb_flow flow;
} statement;

/* Asks again if there are more than there was room for. */
static tb_fb_variables *describe(const statement *self, __typeof__(tb_fb.describe) ask)
{
    tb_fb_work *work = self->work;
    for (int16_t capacity = FIRST_CAPACITY;;) {
        tb_fb_variables *variables = tb_fb_variables_new(self->call->arena, capacity);
        if (!tb_fb_check(work, ask(work->status, &work->statement, TB_FB_VARIABLES_VERSION, variables)))
            return NULL;
        if (variables->count <= capacity)
            return variables;
        capacity = variables->count;
    }
}

static bool prepare(statement *self, tb_str text)
{
    tb_fb_work *work = self->work;
    if (!tb_fb_check(work, tb_fb.allocate_statement(work->status, work->database, &work->statement)) ||
        !tb_fb_check(
            work, tb_fb.prepare(work->status, &work->transaction, &work->statement, 0, text.data, TB_FB_DIALECT, NULL)))
        return false;
    self->columns = describe(self, tb_fb.describe);
    self->parameters = self->columns ? describe(self, tb_fb.describe_bind) : NULL;
    return self->parameters != NULL;
}

/* An item of an answer about a statement is its kind, two bytes of length, and here a number. */
typedef struct {
    char bytes[128];
} info;

static int64_t number_in(const info *answer, size_t item)
{
    uint64_t number = 0;
    for (size_t i = TB_MIN((unsigned char)answer->bytes[item + 1], sizeof(int32_t)); i > 0; i--)
        number = number << 8 | (unsigned char)answer->bytes[item + INFO_HEAD_SIZE + i - 1];
    return (int64_t)number;
}

static bool ask_about(const statement *self, char item, info *answer)
{
    tb_fb_work *work = self->work;
    *answer = (info){0};
    return tb_fb_check(work,
                       tb_fb.sql_info(work->status, &work->statement, 1, &item, sizeof answer->bytes, answer->bytes));
}

static bool count_changes(const statement *self)
{
    info answer;
    if (!ask_about(self, INFO_RECORDS, &answer))
        return false;
    int64_t changed = 0;
    for (size_t at = INFO_HEAD_SIZE; at + 8 < sizeof answer.bytes && answer.bytes[at] > INFO_END;
         at += INFO_HEAD_SIZE + (unsigned char)answer.bytes[at + 1])
        changed += answer.bytes[at] == INFO_SELECTED ? 0 : number_in(&answer, at);
    self->call->result.rows_affected = changed;
    return true;
}

/* A selectable procedure can write between its rows. The plan names it, even behind a view. */
static bool note_procedures(statement *self)
{
    static const char item = INFO_EXPLAINED_PLAN;
    tb_fb_work *work = self->work;
    char *answer = TB_NEW_ARRAY(self->call->arena, char, INT16_MAX);
    if (!tb_fb_check(work, tb_fb.sql_info(work->status, &work->statement, 1, &item, INT16_MAX, answer)))
        return false;
    size_t length = (unsigned char)answer[1] | (size_t)(unsigned char)answer[2] << 8;
    tb_str plan = {answer + INFO_HEAD_SIZE, answer[0] == item ? TB_MIN(length, INT16_MAX - INFO_HEAD_SIZE) : 0};
    bool is_cut = answer[0] == INFO_TRUNCATED || tb_str_ends(plan, "...");
    self->may_write = is_cut || tb_str_contains(plan, "-> Procedure ");
    return true;
}

static void begin_rows(const statement *self)
{
    tb_arena *arena = self->call->arena;
    tb_str *names = TB_NEW_ARRAY(arena, tb_str, (size_t)self->columns->count);
    for (int16_t i = 0; i < self->columns->count; i++) {
        tb_fb_variable *column = &self->columns->items[i];
        names[i] = (tb_str){column->alias.text, TB_MIN((uint16_t)column->alias.length, sizeof column->alias.text)};
        tb_fb_prepare_column(arena, column);
    }
    if (self->columns->count)
        tb_result_columns(&self->call->result, names, (size_t)self->columns->count);
}

static bool take_row(statement *self)
{
    tb_arena scratch = {0};
    tb_result *result = &self->call->result;
    tb_value *cells = TB_NEW_ARRAY(&scratch, tb_value, (size_t)self->columns->count);
    bool ok = true;
    for (int16_t i = 0; ok && i < self->columns->count; i++)
        ok = tb_fb_read_cell(self->work, &scratch, result, &self->columns->items[i], &cells[i]);
    self->flow = ok ? tb_result_row(result, cells, self->work->err) : TB_FAILED;
    tb_arena_release(&scratch);
    return self->flow != TB_FAILED;
}

static bool fetch_rows(statement *self)
{
    tb_fb_work *work = self->work;
    while (self->flow == TB_MORE || self->may_write) {
        if (tb_stopped(self->call->stop))
            return tb_fail_stopped(work->err);
        intptr_t outcome = tb_fb.fetch(work->status, &work->statement, TB_FB_VARIABLES_VERSION, self->columns);
        if (outcome == NO_MORE_ROWS)
            break;
        if (!tb_fb_check(work, outcome))
            return false;
        if (self->flow == TB_MORE && !take_row(self))
            return false;
    }
    return true;
}

static bool execute(statement *self)
{
    tb_fb_work *work = self->work;
    info answer;
    if (!ask_about(self, INFO_TYPE, &answer))
        return false;
    int64_t type = number_in(&answer, 0);
    if (type == TYPE_START || type == TYPE_COMMIT || type == TYPE_ROLLBACK)
        return tb_fail(work->err, TB_ERR_TOOL,
                       "each call is a transaction of its own, so a statement cannot begin or end one");
    bool counts_changes = self->may_write; /* the server counts none of a procedure's */
    if (!self->may_write && !note_procedures(self))
        return false;
    begin_rows(self);
    bool has_cursor = type == TYPE_SELECT || type == TYPE_SELECT_FOR_UPDATE;
    bool has_one_row = !has_cursor && self->columns->count; /* EXECUTE PROCEDURE, or RETURNING before Firebird 5 */
    if (!tb_fb_check(work, tb_fb.execute2(work->status, &work->transaction, &work->statement, TB_FB_VARIABLES_VERSION,
                                          self->parameters->count ? self->parameters : NULL,
                                          has_one_row ? self->columns : NULL)))
        return false;
    if (has_cursor && !fetch_rows(self))
        return false;
    if (has_one_row && !take_row(self))
        return false;
    if (!counts_changes)
        return true;
    return count_changes(self);
}

static bool prepare_and_execute(statement *self, const tb_query *query)
{
    tb_arena *arena = self->call->arena;
    tb_error *err = self->work->err;
    values bound = {0};
    tb_str text = query->sql;
    if (!query->check_only && !tb_bind(arena, &binder, &bound, query, &text, err))
        return false;
    if (!prepare(self, text))
        return false;
    size_t given = query->check_only ? query->params.count : bound.count;
    if ((size_t)self->parameters->count != given)
        return tb_fail(err, TB_ERR_TOOL, "the statement has %d placeholders for %zu parameters",
                       self->parameters->count, given);
    for (size_t i = 0; i < bound.count; i++)
        if (!tb_fb_set_parameter(self->work, arena, &self->parameters->items[i], &bound.items[i]))
            return false;
    if (query->check_only)
        return true;
    return execute(self);
}

bool tb_fb_run_statement(tb_fb_work *work, tb_call *call, const tb_query *query, bool *may_write)
{
    statement self = {.work = work, .call = call, .may_write = *may_write, .flow = TB_MORE};
    bool ok = prepare_and_execute(&self, query);
    *may_write = self.may_write;
    if (work->statement)
        tb_fb.free_statement((tb_fb_status){0}, &work->statement, DROP_STATEMENT);
    return ok;
}
