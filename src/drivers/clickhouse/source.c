#include "drivers/clickhouse/source.h"

#include "base/encoding.h"
#include "base/system.h"
#include "drivers/clickhouse/answer.h"
#include "drivers/clickhouse/cross_check.h"
#include "drivers/clickhouse/outcome.h"
#include "drivers/clickhouse/schema.h"
#include "drivers/clickhouse/statement.h"
#include "drivers/clickhouse/tree.h"
#include "engine/binder.h"
#include "engine/source.h"
#include "engine/url_form.h"
#include "engine/warehouse.h"
#include "net/http_client.h"
#include "net/origin.h"
#include "policy/pipeline.h"

#define HTTP_PORT "8123"
#define READONLY_EXCEPTION "] Code: 164" /* as `post` words it */

enum { CONNECT_SECONDS = 30, KILL_MS = 500, MAX_STATEMENT = 128 << 20, MAX_SHORT_ANSWER = 1 << 20 };

typedef struct {
    const char *host, *database, *user, *protocol;
    tb_secret password;
    int64_t port;
    bool secure;

    const char *url; /* ends in a query, to which settings are added */
} source_config;

typedef struct {
    tb_warehouse_connection base;
    const source_config *config;
    tb_http_client *client;
    const char *settings;
    bool is_read_only; /* by the user's profile */
} connection;

static const tb_field fields[] = {
    TB_FIELD(source_config, host, "host", .required = true, .doc = "The server's name or address."),
    TB_FIELD(source_config, port, "port", .required = true, .doc = "The port of its HTTP interface."),
    TB_FIELD(source_config, database, "database", .required = true, .doc = "The default database."),
    TB_FIELD(source_config, user, "user", .required = true, .doc = "The user."),
    TB_FIELD(source_config, password, "password", .doc = "The user's password."),
    TB_FIELD(source_config, protocol, "protocol", .one_of = TB_WORDS("http", "https"), .fallback = "https",
             .doc = "The scheme."),
    TB_FIELD(source_config, secure, "secure", .doc = "Uses https, whatever the protocol says."),
    {0},
};

/* A URL that names no protocol means http on that protocol's own port, and https on any other. */
static bool add_url_defaults(tb_arena *arena, tb_str scheme, tb_url *url, tb_error *err)
{
    (void)scheme;
    (void)err;
    bool has_port = url->ports.count && *url->ports.items[0];
    if (has_port && strcmp(url->ports.items[0], HTTP_PORT) == 0 && !tb_pairs_get(url->query, "protocol").data)
        TB_PUSH(arena, &url->query, (tb_pair){"protocol", TB_STR("http")});
    if (!has_port && tb_str_is(tb_pairs_get(url->query, "protocol"), "http") && !tb_pairs_get(url->query, "port").data)
        TB_PUSH(arena, &url->query, (tb_pair){"port", TB_STR(HTTP_PORT)});
    if (!url->user)
        url->user = "default";
    if (!url->path.count)
        TB_PUSH(arena, &url->path, "default");
    return true;
}

static const tb_url_form url_form = {.schemes = TB_WORDS("clickhouse"),
                                     .example = "clickhouse://USER@HOST/DATABASE",
                                     .default_port = "8443",
                                     .path = TB_WORDS("database"),
                                     .adjust = add_url_defaults};

