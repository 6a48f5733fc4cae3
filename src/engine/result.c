#include "engine/result.h"

#include "base/json.h"
#include "base/map.h"
#include "engine/cell_cut.h"

#define BLOCK_START "{\"type\":\"text\",\"text\":\""
#define BLOCK_END "\"}"

enum { LARGE_ROW = 1 << 20, ROW_COPIES = 4 };

/* What goes before a column's cell, ready to be copied. */
struct tb_result_key {
    tb_str wrapped;
    size_t plain_len;
};

void tb_result_init(tb_result *result, tb_arena *arena, tb_result_options options)
{
    *result = (tb_result){.options = options, .rows_affected = -1};
    size_t longest_row = TB_MIN(options.ceiling, TB_NO_LIMIT / 4);
    if (options.max_bytes)
        longest_row = TB_MIN(longest_row, (size_t)options.max_bytes);
    result->scratch = tb_buf_new(arena, longest_row);
    tb_spool_init(&result->spool, arena);
    result->spool.buf.limit = result->scratch.limit * 2 + (2 << 20); /* a row when wrapped, after unspilled ones */
}

static void drop_text(tb_result *result)
{
    tb_spool_clear(&result->spool);
    result->spool.buf.overflowed = result->scratch.overflowed = false;
    result->shape = TB_RESULT_EMPTY;
    result->rows = 0;
    result->bytes = 0;
    result->cut_by = NULL;
    result->kept.cells.count = 0;
    result->is_plain_text = false;
}

void tb_result_reset(tb_result *result)
{
    drop_text(result);
    result->rows_affected = -1;
}

static bool in_blocks(const tb_result *result)
{
    return result->options.wrap == TB_WRAP_BLOCKS;
}

/* Adds JSON text, which inside a block is the contents of a string. */
static void put(tb_result *result, tb_str json)
{
    result->bytes += json.len;
    if (in_blocks(result))
        tb_json_write_escaped(&result->spool.buf, json);
    else
        tb_buf_add(&result->spool.buf, json);
}

static void put_mark(tb_result *result, char mark)
{
    result->bytes++;
    tb_buf_add_char(&result->spool.buf, mark);
}

/* The usual kinds of cell skip the scratch buffer. */
static void put_value(tb_result *result, const tb_value *value)
{
    tb_buf *out = &result->spool.buf;
    size_t before = out->len, wrapping = 0;
    if (value->type == TB_NUMBER) {
        tb_buf_add(out, value->text);
    } else if (value->type == TB_STRING && in_blocks(result)) {
        wrapping = tb_json_write_inner_string(out, value->text);
    } else if (value->type <= TB_STRING && value->type != TB_FLOAT) {
        tb_json_write(out, value);
    } else {
        result->scratch.len = 0;
        (result->shape == TB_RESULT_TABLE ? tb_json_write : tb_json_write_with_zones)(&result->scratch, value);
        put(result, (tb_str){result->scratch.data, result->scratch.len});
        return;
    }
    result->bytes += out->len - before - wrapping;
}

static void open_block(tb_result *result)
{
    if (in_blocks(result))
        tb_buf_add(&result->spool.buf, TB_STR(BLOCK_START));
}

static void close_block(tb_result *result)
{
    if (in_blocks(result))
        tb_buf_add(&result->spool.buf, TB_STR(BLOCK_END));
}

static bool has_block_per_item(const tb_result *result)
{
    return in_blocks(result) && result->options.grouping == TB_ROWS_APART;
}

static void open_item(tb_result *result)
{
    if (result->rows)
        tb_buf_add_char(&result->spool.buf, ',');
    if (!result->rows || has_block_per_item(result))
        open_block(result);
    if (!result->rows && !has_block_per_item(result))
        tb_buf_add_char(&result->spool.buf, '[');
}

static void close_item(tb_result *result)
{
    if (has_block_per_item(result))
        close_block(result);
}

static void start_table(tb_result *result, const tb_str *names, size_t count)
{
    result->shape = TB_RESULT_TABLE;
    open_block(result);
    put(result, TB_STR("{\"columns\":["));
    for (size_t i = 0; i < count; i++) {
        if (i)
            put_mark(result, ',');
        put_value(result, &(tb_value){.type = TB_STRING, .text = names[i]});
    }
    put(result, TB_STR("],\"rows\":["));
    result->bytes = 0;
}

