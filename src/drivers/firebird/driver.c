/* The firebird source and its tool types. Each call is one transaction. */
#include "config/secret.h"
#include "drivers/firebird/schema.h"
#include "drivers/firebird/statement.h"
#include "engine/url_form.h"
#include "tool/schema.h"
#include "tool/sql.h"

enum { CONNECT_SECONDS = 10, DEFAULT_CONNECTIONS = 5, CANCEL_RAISE = 3, CANCEL_ABORT = 4 };

typedef struct {
    const char *host, *user, *database;
    int64_t port;
    tb_secret password;

    const char *address; /* host/port:database */
} source_config;

/* The worker owns it. `cancel` and `sever` come from other threads, and touch only the two atomic members. The worker
 * may detach meanwhile, which is safe because the library checks that a handle still stands for something. */
typedef struct {
    tb_arena arena;
    const source_config *config;
    tb_fb_handle database;       /* 0 while it is not attached */
    _Atomic tb_fb_handle shared; /* a copy of that */
    atomic_bool is_broken;       /* lost, cancelled, or holding a call's state: the pool replaces it */
} connection;

static const tb_field fields[] = {
    TB_FIELD(source_config, host, "host", .required = true, .doc = "The server's name or address."),
    TB_FIELD(source_config, port, "port", .required = true, .doc = "The server's TCP port."),
    TB_FIELD(source_config, user, "user", .required = true, .doc = "The user to log in as."),
    TB_FIELD(source_config, password, "password", .doc = "The user's password."),
    TB_FIELD(source_config, database, "database", .required = true,
             .doc = "The database's path on the server, or its alias."),
    {0},
};

static bool prepare(tb_source *source, tb_error *err)
{
    source_config *config = source->config;
    if (config->port < 1 || config->port > UINT16_MAX)
        return tb_fail(err, TB_ERR_CONFIG, "\"port\" must be from 1 to %d", UINT16_MAX);
    if (strpbrk(config->host, "/\\ "))
        return tb_fail(err, TB_ERR_CONFIG, "\"host\" must be a name or an address");
    bool needs_brackets = strchr(config->host, ':') && config->host[0] != '[';
    bool needs_root = strchr(config->database, '/') && config->database[0] != '/' &&
                      !strchr(config->database, ':'); /* as upstream has it */
    config->address = tb_format(&source->arena, needs_brackets ? "[%s]/%d:%s%s" : "%s/%d:%s%s", config->host,
                                (int)config->port, needs_root ? "/" : "", config->database)
                          .data;
    return true;
}

/* The value has at most 255 bytes. */
static void add_option(tb_buf *options, char option, tb_str value)
{
    tb_buf_add_char(options, option);
    tb_buf_add_char(options, (char)value.len);
    tb_buf_add(options, value);
}

static bool attach(connection *self, tb_error *err)
{
    enum { VERSION = 1, USER = 28, PASSWORD = 29, CHARACTER_SET = 48, TIMEOUT = 57, NAMES_IN_UTF8 = 77 };
    const char *password;
    if (!tb_secret_read(&self->config->password, err->arena, &password, err))
        return false;
    if (strlen(self->config->user) > UINT8_MAX || tb_str_of(password).len > UINT8_MAX)
        return tb_fail(err, TB_ERR_TOOL, "a user and a password may have at most %d bytes", UINT8_MAX);
    tb_buf options = tb_buf_new(err->arena, TB_NO_LIMIT);
    tb_buf_add_char(&options, VERSION);
    add_option(&options, NAMES_IN_UTF8, TB_STR(""));
    add_option(&options, CHARACTER_SET, TB_STR("UTF8"));
    add_option(&options, TIMEOUT, (tb_str){(const char[]){CONNECT_SECONDS, 0, 0, 0}, 4});
    add_option(&options, USER, tb_str_of(self->config->user));
    add_option(&options, PASSWORD, tb_str_of(password));
    tb_fb_work work = {.err = err};
    bool ok = tb_fb_check(&work, tb_fb.attach_database(work.status, 0, self->config->address, &self->database,
                                                       (int16_t)options.len, options.data));
    self->shared = self->database;
    return ok;
}

static void signal_server(connection *self, uint16_t how)
{
    tb_fb_handle database = self->shared;
    self->is_broken = true; /* a cancel that came late would meet the next statement */
    if (database)
        tb_fb.cancel_operation((tb_fb_status){0}, &database, how);
}

static void cancel(void *self)
{
    signal_server(self, CANCEL_RAISE);
}

static void sever(void *self)
{
    signal_server(self, CANCEL_ABORT);
}

static void detach(connection *self)
{
    if (self->database && tb_fb.detach_database((tb_fb_status){0}, &self->database)) {
        tb_fb.cancel_operation((tb_fb_status){0}, &self->database, CANCEL_ABORT);
        tb_fb.detach_database((tb_fb_status){0}, &self->database);
    }
    self->shared = self->database = 0;
}