static bool prepare(tb_source *source, tb_error *err)
{
    source_config *config = source->config;
    const char *origin =
        tb_origin_of(&source->arena, config->secure ? "https" : config->protocol, config->host, config->port, err);
    if (!origin)
        return false;
    tb_buf url = tb_buf_new(&source->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s/?database=", origin);
    tb_buf_add_url(&url, tb_str_of(config->database), TB_URL_QUERY);
    config->url = tb_buf_str(&url).data;
    return true;
}

static bool post(connection *self, tb_arena *arena, tb_fetch request, tb_fetched *answer, tb_error *err)
{
    request.user = self->config->user;
    if (!tb_secret_read(&self->config->password, arena, &request.password, err)) {
        *answer = (tb_fetched){.outcome = TB_FETCH_UNREACHABLE};
        return false;
    }
    request.max_bytes = MAX_SHORT_ANSWER;
    request.repeatable = tb_clickhouse_only_reads(request.body); /* the server closes idle connections after seconds */
    if (!tb_http_fetch(self->client, arena, &request, answer, err))
        return false;
    if (!tb_fetched_ok(answer))
        return tb_fail(err, TB_ERR_TOOL, "[HTTP %d] %.*s", answer->status,
                       TB_STR_ARG(tb_clickhouse_exception(arena, answer->body)));
    return true;
}

/* Old servers lack some of the settings that we want, and a user with readonly=1 may change none. */
static bool choose_settings(connection *self, const tb_stop *stop, tb_error *err)
{
    static const char sql[] =
        "SELECT name FROM system.settings WHERE name = 'date_time_output_format' OR "
        "(name = 'readonly' AND value = '1') UNION ALL "
        "SELECT 'no_writes' FROM system.settings WHERE name = 'readonly' AND value != '0' UNION ALL "
        "SELECT 'own_functions' WHERE toUInt32(splitByChar('.', version())[1]) > 20 FORMAT TabSeparated";
    tb_fetch request = {
        .url = self->config->url, .body = tb_str_of(sql), .timeout = CONNECT_SECONDS * TB_SECOND, .stop = stop};
    tb_fetched answer;
    if (!post(self, &self->base.arena, request, &answer, err))
        return false;
    self->is_read_only = tb_str_contains(answer.body, "no_writes");
    if (tb_str_contains(answer.body, "own_functions"))
        self->base.functions_query = "SELECT name FROM system.functions WHERE origin != 'System'";
    self->settings = tb_str_contains(answer.body, "readonly") ? ""
                     : tb_str_contains(answer.body, "date_time_output_format")
                         ? "&output_format_json_quote_denormals=1&date_time_output_format=iso"
                         : "&output_format_json_quote_denormals=1";
    return true;
}

static void close_connection(void *own_connection)
{
    connection *self = own_connection;
    tb_http_client_free(self->client);
    tb_arena_release(&self->base.arena);
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    connection *self = tb_alloc_owner(sizeof *self);
    self->config = source->config;
    self->base.grammar = tb_warehouse_grammar(TB_FAMILY_CLICKHOUSE, (tb_str){0});
    self->base.schema = tb_str_of(self->config->database);
    self->client = tb_http_client_new(NULL, err);
    if (self->client && choose_settings(self, stop, err))
        return self;
    close_connection(self);
    return NULL;
}

static bool ping(void *own_connection, tb_call *call, tb_error *err)
{
    connection *self = own_connection;
    tb_fetch request = {.url = self->config->url, .body = TB_STR("SELECT 1"), .stop = call->stop};
    return post(self, call->arena, request, &(tb_fetched){0}, err);
}

/* The server goes on with a query whose client has left. */
static void kill_query(connection *self, tb_arena *arena, const char *id)
{
    tb_fetch request = {.url = self->config->url,
                        .body = tb_format(arena, "KILL QUERY WHERE query_id = '%s' ASYNC", id),
                        .timeout = KILL_MS * TB_MILLISECOND};
    post(self, arena, request, &(tb_fetched){0}, &(tb_error){.arena = arena});
}

static bool take(void *answer, const tb_fetched *head, tb_str piece, tb_error *err)
{
    (void)head;
    if (!tb_clickhouse_answer_feed(answer, piece))
        return tb_fail(err, TB_ERR_TOOL, "the answer was left unread");
    return true;
}

static bool execute(connection *self, tb_call *call, tb_run *run, tb_str statement, tb_error *err)
{
    const char *id = tb_random_uuid(call->arena);
    tb_clickhouse_answer *answer = tb_clickhouse_answer_new(call->arena, &call->result, call->source->max_result_bytes);
    tb_fetch request = {
        .url = tb_format(call->arena, "%s&default_format=JSONCompact&query_id=%s%s%s", self->config->url, id,
                         self->settings, run->mode == TB_RUN || self->is_read_only ? "" : "&readonly=2")
                   .data,
        .body = statement,
        .stop = call->stop,
        .take = take,
        .context = answer,
    };
    tb_fetched head;
    bool answered = post(self, call->arena, request, &head, err);
    if (head.outcome != TB_FETCH_ANSWERED && head.outcome != TB_FETCH_UNREACHABLE)
        kill_query(self, call->arena, id);
    tb_flow flow = tb_clickhouse_answer_finish(answer, err);
    bool ok = flow == TB_ENOUGH || (flow == TB_MORE && answered);
    if (!ok && head.outcome == TB_FETCH_ANSWERED)
        run->failure = tb_str_contains(err->message, READONLY_EXCEPTION) ? TB_FAILED_AS_WRITE : TB_FAILED_ON_TEXT;
    if (head.outcome == TB_FETCH_UNREACHABLE || run->mode != TB_RUN || tb_clickhouse_only_reads(statement))
        return ok;
    if (ok)
        call->result.commit = TB_COMMITTED;
    else
        call->result.commit =
            head.outcome == TB_FETCH_ANSWERED ? tb_clickhouse_outcome_of_exception(err->message) : TB_COMMIT_UNKNOWN;
    return ok;
}

/* Only a query has a plan. */
static tb_str for_mode(tb_arena *arena, tb_run_mode mode, tb_str statement)
{
    if (mode == TB_RUN_DESCRIBE)
        return tb_format(arena, "DESCRIBE (%.*s\n)",
                         TB_STR_ARG(tb_without_semicolons(&tb_clickhouse_dialect, statement)));
    if (mode == TB_RUN_PARSE)
        return tb_clickhouse_tree_question(arena, statement);
    if (mode == TB_RUN_EXPLAIN)
        return tb_format(arena, "EXPLAIN %s%.*s", tb_clickhouse_only_reads(statement) ? "" : "AST ",
                         TB_STR_ARG(statement));
    return statement;
}

static bool run_statement(void *self, tb_call *call, tb_run *run, tb_error *err)
{
    const tb_query *query = run->query;
    if (query->check_only) {
        size_t wanted = query->params.count ? tb_clickhouse_placeholders(query->sql) : 0;
        if (wanted != query->params.count)
            return tb_fail(err, TB_ERR_TOOL, "the statement has %zu placeholders for %zu parameters", wanted,
                           query->params.count);
        return true;
    }
    tb_buf statement = tb_buf_new(call->arena, MAX_STATEMENT);
    tb_buf_add(&statement, query->comment);
    if (!tb_clickhouse_bind(&statement, query->sql, query->values, query->params.count, err))
        return false;
    return execute(self, call, run, for_mode(call->arena, run->mode, tb_buf_str(&statement)), err);
}

static bool read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    (void)config;
    tb_sql_grammar grammar = tb_warehouse_grammar(TB_FAMILY_CLICKHOUSE, (tb_str){0});
    return tb_warehouse_read_entry(arena, &grammar, text, name);
}