/* Of members with one name, a JSON parser keeps one. So later ones become count_2, count_3, skipping names in use. */
static const tb_str *distinct_names(tb_arena *arena, const tb_str *names, size_t count)
{
    tb_map columns = {0};
    for (size_t i = 0; i < count; i++)
        tb_map_put(arena, &columns, names[i], &names[i]);
    if (columns.count == count)
        return names;

    tb_str *distinct = tb_alloc_raw(arena, count * sizeof *distinct);
    size_t *last_numbers = TB_NEW_ARRAY(arena, size_t, count); /* of each name, at the index of its last column */
    for (size_t i = 0; i < count; i++) {
        size_t *number = &last_numbers[(const tb_str *)tb_map_get(&columns, names[i]) - names];
        distinct[i] = names[i];
        while (++*number > 1) {
            distinct[i] = tb_format(arena, "%.*s_%zu", TB_STR_ARG(names[i]), *number);
            if (!tb_map_get(&columns, distinct[i]))
                break;
        }
    }
    return distinct;
}

static void make_keys(tb_result *result, const tb_str *names, size_t count)
{
    tb_arena *arena = result->scratch.arena;
    result->keys = tb_alloc_raw(arena, sizeof *result->keys * (count + 1));
    tb_buf all = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < count; i++) {
        size_t start = all.len, wrapping = 0;
        if (i)
            tb_buf_add_char(&all, ',');
        if (in_blocks(result))
            wrapping = tb_json_write_inner_string(&all, names[i]);
        else
            tb_json_write_string(&all, names[i]);
        tb_buf_add_char(&all, ':');
        size_t len = all.len - start;
        result->keys[i] = (struct tb_result_key){.wrapped.len = len, .plain_len = len - wrapping};
    }
    size_t start = 0; /* only now, since the buffer moves as it grows */
    for (size_t i = 0; i < count; i++) {
        result->keys[i].wrapped.data = all.data + start;
        start += result->keys[i].wrapped.len;
    }
}

void tb_result_columns(tb_result *result, const tb_str *names, size_t count)
{
    tb_result_reset(result);
    result->column_count = count;
    if (result->options.first_cell_only)
        return;
    if (result->options.keeps_cells)
        tb_kept_rows_set_names(&result->kept, result->scratch.arena, names, count);
    else if (result->options.format == TB_FORMAT_TABLE)
        start_table(result, names, count);
    else
        make_keys(result, distinct_names(result->scratch.arena, names, count), count);
}

/* Before a row is written. Notes the cut if that row would pass `max_rows`. */
static bool cut_before_row(tb_result *result)
{
    if (!result->cut_by && result->options.max_rows && result->rows >= result->options.max_rows)
        result->cut_by = result->options.row_cap_name ? result->options.row_cap_name : "maxQueryResultRows";
    return result->cut_by != NULL;
}

static bool has_overflowed(const tb_result *result)
{
    return result->spool.buf.overflowed || result->scratch.overflowed;
}

static bool check_ceiling(tb_result *result, tb_error *err)
{
    result->passed_ceiling = has_overflowed(result) || result->bytes > result->options.ceiling;
    if (result->passed_ceiling)
        return tb_fail(err, TB_ERR_TOOL, "the result is larger than %zu bytes (--max-result-bytes)",
                       result->options.ceiling);
    return true;
}

/* A large row is held twice more, converted and escaped, before it moves to the file. */
static bool make_room_for(tb_result *result, const tb_value *cells, size_t count, tb_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (cells[i].type == TB_STRING || cells[i].type >= TB_BYTES)
            bytes += cells[i].text.len;
    if (bytes < LARGE_ROW)
        return true;
    return tb_reserve(&result->reservation, ROW_COPIES * TB_MIN(bytes, result->scratch.limit), err);
}

/* Keeps the row that was written from `start` on, or takes it back if it passed the cap. */
static tb_flow end_row(tb_result *result, size_t start, tb_error *err)
{
    size_t cap = (size_t)result->options.max_bytes;
    if (cap && cap <= result->options.ceiling && (has_overflowed(result) || result->bytes > cap)) {
        result->spool.buf.len = start;
        result->spool.buf.overflowed = result->scratch.overflowed = false;
        result->bytes = 0;
        result->cut_by = "maxResultBytes";
        return TB_ENOUGH;
    }
    result->rows++;
    if (!check_ceiling(result, err))
        return TB_FAILED;
    return tb_spool_settle(&result->spool, err) ? TB_MORE : TB_FAILED;
}