static void close_connection(void *own_connection)
{
    connection *self = own_connection;
    detach(self);
    tb_arena_release(&self->arena);
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    if (!tb_fb_load(err))
        return NULL;
    connection *self = tb_alloc_owner(sizeof *self);
    self->config = source->config;
    if (attach(self, err))
        return self;
    close_connection(self);
    return NULL;
}

static bool is_usable(void *own_connection)
{
    const connection *self = own_connection;
    return self->database && !self->is_broken;
}

static bool start_transaction(tb_fb_work *work)
{
    enum { VERSION = 3, WRITE = 9, WAIT = 6, READ_COMMITTED = 15, LATEST_VERSION = 17 };
    static const char options[] = {VERSION, WRITE, WAIT, READ_COMMITTED, LATEST_VERSION};
    return tb_fb_check(work, tb_fb.start_transaction(work->status, &work->transaction, 1, work->database,
                                                     (int)sizeof options, options));
}

/* The library shows that an idle connection has ended only when it is used. Nothing has been sent yet. */
static bool begin(connection *self, tb_fb_work *work, const tb_stop *stop)
{
    if (start_transaction(work))
        return true;
    if (!work->is_lost || tb_stopped(stop))
        return false;
    detach(self);
    work->is_lost = false;
    return attach(self, work->err) && start_transaction(work);
}

static bool commit(tb_fb_work *work, tb_call *call, bool may_write)
{
    if (tb_stopped(call->stop))
        return tb_fail_stopped(work->err);
    bool ok = tb_fb_check(work, tb_fb.commit_transaction(work->status, &work->transaction));
    if (may_write && (ok || work->is_lost || tb_stopped(call->stop)))
        call->result.commit = ok ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
    return ok;
}

/* A role, a time zone or a context variable would outlast the transaction. */
static bool may_leave_state(tb_arena *arena, const tb_token *verb, tb_str sql)
{
    return tb_token_is_word(verb, "set") || tb_str_contains(tb_str_lower(arena, sql), "rdb$set_context");
}

static bool run_query(void *own_connection, tb_call *call, const tb_query *query, tb_error *err)
{
    connection *self = own_connection;
    tb_token verb = tb_lexer_next(&(tb_lexer){.dialect = &tb_firebird_dialect, .sql = query->sql});
    bool may_write = !query->check_only && !tb_token_is_any(&verb, TB_WORDS("select", "with"));
    tb_fb_work work = {.database = &self->database, .err = err};
    bool ok = begin(self, &work, call->stop);
    if (ok)
        ok = tb_fb_run_statement(&work, call, query, &may_write);
    if (ok)
        ok = commit(&work, call, may_write);
    if (work.transaction) { /* a commit that succeeds clears it */
        intptr_t failure = tb_fb.rollback_transaction((tb_fb_status){0}, &work.transaction);
        work.is_lost |= failure != 0;
    }
    if (work.is_lost || may_leave_state(call->arena, &verb, query->sql))
        self->is_broken = true;
    if (!ok)
        return tb_fail(err, err->kind, TB_QUERY_FAILED "%.*s", TB_STR_ARG(err->message));
    return true;
}

static bool ping(void *self, tb_call *call, tb_error *err)
{
    return run_query(self, call, &(tb_query){.sql = TB_STR("SELECT 1 FROM rdb$database"), .check_only = true}, err);
}

/* All of the URL's path is the database's path on the server. */
static bool join_path(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err)
{
    (void)scheme;
    (void)err;
    if (url->path.count < 2)
        return true;
    tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (segment, url->path)
        tb_buf_printf(&path, "%s%s", path.len ? "/" : "", *segment);
    url->path.items[0] = tb_buf_str(&path).data;
    url->path.count = 1;
    return true;
}

static const tb_url_form url_form = {.schemes = TB_WORDS("firebird"),
                                     .example = "firebird://USER@HOST/DATABASE",
                                     .default_port = "3050",
                                     .path = TB_WORDS("database"),
                                     .adjust = join_path};

static const tb_engine engine = {
    .type = "firebird",
    .url = &url_form,
    .schema = &tb_firebird_schema_reader,
    .fields = fields,
    .config_size = sizeof(source_config),
    .enforces = TB_ENFORCES_TABLE_FORMAT,
    .default_max_connections = DEFAULT_CONNECTIONS,
    .prepare = prepare,
    .connect = open_connection,
    .usable = is_usable,
    .ping = ping,
    .query = run_query,
    .cancel = cancel,
    .sever = sever,
    .close = close_connection,
};

static const char *const source_types[] = {"firebird", NULL};
static const tb_tool_type sql_tool = TB_SQL_TOOL("firebird-sql", source_types);
static const tb_tool_type execute_sql_tool = TB_EXECUTE_SQL_TOOL("firebird-execute-sql", source_types);

const tb_driver tb_firebird_driver = {
    .engines = (const tb_engine *const[]){&engine, NULL},
    .tool_types =
        (const tb_tool_type *const[]){&sql_tool, &execute_sql_tool, TB_SCHEMA_TOOLS("firebird", source_types), NULL},
};
