#include "drivers/cassandra/replies.h"

#include "drivers/cassandra/cells.h"
#include "engine/reply_size.h"

enum {
    HAS_ONE_TABLE = 0x01,
    HAS_MORE_PAGES = 0x02,
    FIRST_VERSION_WITH_KEY_INDEXES = 4,
    COPIES = 2,             /* of a row, in a buffer that doubles */
    COLLECTION_GROWTH = 32, /* an element of two bytes takes a value in memory, in an array that doubles */
};

static bool skip_table_name(tb_cql_frame *frame, tb_error *err)
{
    for (int part = 0; part < 2; part++) /* the keyspace and the table */
        if (!tb_cql_skip_sized(frame, TB_CQL_SHORT, err))
            return false;
    return true;
}

static bool read_columns(tb_cql_frame *frame, tb_arena *arena, int64_t flags, int64_t count, tb_cql_types *columns,
                         tb_error *err)
{
    if (flags & ~(int64_t)(HAS_ONE_TABLE | HAS_MORE_PAGES) && count)
        return tb_cql_fail_malformed(err);
    if (flags & HAS_ONE_TABLE && !skip_table_name(frame, err))
        return false;
    for (; count > 0; count--) {
        tb_str name;
        tb_cql_type column;
        if (!(flags & HAS_ONE_TABLE) && !skip_table_name(frame, err))
            return false;
        if (!tb_cql_read_sized(frame, TB_CQL_SHORT, arena, &name, err) || !tb_cql_read_type(frame, arena, &column, err))
            return false;
        column.name = name;
        TB_PUSH(arena, columns, column);
    }
    return true;
}

bool tb_cql_read_prepared(tb_cql_frame *frame, int version, tb_cql_prepared *prepared, tb_error *err)
{
    int64_t flags, count, key_count = 0;
    if (!tb_cql_read_sized(frame, TB_CQL_SHORT, &prepared->arena, &prepared->id, err) ||
        !tb_cql_read_number(frame, TB_CQL_INT, &flags, err) || !tb_cql_read_number(frame, TB_CQL_INT, &count, err))
        return false;
    if (version >= FIRST_VERSION_WITH_KEY_INDEXES && !tb_cql_read_number(frame, TB_CQL_INT, &key_count, err))
        return false;
    return tb_cql_read_bytes(frame, (size_t)key_count * TB_CQL_SHORT, NULL, err) &&
           read_columns(frame, &prepared->arena, flags, count, &prepared->placeholders, err) &&
           tb_cql_skip_rest(frame, err);
}

/* Upstream gives each part of a tuple a column of its own: point[0], point[1]. */
static size_t cells_of(const tb_cql_type *column)
{
    return column->kind == TB_CQL_TUPLE ? column->parts.count : 1;
}

static bool start_result(tb_cql_rows *rows, tb_arena *scratch, tb_cql_types columns, tb_error *err)
{
    TB_VEC(tb_str) names = {0};
    TB_EACH (column, columns)
        for (size_t i = 0; i < cells_of(column); i++)
            TB_PUSH(scratch, &names,
                    column->kind == TB_CQL_TUPLE ? tb_format(scratch, "%.*s[%zu]", TB_STR_ARG(column->name), i)
                                                 : column->name);
    if (rows->has_columns) {
        if (names.count != rows->cell_count)
            return tb_fail(err, TB_ERR_TOOL, "the table's columns changed between two pages");
        return true;
    }
    tb_result_columns(rows->result, names.items, names.count);
    rows->has_columns = true;
    rows->cell_count = names.count;
    return true;
}

/* One row while it is read. */
typedef struct {
    tb_arena arena;
    tb_value *cells;
    size_t filled, bytes, memory;
} row;

static bool add_cells(row *self, const tb_cql_type *column, tb_str bytes, tb_error *err)
{
    tb_value value;
    if (!tb_cql_decode(&self->arena, column, bytes, &value, err))
        return false;
    if (column->kind != TB_CQL_TUPLE)
        self->cells[self->filled] = value;
    else if (value.type == TB_ARRAY && value.array.count)
        memcpy(self->cells + self->filled, value.array.items, value.array.count * sizeof value);
    self->filled += cells_of(column);
    return true;
}

static tb_flow read_cell(tb_cql_frame *frame, const tb_cql_rows *rows, const tb_cql_type *column, row *self,
                         tb_error *err)
{
    int64_t size;
    if (!tb_cql_read_number(frame, TB_CQL_INT, &size, err))
        return TB_FAILED;
    size_t len = (size_t)TB_MAX(size, 0);
    self->bytes += len;
    self->memory += len * (column->parts.count ? COLLECTION_GROWTH : COPIES);
    if (self->bytes > tb_result_useful_bytes(rows->result))
        return tb_result_cut_for_size(rows->result);
    if (self->bytes > rows->row_limit) {
        tb_error_set(err, TB_ERR_TOOL, "a row exceeds the limit of %zu bytes (--max-result-bytes)", rows->row_limit);
        return TB_FAILED;
    }
    tb_buf copy = tb_buf_new(&self->arena, len);
    if (!tb_result_make_room(rows->result, self->memory, err) || !tb_cql_read_bytes(frame, len, &copy, err))
        return TB_FAILED;
    tb_str bytes = size < 0 ? (tb_str){0} : len ? tb_buf_str(&copy) : TB_STR("");
    return add_cells(self, column, bytes, err) ? TB_MORE : TB_FAILED;
}

static tb_flow read_row(tb_cql_frame *frame, const tb_cql_rows *rows, tb_cql_types columns, tb_error *err)
{
    row self = {0};
    self.cells = TB_NEW_ARRAY(&self.arena, tb_value, rows->cell_count);
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < columns.count && flow == TB_MORE; i++)
        flow = read_cell(frame, rows, &columns.items[i], &self, err);
    if (flow == TB_MORE)
        flow = tb_result_row(rows->result, self.cells, err);
    tb_arena_release(&self.arena);
    return flow;
}

static bool read_page(tb_cql_frame *frame, tb_cql_rows *rows, tb_arena *scratch, tb_error *err)
{
    int64_t flags, column_count, row_count;
    tb_cql_types columns = {0};
    rows->paging_state = (tb_str){0};
    if (!tb_cql_read_number(frame, TB_CQL_INT, &flags, err) ||
        !tb_cql_read_number(frame, TB_CQL_INT, &column_count, err))
        return false;
    if (flags & HAS_MORE_PAGES && !tb_cql_read_sized(frame, TB_CQL_INT, rows->arena, &rows->paging_state, err))
        return false;
    if (!read_columns(frame, scratch, flags, column_count, &columns, err) ||
        !start_result(rows, scratch, columns, err) || !tb_cql_read_number(frame, TB_CQL_INT, &row_count, err))
        return false;
    if (row_count && !columns.count)
        return tb_cql_fail_malformed(err);
    for (; row_count > 0 && rows->flow == TB_MORE; row_count--)
        rows->flow = read_row(frame, rows, columns, err);
    return rows->flow != TB_FAILED && tb_cql_skip_rest(frame, err);
}

bool tb_cql_read_page(tb_cql_frame *frame, tb_cql_rows *rows, tb_error *err)
{
    tb_arena scratch = {0};
    bool ok = read_page(frame, rows, &scratch, err);
    tb_arena_release(&scratch);
    return ok;
}
