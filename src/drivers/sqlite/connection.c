#include "drivers/sqlite/connection.h"

#include "base/encoding.h"
#include "drivers/sqlite/authorizer.h"
#include "drivers/sqlite/cells.h"
#include "drivers/sqlite/text_functions.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    BUSY_TIMEOUT_MS = 5000,
    MAX_MESSAGE_LENGTH = 16 << 10, /* a message may quote a value of any size */
    MAX_LENGTH_ONCE_STOPPED = 1024,
};

void tb_sqlite_enter(tb_sqlite *connection, const tb_call *call)
{
    const tb_result_options *options = &call->result.options;
    bool bounds_cells = options->max_bytes && !options->max_cell_bytes; /* a cell has to be read before it is cut */
    size_t cap = bounds_cells ? TB_MIN((size_t)options->max_bytes, options->ceiling) : options->ceiling;
    connection->originals.has_timeout = tb_call_timeout(call).nanoseconds != 0;
    connection->is_for_model = false;
    sqlite3_limit(connection->db, SQLITE_LIMIT_LENGTH, INT_MAX); /* as high as the library allows */
    tb_sqlite_heap_enter(&connection->heap, cap, call->stop);
}

void tb_sqlite_leave(tb_sqlite *connection)
{
    if (tb_stopped(connection->heap.stop))
        sqlite3_busy_timeout(connection->db, connection->busy_timeout);
    tb_sqlite_heap_leave(&connection->heap);
}

/* The limits are single words, which SQLite reads at each use. They end a long expression over large values, in which
 * it does not look for the interrupt. */
void tb_sqlite_interrupt(tb_sqlite *connection)
{
    sqlite3_interrupt(connection->db);
    sqlite3_limit(connection->db, SQLITE_LIMIT_LENGTH, MAX_LENGTH_ONCE_STOPPED);
    sqlite3_limit(connection->db, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 0);
}

/* SQLite's busy handler ignores sqlite3_interrupt. Ending it from its sleep, instead of replacing it, keeps
 * PRAGMA busy_timeout working. */
static int sleep_unless_stopped(sqlite3_vfs *vfs, int microseconds)
{
    (void)vfs;
    const tb_sqlite_heap *heap = tb_sqlite_current_heap();
    if (!tb_sleep(microseconds * INT64_C(1000), heap->stop) && heap->db)
        sqlite3_busy_timeout(heap->db, 0);
    return microseconds;
}

static sqlite3_vfs stoppable_vfs;

static void set_up_library(void)
{
    tb_sqlite_heap_install();
    stoppable_vfs = *sqlite3_vfs_find(NULL);
    stoppable_vfs.zName = "stoppable";
    stoppable_vfs.xSleep = sleep_unless_stopped;
    sqlite3_vfs_register(&stoppable_vfs, false);
}

bool tb_sqlite_fail(const tb_sqlite *connection, tb_error *err)
{
    int code = sqlite3_extended_errcode(connection->db);
    const char *category = sqlite3_errstr(code);
    tb_str message = tb_utf8_clip(tb_str_of(sqlite3_errmsg(connection->db)), MAX_MESSAGE_LENGTH);
    int primary_code = code & 0xff;
    if (connection->sql && primary_code == SQLITE_ERROR)
        connection->sql->failure = TB_FAILED_ON_TEXT;
    if (connection->heap.exhausted)
        return tb_fail(err, TB_ERR_TOOL,
                       TB_QUERY_FAILED "out of memory: the statement needs more than is free of the %lld MiB that "
                                       "%s; use smaller values or fewer rows",
                       (long long)(tb_sqlite_heap_limit(&connection->heap) >> 20),
                       connection->heap.source_reserve->size ? "hard_heap_limit allows" : "it may take");
    if (primary_code == SQLITE_AUTH)
        return tb_fail(err, TB_ERR_REFUSED, "the statement does something that is not allowed: %.*s",
                       TB_STR_ARG(message));
    if (tb_str_is(message, category))
        return tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "%s (%d)", category, code);
    return tb_fail(err, TB_ERR_TOOL, TB_QUERY_FAILED "%s: %.*s (%d)", category, TB_STR_ARG(message), code);
}

bool tb_sqlite_exec(tb_sqlite *connection, const char *sql, tb_error *err)
{
    if (sqlite3_exec(connection->db, sql, NULL, NULL, NULL) != SQLITE_OK)
        return tb_sqlite_fail(connection, err);
    return true;
}

bool tb_sqlite_ask(tb_sqlite *connection, tb_arena *arena, const char *sql, const tb_value *values, size_t count,
                   tb_names *cells, tb_error *err)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL) != SQLITE_OK)
        return tb_sqlite_fail(connection, err);
    bool ok = tb_sqlite_bind(statement, arena, values, count, err);
    int code = SQLITE_DONE;
    while (ok && (code = sqlite3_step(statement)) == SQLITE_ROW)
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const char *text = (const char *)sqlite3_column_text(statement, i);
            TB_PUSH(arena, cells, text ? tb_text_copy(arena, text) : "");
        }
    if (code != SQLITE_DONE)
        ok = tb_sqlite_fail(connection, err);
    sqlite3_finalize(statement);
    return ok;
}

/* An interrupt that comes late may hit the rollback itself. */
void tb_sqlite_roll_back(tb_sqlite *connection)
{
    while (!sqlite3_get_autocommit(connection->db) &&
           sqlite3_exec(connection->db, "ROLLBACK", NULL, NULL, NULL) == SQLITE_INTERRUPT)
        continue;
}

