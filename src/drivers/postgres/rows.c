#include "drivers/postgres/rows.h"

#include "base/number.h"
#include "engine/engine.h"
#include "engine/reply_size.h"

/* A row is in memory as it came, as an array's copy and its JSON, and in its final form. */
enum { COPIES_OF_A_ROW = 5 };

enum { TABLE_AND_COLUMN_SIZE = 6, SIZE_MODIFIER_AND_FORMAT_SIZE = 8 };

static void take_columns(tb_pg_rows *rows, tb_pg_message *message)
{
    message->malformed = rows->cells != NULL; /* a statement has one description, and each would take memory */
    if (message->malformed)
        return;
    size_t count = rows->column_count = tb_pg_take_int(message, 2);
    tb_str *names = tb_alloc_raw(rows->arena, count * sizeof *names);
    rows->types = tb_alloc_raw(rows->arena, count * sizeof *rows->types);
    rows->cells = tb_alloc_raw(rows->arena, count * sizeof *rows->cells);
    for (size_t i = 0; i < count && !message->malformed; i++) {
        names[i] = tb_pg_take_text(message);
        tb_pg_take(message, TABLE_AND_COLUMN_SIZE);
        rows->types[i] = tb_pg_type_of(tb_pg_take_int(message, 4));
        rows->types[i].with_zones = rows->result->options.format != TB_FORMAT_TABLE;
        tb_pg_take(message, SIZE_MODIFIER_AND_FORMAT_SIZE);
    }
    if (!message->malformed)
        tb_result_columns(rows->result, names, count);
}

/* TB_MORE if the row is here now. */
static tb_flow receive_long_row(tb_pg_wire *wire, tb_result *result, tb_pg_message *message, tb_error *err)
{
    if (message->size > tb_result_useful_bytes(result))
        return tb_result_cut_for_size(result);
    if (message->size > wire->message_limit) {
        tb_error_set(err, TB_ERR_TOOL, TB_QUERY_FAILED TB_PG_ROW_TOO_LARGE);
        return TB_FAILED;
    }
    if (!tb_reserve(&result->reservation, COPIES_OF_A_ROW * message->size, err))
        return TB_FAILED;
    return tb_pg_receive_whole(wire, message, err) ? TB_MORE : TB_FAILED;
}

static tb_flow convert_row(tb_pg_rows *rows, tb_pg_message *message, tb_error *err)
{
    message->malformed = tb_pg_take_int(message, 2) != rows->column_count;
    if (message->malformed)
        return TB_MORE;
    tb_arena scratch = {0};
    for (size_t i = 0; i < rows->column_count; i++) {
        size_t len;
        char *text = tb_pg_take_cell(message, &len);
        if (text)
            tb_pg_cell(&scratch, rows->types[i], text, len, &rows->cells[i]);
        else
            rows->cells[i].type = TB_NULL;
    }
    tb_flow flow = tb_result_row(rows->result, rows->cells, err);
    tb_arena_release(&scratch);
    return flow;
}

static bool take_row(tb_pg_wire *wire, tb_pg_rows *rows, tb_pg_message *message, tb_error *err)
{
    rows->received++;
    message->malformed = !rows->cells;
    if (rows->enough || message->malformed)
        return true;
    tb_flow flow = message->is_head ? receive_long_row(wire, rows->result, message, err) : TB_MORE;
    if (flow == TB_MORE)
        flow = convert_row(rows, message, err);
    rows->enough = flow != TB_MORE;
    rows->refused = flow == TB_FAILED;
    return !rows->refused;
}

/* The tag of a write is "UPDATE 2", "INSERT 0 1" or "CREATE TABLE"; and "SELECT 3" without columns for CREATE TABLE AS.
 * Any other gives -1. */
static int64_t count_changed(tb_str tag, bool has_columns)
{
    static const char *const writes[] = {"INSERT", "UPDATE", "DELETE", "MERGE",    "COPY",
                                         "CREATE", "ALTER",  "DROP",   "TRUNCATE", NULL};
    tb_str verb;
    tb_str_next(&tag, ' ', &verb);
    if (tb_str_is(verb, "SELECT") ? has_columns : tb_words_index(writes, verb) < 0)
        return -1;
    int64_t count = 0;
    for (tb_str word; tb_str_next(&tag, ' ', &word);)
        tb_parse_int(word, &count);
    return count;
}

static void take_tag(tb_pg_rows *rows, tb_str tag)
{
    int64_t count = count_changed(tag, rows->cells != NULL);
    if (count >= 0)
        rows->result->rows_affected = rows->was_suspended ? rows->received : count; /* the tag counts the last batch */
}

static bool read_rows(tb_pg_session *session, tb_pg_rows *rows, size_t most_bytes, tb_error *err)
{
    size_t bytes = 0;
    rows->suspended = false;
    for (tb_pg_message message; tb_pg_next(session, &message, err);) {
        switch (message.type) {
        case TB_PG_ROW:
            bytes += message.size;
            if (!take_row(&session->wire, rows, &message, err))
                return false;
            if (bytes > most_bytes)
                return true;
            break;
        case TB_PG_COLUMNS:
            take_columns(rows, &message);
            break;
        case TB_PG_COMPLETE:
            take_tag(rows, tb_pg_take_text(&message));
            rows->complete = true;
            return true;
        case TB_PG_SUSPENDED:
            rows->suspended = rows->was_suspended = true;
            return true;
        case TB_PG_EMPTY:
            rows->complete = true;
            return true;
        default:
            message.malformed = message.type == TB_PG_READY;
        }
        if (message.malformed)
            return tb_pg_fail_malformed(session, err);
    }
    return false;
}

bool tb_pg_read_rows(tb_pg_session *session, tb_pg_rows *rows, tb_error *err)
{
    return read_rows(session, rows, SIZE_MAX, err);
}

bool tb_pg_drop_rows(tb_pg_session *session, tb_pg_rows *rows, size_t most_bytes, tb_error *err)
{
    return read_rows(session, rows, most_bytes, err);
}

bool tb_pg_read_rest_of_script(tb_pg_session *session, tb_result *result, tb_error *err)
{
    bool has_columns = false; /* of the statement that is being answered */
    for (tb_pg_message message; tb_pg_next(session, &message, err);) {
        if (message.type == TB_PG_READY)
            return true;
        if (message.type == TB_PG_COLUMNS) {
            has_columns = true;
            result->omitted_sets++;
        } else if (message.type == TB_PG_COMPLETE) {
            int64_t count = count_changed(tb_pg_take_text(&message), has_columns);
            int64_t so_far = TB_MAX(result->rows_affected, 0);
            if (count >= 0)
                result->rows_affected = so_far + TB_MIN(count, INT64_MAX - so_far);
            has_columns = false;
        }
    }
    return false;
}