static void put_table_row(tb_result *result, const tb_value *cells)
{
    if (result->rows)
        put_mark(result, ',');
    put_mark(result, '[');
    for (size_t i = 0; i < result->column_count; i++) {
        if (i)
            put_mark(result, ',');
        put_value(result, &cells[i]);
    }
    put_mark(result, ']');
}

static void put_object_row(tb_result *result, const tb_value *cells)
{
    result->shape = TB_RESULT_ITEMS;
    open_item(result);
    put_mark(result, '{');
    for (size_t i = 0; i < result->column_count; i++) {
        tb_buf_add(&result->spool.buf, result->keys[i].wrapped);
        result->bytes += result->keys[i].plain_len;
        put_value(result, &cells[i]);
    }
    put_mark(result, '}');
    close_item(result);
}

static tb_flow take_first_cell(tb_result *result, const tb_value *cells, tb_error *err)
{
    if (result->rows || !result->column_count)
        return TB_MORE;
    tb_value cell = cells[0];
    if (cell.type == TB_STRING && tb_json_is_valid(cell.text))
        cell.type = TB_JSON;
    return tb_result_single(result, &cell, err) ? TB_MORE : TB_FAILED;
}

static tb_flow keep_row(tb_result *result, const tb_value *cells, tb_error *err)
{
    result->bytes += tb_kept_rows_add(&result->kept, result->scratch.arena, cells);
    result->rows++;
    return check_ceiling(result, err) ? TB_MORE : TB_FAILED;
}

static tb_flow put_row(tb_result *result, const tb_value *cells, tb_error *err)
{
    if (!make_room_for(result, cells, result->column_count, err))
        return TB_FAILED;
    size_t start = result->spool.buf.len;
    if (result->shape == TB_RESULT_TABLE)
        put_table_row(result, cells);
    else
        put_object_row(result, cells);
    return end_row(result, start, err);
}

static tb_flow put_row_with_short_cells(tb_result *result, const tb_value *cells, tb_error *err)
{
    tb_arena scratch = {0};
    tb_value *shortened = TB_NEW_ARRAY(&scratch, tb_value, result->column_count + 1);
    for (size_t i = 0; i < result->column_count; i++)
        shortened[i] = tb_cut_cell(&scratch, &cells[i], (size_t)result->options.max_cell_bytes);
    tb_flow flow = put_row(result, shortened, err);
    tb_arena_release(&scratch);
    return flow;
}

tb_flow tb_result_row(tb_result *result, const tb_value *cells, tb_error *err)
{
    if (result->options.first_cell_only)
        return take_first_cell(result, cells, err);
    if (result->options.keeps_cells)
        return keep_row(result, cells, err);
    if (cut_before_row(result))
        return TB_ENOUGH;
    return result->options.max_cell_bytes ? put_row_with_short_cells(result, cells, err) : put_row(result, cells, err);
}

tb_flow tb_result_item(tb_result *result, const tb_value *item, tb_error *err)
{
    if (result->shape != TB_RESULT_ITEMS)
        drop_text(result);
    result->shape = TB_RESULT_ITEMS;
    if (cut_before_row(result))
        return TB_ENOUGH;
    if (!make_room_for(result, item, 1, err))
        return TB_FAILED;
    size_t start = result->spool.buf.len;
    open_item(result);
    put_value(result, item);
    close_item(result);
    return end_row(result, start, err);
}

bool tb_result_single(tb_result *result, const tb_value *value, tb_error *err)
{
    drop_text(result);
    if (!make_room_for(result, value, 1, err))
        return false;
    result->shape = TB_RESULT_SINGLE;
    open_block(result);
    put_value(result, value);
    close_block(result);
    tb_flow flow = end_row(result, 0, err);
    if (flow == TB_ENOUGH)
        result->shape = TB_RESULT_ITEMS;
    return flow != TB_FAILED;
}

void tb_result_cut(tb_result *result, const char *limit, tb_str notice)
{
    result->cut_by = limit;
    result->notice = notice;
}

