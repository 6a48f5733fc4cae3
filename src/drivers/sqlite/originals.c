#include "drivers/sqlite/originals.h"

#include "base/buf.h"
#include "drivers/sqlite/functions.h"
#include "drivers/sqlite/heap.h"

#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0 /* before 3.45 any function may give one */
#endif

enum { MAX_STEPS = 100000000 }; /* about half a second */

#define BEFORE_CONVERSION "-+ #!,0123456789*.l" /* in a printf format: flags, width, precision and length */

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

void tb_sqlite_originals_free(tb_sqlite_originals *originals)
{
    tb_statement_cache_clear(&originals->calls);
    sqlite3_close_v2(originals->db);
}

static int open_database(tb_sqlite_originals *originals)
{
    originals->calls.release = finalize;
    int code = sqlite3_open_v2(":memory:", &originals->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK) {
        sqlite3_close(originals->db);
        originals->db = NULL;
    }
    return code;
}

static int prepare_call(tb_sqlite_originals *originals, tb_str sql, sqlite3_stmt **statement)
{
    *statement = tb_statement_cache_get(&originals->calls, sql);
    if (*statement)
        return SQLITE_OK;
    int code = SQLITE_OK;
    if (!originals->db)
        code = open_database(originals);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(originals->db, sql.data, -1, statement, NULL);
    if (code == SQLITE_OK)
        tb_statement_cache_put(&originals->calls, sql, *statement);
    return code;
}

void tb_sqlite_call_original(tb_sqlite_originals *originals, sqlite3_context *context, const char *name, int count,
                             sqlite3_value **arguments)
{
    tb_arena scratch = {0};
    tb_buf sql = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_buf_add_text(&sql, "SELECT ");
    tb_buf_add_text(&sql, name);
    tb_buf_add_char(&sql, '(');
    for (int i = 0; i < count; i++)
        tb_buf_add_text(&sql, i ? ",?" : "?");
    tb_buf_add_char(&sql, ')');
    sqlite3_stmt *statement;
    int code = prepare_call(originals, tb_buf_str(&sql), &statement);
    tb_arena_release(&scratch);
    for (int i = 0; i < count && code == SQLITE_OK; i++)
        code = sqlite3_bind_value(statement, i + 1, arguments[i]);
    if (code == SQLITE_OK)
        code = sqlite3_step(statement);
    if (code == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(statement, 0)); /* with the subtype that marks JSON */
    } else {
        sqlite3_result_error(context, code == SQLITE_ERROR ? sqlite3_errmsg(originals->db) : sqlite3_errstr(code), -1);
        sqlite3_result_error_code(context, code);
    }
    if (statement) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
    }
}

typedef struct {
    const char *format;
    sqlite3_value **next_argument, **end;
} format_reader;

/* A width or a precision, which SQLite takes as 31 bits without a sign. */
static int64_t take_size(format_reader *reader)
{
    if (*reader->format == '*') {
        reader->format++;
        int64_t given = reader->next_argument < reader->end ? sqlite3_value_int(*reader->next_argument++) : 0;
        return given < 0 ? -given : given;
    }
    uint32_t size = 0;
    for (; tb_is_digit(*reader->format); reader->format++)
        size = size * 10 + (uint32_t)(*reader->format - '0');
    return size & INT32_MAX;
}

/* How often "%.Nc" repeats characters. SQLite 3.40 goes on with that long after it has run out of memory. */
static int64_t count_repeats(int count, sqlite3_value **arguments)
{
    format_reader reader = {(const char *)sqlite3_value_text(arguments[0]), arguments + 1, arguments + count};
    int64_t repeats = 0;
    while (reader.format && (reader.format = strchr(reader.format, '%'))) {
        int64_t precision = 0;
        for (reader.format++; *reader.format && strchr(BEFORE_CONVERSION, *reader.format);) {
            if (*reader.format == '*') {
                take_size(&reader);
            } else if (*reader.format++ == '.') {
                precision = take_size(&reader);
            }
        }
        char conversion = *reader.format;
        if (conversion == 'c')
            repeats += precision;
        if (conversion != '%' && conversion != 'n' && reader.next_argument < reader.end)
            reader.next_argument++;
        reader.format += conversion != '\0';
    }
    return repeats;
}

static void printf_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    tb_sqlite_heap *heap = tb_sqlite_current_heap();
    if (count && count_repeats(count, arguments) > tb_sqlite_heap_limit(heap)) {
        heap->exhausted = true;
        sqlite3_result_error_nomem(context);
        return;
    }
    tb_sqlite_call_original(sqlite3_user_data(context), context, "printf", count, arguments);
}

/* At least the number of members in all the objects of a document. In the binary form each takes two bytes or more. */
static int64_t count_members(sqlite3_value *document)
{
    int length = sqlite3_value_bytes(document);
    const unsigned char *text = sqlite3_value_type(document) == SQLITE_TEXT ? sqlite3_value_text(document) : NULL;
    if (!text)
        return length / 2;
    int64_t members = 0;
    for (int i = 0; i < length; i++)
        members += text[i] == ':';
    return members;
}

static void call_unless_slow(sqlite3_context *context, const char *name, int64_t steps, sqlite3_value **arguments)
{
    tb_sqlite_originals *originals = sqlite3_user_data(context);
    if (steps <= MAX_STEPS || !originals->has_timeout) {
        tb_sqlite_call_original(originals, context, name, 2, arguments);
        return;
    }
    char message[128];
    sqlite3_snprintf(sizeof message, message, "the arguments of %s() are too large for it to end within queryTimeout",
                     name);
    sqlite3_result_error(context, message, -1);
}

/* Each member of the patch is looked for among all the others, and may move the rest of the document. */
static int64_t steps_of_patch(sqlite3_value **arguments)
{
    enum { BYTES_IN_A_STEP = 64 };
    int64_t changes = count_members(arguments[1]);
    int64_t bytes = (int64_t)sqlite3_value_bytes(arguments[0]) + sqlite3_value_bytes(arguments[1]);
    return changes * (changes + count_members(arguments[0]) + bytes / BYTES_IN_A_STEP);
}

static void json_patch_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    call_unless_slow(context, "json_patch", steps_of_patch(arguments), arguments);
}

static void jsonb_patch_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    call_unless_slow(context, "jsonb_patch", steps_of_patch(arguments), arguments);
}

static void unhex_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    int64_t steps = (int64_t)sqlite3_value_bytes(arguments[0]) * sqlite3_value_bytes(arguments[1]);
    call_unless_slow(context, "unhex", steps, arguments);
}

bool tb_sqlite_screen_functions(sqlite3 *db, tb_sqlite_originals *originals)
{
    static const struct {
        const char *name;
        int count, flags, since_version;
        tb_sqlite_function *run;
    } screened[] = {
        {"printf", -1, 0, 0, printf_function},
        {"format", -1, 0, 0, printf_function},
        {"json_patch", 2, SQLITE_RESULT_SUBTYPE, 0, json_patch_function},
        {"jsonb_patch", 2, SQLITE_RESULT_SUBTYPE, 3045000, jsonb_patch_function},
        {"unhex", 2, 0, 3041000, unhex_function},
    };
    for (size_t i = 0; i < TB_COUNT(screened); i++)
        if (sqlite3_libversion_number() >= screened[i].since_version &&
            !tb_sqlite_define(db, screened[i].name, screened[i].count, screened[i].flags, originals, screened[i].run))
            return false;
    return true;
}
