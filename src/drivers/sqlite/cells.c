#include "drivers/sqlite/cells.h"

#include "base/json.h"
#include "base/number.h"
#include "drivers/sqlite/heap.h"
#include "sql/lexer.h"

static int bind_text(sqlite3_stmt *statement, int slot, tb_str text)
{
    tb_sqlite_heap_note_value(tb_sqlite_current_heap(), (int64_t)text.len);
    return sqlite3_bind_text64(statement, slot, text.data ? text.data : "", text.len, SQLITE_STATIC, SQLITE_UTF8);
}

static int bind_value(sqlite3_stmt *statement, int slot, tb_arena *scratch, const tb_value *value)
{
    int64_t integer;
    double real;
    switch (value->type) {
    case TB_NULL:
        return sqlite3_bind_null(statement, slot);
    case TB_BOOL:
        return sqlite3_bind_int(statement, slot, value->boolean);
    case TB_INT:
        return sqlite3_bind_int64(statement, slot, value->integer);
    case TB_FLOAT:
        return sqlite3_bind_double(statement, slot, value->real);
    case TB_NUMBER:
        if (tb_parse_int(value->text, &integer))
            return sqlite3_bind_int64(statement, slot, integer);
        return tb_as_float(value, &real) ? sqlite3_bind_double(statement, slot, real) : SQLITE_MISMATCH;
    case TB_ARRAY:
    case TB_OBJECT:
        return bind_text(statement, slot, tb_json_text(scratch, value));
    default:
        return bind_text(statement, slot, value->text);
    }
}

/* Whether "?N" names this slot. After a "$2" that took the first slot, "?1" would get the second value. */
static bool is_numbered_in_text(sqlite3_stmt *statement, int slot)
{
    tb_lexer lexer = {.dialect = &tb_sqlite_dialect, .sql = tb_str_of(sqlite3_sql(statement))};
    if (!tb_str_contains(lexer.sql, "?"))
        return false;
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;) {
        int64_t number;
        if (token.kind == TB_TOKEN_VARIABLE && tb_str_skip(&token.text, "?") && tb_parse_int(token.text, &number) &&
            number == slot)
            return true;
    }
    return false;
}

bool tb_sqlite_bind(sqlite3_stmt *statement, tb_arena *scratch, const tb_value *values, size_t count, tb_error *err)
{
    int slots = sqlite3_bind_parameter_count(statement);
    for (int slot = 1; slot <= slots; slot++) {
        /* To SQLite "$2" is a name, whose slot follows from where it first stands. */
        const char *name = sqlite3_bind_parameter_name(statement, slot);
        int64_t position = slot;
        if (name && !((name[0] == '?' || name[0] == '$') && tb_parse_int(tb_str_of(name + 1), &position)))
            return tb_fail(err, TB_ERR_TOOL, "missing named argument \"%s\": write ?, ?N or $N", name + 1);
        if (position < 1 || (uint64_t)position > count)
            return tb_fail(err, TB_ERR_TOOL, "missing argument with index %lld", (long long)position);
        if (position != slot && is_numbered_in_text(statement, slot))
            return tb_fail(err, TB_ERR_TOOL, "SQLite takes ?%d and %s for one placeholder: write one kind", slot, name);
        int code = bind_value(statement, slot, scratch, &values[position - 1]);
        if (code != SQLITE_OK)
            return tb_fail(err, TB_ERR_TOOL, "argument %lld: %s", (long long)position, sqlite3_errstr(code));
    }
    return true;
}

tb_sqlite_column tb_sqlite_describe(sqlite3_stmt *statement, int index, bool as_stored)
{
    tb_str type = tb_str_of(sqlite3_column_decltype(statement, index));
    if (as_stored)
        return (tb_sqlite_column){.keeps_text = type.len && !tb_str_is_nocase(type, "json")};
    bool holds_dates =
        tb_str_is_nocase(type, "date") || tb_str_is_nocase(type, "datetime") || tb_str_is_nocase(type, "timestamp");
    return (tb_sqlite_column){.holds_dates = holds_dates};
}

size_t tb_sqlite_row_size(sqlite3_stmt *statement)
{
    size_t size = 0;
    for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
        sqlite3_value *cell = sqlite3_column_value(statement, i);
        int type = sqlite3_value_type(cell);
        if (type == SQLITE_TEXT || type == SQLITE_BLOB)
            size += (size_t)sqlite3_value_bytes(cell);
    }
    return size;
}

static tb_value read_text(tb_str text, tb_sqlite_column *column)
{
    tb_value date;
    if (column->keeps_text)
        return tb_string(text);
    if (column->holds_dates && tb_sqlite_read_date(text, column->date, &date))
        return date;
    size_t first = 0;
    while (first < text.len && tb_is_space(text.data[first]))
        first++;
    bool is_document = first < text.len && (text.data[first] == '{' || text.data[first] == '[');
    return tb_text_value(is_document && tb_json_is_valid(text) ? TB_JSON : TB_STRING, text);
}

tb_value tb_sqlite_cell(sqlite3_stmt *statement, int index, tb_sqlite_column *column)
{
    sqlite3_value *cell = sqlite3_column_value(statement, index);
    const void *bytes;
    switch (sqlite3_value_type(cell)) {
    case SQLITE_INTEGER:
        return tb_int(sqlite3_value_int64(cell));
    case SQLITE_FLOAT:
        return tb_float(sqlite3_value_double(cell));
    case SQLITE_TEXT:
        bytes = sqlite3_value_text(cell);
        return read_text((tb_str){bytes, bytes ? (size_t)sqlite3_value_bytes(cell) : 0}, column);
    case SQLITE_BLOB:
        bytes = sqlite3_value_blob(cell);
        return tb_text_value(TB_BYTES, (tb_str){bytes, bytes ? (size_t)sqlite3_value_bytes(cell) : 0});
    default:
        return (tb_value){.type = TB_NULL};
    }
}
