#include "drivers/postgres/cloud.h"

#include "base/log.h"
#include "drivers/postgres/dial.h"

#define SHARED_FIELDS \
    TB_CLOUD_INSTANCE_FIELDS(tb_pg_config), \
        TB_FIELD(tb_pg_config, database, "database", .required = true, .doc = "The database to use."), \
        TB_FIELD(tb_pg_config, wants_session_lock, "lockReadOnlySessions", .fallback = "true", \
                 .doc = "On a read-only source, have the instance lock each session too."), \
        TB_FIELD(tb_pg_config, query_params, "queryParams", .doc = "Settings, such as search_path.")

const tb_field tb_cloud_sql_postgres_fields[] = {SHARED_FIELDS, {0}};
const tb_field tb_alloydb_fields[] = {
    SHARED_FIELDS,
    TB_FIELD(tb_pg_config, cloud.cluster, "cluster", .required = true, .doc = "The id of the instance's cluster."),
    {0},
};

static bool prepare(tb_source *source, tb_cloud_product product, const char *session_lock, tb_error *err)
{
    tb_pg_config *config = source->config;
    config->host = "connector"; /* no PGHOST or password file is meant for it */
    config->port = "5432";
    if (source->is_read_only && config->wants_session_lock)
        config->session_lock = session_lock;
    if (!tb_connector_attach(&source->arena, product, &config->cloud, config->user, &config->password, source->hooks,
                             err))
        return false;
    return tb_postgres_prepare(source, err);
}

bool tb_cloud_sql_postgres_prepare(tb_source *source, tb_error *err)
{
    return prepare(source, TB_CLOUD_SQL_POSTGRES, "cloudsql_session_read_only", err);
}

bool tb_alloydb_prepare(tb_source *source, tb_error *err)
{
    return prepare(source, TB_ALLOYDB, "alloydb_session_read_only", err);
}

/* An instance on an older maintenance version lacks the lock. It is only one wall more, beside the guard's own. */
void *tb_pg_cloud_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_pg_config *config = source->config;
    const char *lock = config->session_lock;
    tb_pg_connection *connection = tb_pg_connect(source, stop, err);
    bool lacks_lock = !connection && lock && tb_str_contains(err->message, lock) &&
                      tb_str_contains(err->message, "(SQLSTATE " TB_PG_NO_SUCH_OBJECT ")");
    if (!lacks_lock)
        return connection;
    if (atomic_exchange(&config->session_lock, NULL))
        tb_log(TB_WARN, "source \"%s\": the instance does not know %s, so read-only transactions stand in for it",
               source->name, lock);
    return tb_pg_connect(source, stop, err);
}
