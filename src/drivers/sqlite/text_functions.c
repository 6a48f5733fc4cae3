#include "drivers/sqlite/text_functions.h"

#include "drivers/sqlite/functions.h"
#include "drivers/sqlite/heap.h"

#define NOT_FOUND SIZE_MAX

enum { TRIMS_START = 1, TRIMS_END = 2 };

/* Absent for NULL, and if memory ran out, which SQLite reports by itself. */
static tb_str text_of(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return (tb_str){text, text ? (size_t)sqlite3_value_bytes(value) : 0};
}

/* Reading a blob as text would change its type for the next row, if it is a constant. */
static tb_str bytes_of(sqlite3_value *value)
{
    if (sqlite3_value_type(value) != SQLITE_BLOB)
        return text_of(value);
    size_t length = (size_t)sqlite3_value_bytes(value);
    return length ? (tb_str){sqlite3_value_blob(value), length} : TB_STR("");
}

/* `part` is not empty. After a stop nothing is found. */
static size_t find(tb_str text, size_t start, tb_str part)
{
    const tb_stop *stop = tb_sqlite_current_heap()->stop;
    while (start + part.len <= text.len && !tb_stopped(stop)) {
        const char *first = memchr(text.data + start, part.data[0], text.len - part.len - start + 1);
        if (!first)
            break;
        start = (size_t)(first - text.data);
        if (memcmp(first, part.data, part.len) == 0)
            return start;
        start++;
    }
    return NOT_FOUND;
}

static void instr_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    bool counts_characters =
        sqlite3_value_type(arguments[0]) != SQLITE_BLOB || sqlite3_value_type(arguments[1]) != SQLITE_BLOB;
    tb_str text = bytes_of(arguments[0]), part = bytes_of(arguments[1]);
    if (!text.data || !part.data)
        return;
    size_t offset = part.len ? find(text, 0, part) : 0;
    while (counts_characters && offset && offset != NOT_FOUND && tb_is_continuation(text.data[offset]))
        offset = find(text, offset + 1, part);
    int64_t position = offset == NOT_FOUND ? 0 : (int64_t)offset + 1;
    for (size_t i = 1; position && counts_characters && i < offset; i++)
        position -= tb_is_continuation(text.data[i]);
    sqlite3_result_int64(context, position);
    tb_sqlite_fail_if_stopped(context);
}

static void replace_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    tb_str text = text_of(arguments[0]), part = text_of(arguments[1]), substitute = text_of(arguments[2]);
    if (!text.data || !part.data)
        return;
    if (!part.data[0]) { /* versions differ in the result's type */
        tb_sqlite_call_original(sqlite3_user_data(context), context, "replace", count, arguments);
        return;
    }
    if (!substitute.data)
        return;
    size_t length = text.len;
    for (size_t at = 0; (at = find(text, at, part)) != NOT_FOUND; at += part.len)
        length = length - part.len + substitute.len;
    char *result = sqlite3_malloc64(length + 1), *end = result;
    if (!result) {
        sqlite3_result_error_nomem(context);
        return;
    }
    size_t copied = 0;
    for (size_t at; (at = find(text, copied, part)) != NOT_FOUND; copied = at + part.len) {
        end = mempcpy(end, text.data + copied, at - copied);
        end = mempcpy(end, substitute.data, substitute.len);
    }
    if (tb_sqlite_fail_if_stopped(context)) {
        sqlite3_free(result);
        return;
    }
    memcpy(end, text.data + copied, text.len - copied + 1);
    sqlite3_result_text64(context, result, length, sqlite3_free, SQLITE_UTF8);
}

/* The length of the first of `characters` that `text` starts or ends with, or 0. */
static size_t trimmable(tb_str text, const char *characters, int side)
{
    for (size_t length; *characters; characters += length) {
        for (length = 1; (unsigned char)*characters >= 0xc0 && tb_is_continuation(characters[length]);)
            length++;
        if (length > text.len)
            continue;
        const char *edge = side == TRIMS_START ? text.data : text.data + text.len - length;
        if (*edge == *characters && memcmp(edge, characters, length) == 0)
            return length;
    }
    return 0;
}

static tb_str trim_side(tb_str text, const char *characters, int side)
{
    const tb_stop *stop = tb_sqlite_current_heap()->stop;
    while (!tb_stopped(stop)) {
        size_t length = trimmable(text, characters, side);
        if (!length)
            break;
        text = side == TRIMS_START ? tb_str_from(text, length) : tb_str_slice(text, 0, text.len - length);
    }
    return text;
}

static void trim_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    int sides = *(const int *)sqlite3_user_data(context);
    tb_str text = text_of(arguments[0]), characters = text_of(arguments[1]);
    if (!text.data || !characters.data)
        return;
    if (sides & TRIMS_START)
        text = trim_side(text, characters.data, TRIMS_START);
    if (sides & TRIMS_END)
        text = trim_side(text, characters.data, TRIMS_END);
    if (!tb_sqlite_fail_if_stopped(context))
        sqlite3_result_text64(context, text.data, text.len, SQLITE_TRANSIENT, SQLITE_UTF8);
}

bool tb_sqlite_replace_text_functions(sqlite3 *db, tb_sqlite_originals *originals)
{
    static const int start = TRIMS_START, end = TRIMS_END, both = TRIMS_START | TRIMS_END;
    return tb_sqlite_define(db, "instr", 2, 0, NULL, instr_function) &&
           tb_sqlite_define(db, "replace", 3, 0, originals, replace_function) &&
           tb_sqlite_define(db, "ltrim", 2, 0, &start, trim_function) &&
           tb_sqlite_define(db, "rtrim", 2, 0, &end, trim_function) &&
           tb_sqlite_define(db, "trim", 2, 0, &both, trim_function);
}