bool tb_sqlite_has_other_databases(const tb_sqlite *connection)
{
    return sqlite3_db_filename(connection->db, "temp") || sqlite3_db_name(connection->db, 2);
}

/* Mapped files and helper threads would take memory that no account sees, and only tune. */
static int watch_setting(tb_sqlite *connection, tb_str name, const char *value)
{
    int64_t number = strtoll(value, NULL, value[0] == '0' && tb_lower(value[1]) == 'x' ? 16 : 10);
    if (tb_str_is_nocase(name, "threads") || (tb_str_is_nocase(name, "mmap_size") && connection->is_for_model))
        return SQLITE_IGNORE;
    if (tb_str_is_nocase(name, "busy_timeout"))
        connection->busy_timeout = number > 0 && number <= INT_MAX ? (int)number : 0;
    if (tb_str_is_nocase(name, "journal_mode") && tb_lower(value[0]) == 'o') /* any start of "off" means that */
        connection->may_lack_journal = true;
    if (tb_str_is_nocase(name, "hard_heap_limit") && number > 0) {
        tb_sqlite_reserve_lower(connection->heap.source_reserve, number);
        tb_sqlite_heap_enter(&connection->heap, 0, connection->heap.stop); /* so that it binds this call too */
    }
    return SQLITE_OK;
}

static int authorize(void *resource, int action, const char *first, const char *second, const char *schema,
                     const char *view)
{
    (void)schema;
    (void)view;
    tb_sqlite *connection = resource;
    bool stops_writes = connection->transaction == TB_READ_ONLY;
    if (connection->is_judged &&
        !tb_sqlite_is_permitted(connection->sql->allowed_functions, stops_writes, action, first, second))
        return SQLITE_DENY;
    if (action == SQLITE_PRAGMA && second)
        return watch_setting(connection, tb_str_of(first), second);
    return SQLITE_OK;
}

/* Not zero turns the commit into a rollback. Some functions give NULL where a stop cuts them short. */
static int before_commit(void *resource)
{
    tb_sqlite *connection = resource;
    if (tb_stopped(connection->heap.stop) || connection->heap.exhausted)
        return 1;
    connection->began_commit = true;
    return 0;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static int note_cache_size(void *heap, int count, char **cells, char **names)
{
    (void)count;
    (void)names;
    ((tb_sqlite_heap *)heap)->cache_size = strtoll(cells[0], NULL, 10);
    return SQLITE_OK;
}

static bool apply_pragma(tb_sqlite *connection, const char *pragma, tb_error *err)
{
    static const char cache_bytes[] = "SELECT iif(cache_size < 0, -1024 * cache_size, cache_size * page_size) "
                                      "FROM pragma_cache_size, pragma_page_size";
    if (!tb_sqlite_exec(connection, pragma, err))
        return false;
    if (sqlite3_strlike("%cache_size%", pragma, 0) == 0 &&
        sqlite3_exec(connection->db, cache_bytes, note_cache_size, &connection->heap, NULL) != SQLITE_OK)
        return tb_sqlite_fail(connection, err);
    return true;
}

static bool set_up(tb_sqlite *connection, const tb_sqlite_config *config, bool read_only, tb_error *err)
{
    sqlite3 *db = connection->db;
    connection->heap.db = db;
    connection->busy_timeout = BUSY_TIMEOUT_MS;
    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
    sqlite3_set_authorizer(db, authorize, connection);
    sqlite3_commit_hook(db, before_commit, connection);
    /* The first would let SQL load code, the second pass raw pointers. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    if (!tb_sqlite_replace_text_functions(db, &connection->originals) ||
        !tb_sqlite_screen_functions(db, &connection->originals))
        return tb_sqlite_fail(connection, err);
    TB_EACH (pragma, config->pragmas)
        if (!apply_pragma(connection, *pragma, err))
            return false;
    if (!read_only)
        return true;
    return tb_sqlite_exec(connection, "PRAGMA query_only = ON", err);
}

tb_sqlite *tb_sqlite_open(tb_sqlite_config *config, bool read_only, const tb_stop *stop, tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_library);

    tb_sqlite *connection = tb_must(calloc(1, sizeof *connection));
    connection->statements.release = finalize;
    connection->heap.source_reserve = &config->hard_heap_limit;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    tb_sqlite_heap_enter(&connection->heap, 0, stop);
    bool ok = sqlite3_open_v2(config->location, &connection->db, flags, stoppable_vfs.zName) == SQLITE_OK;
    if (ok)
        ok = set_up(connection, config, read_only, err);
    else
        tb_error_set(err, TB_ERR_TOOL, "%s (%d)", sqlite3_errmsg(connection->db),
                     sqlite3_extended_errcode(connection->db));
    tb_sqlite_heap_leave(&connection->heap);
    if (ok)
        return connection;
    tb_sqlite_close(connection);
    return NULL;
}

void tb_sqlite_close(tb_sqlite *connection)
{
    connection->heap.db = NULL;
    tb_sqlite_heap_enter(&connection->heap, 0, NULL);
    sqlite3_finalize(connection->catalog.read_version);
    tb_arena_release(&connection->catalog.arena);
    tb_statement_cache_clear(&connection->statements);
    sqlite3_close_v2(connection->db);
    tb_sqlite_originals_free(&connection->originals);
    tb_sqlite_heap_leave(&connection->heap);
    free(connection);
}