/* A lambda with the alias `equals` would change what = means in a plain subquery, and a mask's alias would stand for
 * its column in the filter. */
static const tb_sql_syntax syntax = {
    .dialect = &tb_clickhouse_dialect,
    .read_name = read_name,
    .name_quote = '`',
    .after_table =
        " all anti any array asof cross except fetch final format full global group having inner intersect "
        "into join left limit natural offset on order paste prewhere qualify right sample semi settings union "
        "using where window with ",
    .barrier = "LIMIT 18446744073709551615",
    .subquery_function = "view",
    .subquery_ending = " SETTINGS prefer_column_name_to_alias = 1",
    .table_modifiers = " final ",
    .has_star_except = true,
    .is_only_scanned = true,
    .lacks_index_hints = true,
};

/* Any other engine shows what is stored elsewhere, as does the hidden table of a materialized view. */
#define IS_PLAIN "database != 'system' AND NOT match(name, '^[.]inner') AND match(engine, '(MergeTree|^Memory|Log)$')"

static const tb_sql_wording wording = {.sql = "The SQL statement to execute."}; /* upstream's for this type */

static const tb_warehouse warehouse = {
    .verbs = TB_WAREHOUSE_VERBS(&syntax, .wording = &wording, .cross_check = tb_clickhouse_cross_check,
                                .can_cross_check = tb_clickhouse_can_cross_check),
    .run = run_statement,
    .columns_query = "SELECT database, table, table IN (SELECT name FROM system.tables WHERE database = $1 AND name = "
                     "$2 AND " IS_PLAIN "), name, type, default_kind IN ('ALIAS', 'MATERIALIZED') FROM system.columns "
                     "WHERE database = $1 AND table = $2 AND default_kind != 'EPHEMERAL'",
    .tables_query =
        "SELECT database, name, " IS_PLAIN " FROM system.tables WHERE database = coalesce($1, database) AND "
        "name = coalesce($2, name) UNION ALL SELECT name, '', 0 FROM system.databases WHERE name = coalesce($1, '')",
    .aliases_hide_columns = true,
    .late_filter_words = " anti any asof full left paste right semi ", /* an outer join fills in zeros, not NULLs */
    .quoting_marks = TB_WORDS("In scope", "in scope", "hile processing", "hile executing", "n query",
                              "failed at position", "Maybe you meant"),
};

static tb_quoting quoting(void *self)
{
    (void)self;
    return TB_QUOTING_BACKSLASH;
}

const tb_engine tb_clickhouse_engine = {
    .type = "clickhouse",
    .fields = fields,
    .url = &url_form,
    .schema = &tb_clickhouse_schema_reader,
    .config_size = sizeof(source_config),
    .enforces = TB_WAREHOUSE_GUARDS,
    .prepare = prepare,
    .connect = open_connection,
    .ping = ping,
    TB_SQL_ENGINE(&warehouse.verbs),
    .quoting = quoting,
    .close = close_connection,
};
