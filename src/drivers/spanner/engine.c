#include "drivers/spanner/engine.h"

#include "drivers/spanner/catalog.h"
#include "drivers/spanner/session.h"
#include "drivers/spanner/step_functions.h"
#include "drivers/spanner/verbs.h"
#include "engine/url_form.h"
#include "policy/pipeline.h"
#include "rest/url.h"
#include "tool/tool.h"

#include <stdlib.h>

enum { DEFAULT_MAX_CONNECTIONS = 32 };

#define OMNI_FIELD(key) TB_FIELD(spanner_source, omni, key, .doc = "For Spanner Omni, which this build cannot reach.")

static const tb_field fields[] = {
    TB_FIELD(spanner_source, project, "project", .doc = "The Google Cloud project's id."),
    TB_FIELD(spanner_source, instance, "instance", .doc = "The instance's id."),
    TB_FIELD(spanner_source, database, "database", .required = true, .doc = "The database's id."),
    TB_FIELD(spanner_source, dialect, "dialect", .fallback = "googlesql", .doc = "googlesql or postgresql."),
    TB_FIELD(spanner_source, client_oauth, "useClientOAuth", .doc = "Search the catalogue with each caller's token."),
    TB_FIELD(spanner_source, instance_type, "instanceType", .doc = "Only cloud works in this build."),
    OMNI_FIELD("omniEndpoint"),
    OMNI_FIELD("omniUsePlainText"),
    OMNI_FIELD("omniCaCertificateFile"),
    OMNI_FIELD("omniClientCertificateFile"),
    OMNI_FIELD("omniClientKeyFile"),
    OMNI_FIELD("omniUsername"),
    OMNI_FIELD("omniPassword"),
    {0},
};

static const tb_url_form url_form = {.schemes = TB_WORDS("spanner"),
                                     .example = "spanner://PROJECT/INSTANCE/DATABASE",
                                     .host_field = "project",
                                     .path = TB_WORDS("instance", "database")};

static bool check_fields(const spanner_source *spanner, tb_error *err)
{
    tb_str type = tb_str_of(spanner->instance_type);
    if (tb_str_is_nocase(type, "omni") || tb_expr_is_true(&spanner->omni))
        return tb_fail(err, TB_ERR_CONFIG, "Spanner Omni is reached only by gRPC, which this build does not speak");
    if (type.len && !tb_str_is_nocase(type, "cloud"))
        return tb_fail(err, TB_ERR_CONFIG, "\"instanceType\" must be cloud");
    if (!tb_str_of(spanner->project).len || !tb_str_of(spanner->instance).len)
        return tb_fail(err, TB_ERR_CONFIG, "\"project\" and \"instance\" are required");
    if (!spanner->is_postgres && !tb_str_is_nocase(tb_str_of(spanner->dialect), "googlesql"))
        return tb_fail(err, TB_ERR_CONFIG, "\"dialect\" must be googlesql or postgresql");
    if (spanner->is_postgres && !spanner->postgres)
        return tb_fail(err, TB_ERR_CONFIG, "the postgresql dialect needs a build with the postgres driver");
    return true;
}

static const struct tb_sql_verbs *verbs_of_postgres(void)
{
    for (const tb_driver *const *driver = tb_drivers; *driver; driver++)
        for (const tb_engine *const *engine = (*driver)->engines; *engine; engine++)
            if (strcmp((*engine)->type, "postgres") == 0)
                return (*engine)->sql;
    return NULL;
}

/* The variable names the emulator's port for gRPC. By default the one for REST is 9020. */
static const char *emulator_root(tb_arena *arena)
{
    tb_str root = tb_str_of(tb_rest_emulator_root(arena, "SPANNER_EMULATOR_HOST"));
    if (!tb_str_ends(root, ":9010"))
        return root.data;
    return tb_format(arena, "%.*s9020", (int)(root.len - strlen("9010")), root.data).data;
}

static bool prepare(tb_source *source, tb_error *err)
{
    spanner_source *spanner = source->config;
    tb_arena *arena = &source->arena;
    spanner->is_postgres = source->engine->placeholders == TB_PLACEHOLDERS_POSTGRES;
    spanner->postgres = verbs_of_postgres();
    spanner->root = emulator_root(arena);
    if (!spanner->root) {
        spanner->root = tb_google_api_root(arena, "spanner");
        spanner->identity = tb_rest_identity_for_scope(arena, TB_GOOGLE_CLOUD_SCOPE);
    }
    tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&path, "/v1");
    tb_rest_url_add(&path, "projects", tb_str_of(spanner->project));
    tb_rest_url_add(&path, "instances", tb_str_of(spanner->instance));
    tb_rest_url_add(&path, "databases", tb_str_of(spanner->database));
    spanner->database_path = tb_buf_str(&path).data;
    return check_fields(spanner, err);
}

static void *open_connection(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)stop;
    const spanner_source *spanner = source->config;
    if (spanner->identity && !tb_rest_credentials(spanner->identity, err))
        return NULL;
    tb_http_client *http = tb_http_client_new(NULL, err);
    if (!http)
        return NULL;
    spanner_connection *connection = tb_must(calloc(1, sizeof *connection));
    *connection = (spanner_connection){.source = spanner, .http = http};
    return connection;
}

static void close_connection(void *opened)
{
    spanner_connection *connection = opened;
    tb_spanner_delete_session(connection);
    tb_http_client_free(connection->http);
    tb_arena_release(&connection->routines_arena);
    free(connection);
}

static bool ping(void *connection, tb_call *call, tb_error *err)
{
    tb_value rows;
    return tb_spanner_fetch_rows(connection, call, &(tb_query){.sql = TB_STR("SELECT 1 AS one")}, &rows, err);
}

static tb_quoting quoting(void *connection)
{
    return ((spanner_connection *)connection)->source->is_postgres ? TB_QUOTING_STANDARD : TB_QUOTING_BACKSLASH;
}

static const tb_engine *row_for(const void *config);

#define SPANNER_ENGINE(verbs, schema_reader, style) \
    { \
        .type = "spanner", .fields = fields, .config_size = sizeof(spanner_source), .url = &url_form, \
        .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLES | TB_ENFORCES_FUNCTIONS | \
                    TB_ENFORCES_ROWS_AFFECTED | TB_ENFORCES_TABLE_RULES | TB_ENFORCES_TABLE_FORMAT, \
        .placeholders = (style), .default_max_connections = DEFAULT_MAX_CONNECTIONS, .row_for = row_for, \
        .obeys_read_only_hint = true, .prepare = prepare, .connect = open_connection, .ping = ping, \
        TB_SQL_ENGINE(verbs), .schema = (schema_reader), .rest = &tb_spanner_rest_verbs, .quoting = quoting, \
        .close = close_connection \
    }

const tb_engine tb_spanner_engine =
    SPANNER_ENGINE(&tb_spanner_googlesql_verbs, &tb_spanner_googlesql_schema, TB_PLACEHOLDERS_GOOGLESQL);
static const tb_engine postgres_dialect_engine =
    SPANNER_ENGINE(&tb_spanner_postgres_verbs, &tb_spanner_postgres_schema, TB_PLACEHOLDERS_POSTGRES);

static const tb_engine *row_for(const void *config)
{
    bool is_postgres = tb_str_is_nocase(tb_str_of(((const spanner_source *)config)->dialect), "postgresql");
    return is_postgres ? &postgres_dialect_engine : &tb_spanner_engine;
}