bool tb_result_text(tb_result *result, tb_str text, tb_error *err)
{
    drop_text(result);
    result->shape = TB_RESULT_SINGLE;
    result->is_plain_text = true;
    result->bytes = text.len;
    result->rows = 1;
    result->spool.buf.limit = TB_NO_LIMIT; /* the text is within the cap, but its escapes need not be */
    open_block(result);
    (in_blocks(result) ? tb_json_write_escaped : tb_json_write_string)(&result->spool.buf, text);
    close_block(result);
    return check_ceiling(result, err) && tb_spool_settle(&result->spool, err);
}

static void put_notice(tb_result *result)
{
    if (!result->notice.data)
        return;
    put(result, TB_STR(",\"notice\":"));
    put_value(result, &(tb_value){.type = TB_STRING, .text = result->notice});
}

static void put_rows_affected(tb_result *result)
{
    if (result->rows_affected >= 0)
        put(result, tb_format(result->scratch.arena, ",\"rowsAffected\":%lld", (long long)result->rows_affected));
}

static void finish_table(tb_result *result)
{
    put(result, result->cut_by ? TB_STR("],\"truncated\":true") : TB_STR("],\"truncated\":false"));
    put_rows_affected(result);
    if (result->omitted_sets)
        put(result, tb_format(result->scratch.arena, ",\"omittedResultSets\":%lld", (long long)result->omitted_sets));
    /* Paging through what a write returned would repeat the write. Not every write comes with a count. */
    bool has_written = result->rows_affected >= 0 || result->commit == TB_COMMITTED;
    if (result->cut_by && result->options.advice && !result->notice.data && !has_written)
        result->notice =
            tb_format(result->scratch.arena, "%s cut this result. %s", result->cut_by, result->options.advice);
    put_notice(result);
    put_mark(result, '}');
    close_block(result);
}

static void finish_items(tb_result *result)
{
    bool has_notice = result->cut_by && !result->options.cut_is_silent;
    if (has_notice) {
        open_item(result);
        put(result, tb_format(result->scratch.arena, "{\"_truncated\":{\"rows\":%lld,\"limit\":\"%s\"",
                              (long long)result->rows, result->cut_by));
        if (result->notice.data)
            put_rows_affected(result);
        put_notice(result);
        put(result, TB_STR("}}"));
        close_item(result);
    }
    if (has_block_per_item(result))
        return;
    if (result->rows || has_notice) {
        tb_buf_add_char(&result->spool.buf, ']');
    } else {
        open_block(result);
        tb_buf_add_text(&result->spool.buf, result->options.grouping == TB_ROWS_IN_ARRAY_OR_NULL ? "null" : "[]");
    }
    close_block(result);
}

void tb_result_end_work(tb_result *result)
{
    tb_buf_clear(&result->scratch, 0);
    tb_reservation_end(&result->reservation);
}

bool tb_result_finish(tb_result *result, tb_error *err)
{
    if (result->shape == TB_RESULT_EMPTY && result->options.format == TB_FORMAT_TABLE)
        start_table(result, NULL, 0);
    if (!check_ceiling(result, err))
        return false;
    if (result->shape == TB_RESULT_TABLE)
        finish_table(result);
    else if (result->shape != TB_RESULT_SINGLE)
        finish_items(result);
    return true;
}

/* The rows so far go too: the last may be half written, and the file that holds the others may be the trouble. */
static void finish_undelivered(tb_result *result, tb_str cause)
{
    drop_text(result);
    result->notice = tb_format(
        result->scratch.arena,
        "The write succeeded and is committed; do not repeat it. Only its rows are missing: %.*s", TB_STR_ARG(cause));
    result->options.cut_is_silent = false;
    result->cut_by = "undelivered";
    if (result->options.format == TB_FORMAT_TABLE) {
        start_table(result, NULL, 0);
        finish_table(result);
    } else {
        finish_items(result);
    }
}

bool tb_result_conclude_failure(tb_result *result, tb_error *err)
{
    if (result->commit == TB_COMMITTED) {
        finish_undelivered(result, err->message);
        return true;
    }
    tb_spool_clear(&result->spool);
    if (result->commit == TB_COMMIT_UNKNOWN)
        return tb_fail(err, err->kind,
                       "%.*s; the outcome is unknown: the write may have been committed, in whole or in part, so check "
                       "the data first",
                       TB_STR_ARG(err->message));
    if (result->passed_ceiling)
        return tb_fail(err, err->kind, "%.*s; ask for less", TB_STR_ARG(err->message));
    return false;
}
