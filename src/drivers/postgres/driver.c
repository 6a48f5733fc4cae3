/* PostgreSQL, and the databases that speak its protocol. Further tools are in prebuilt/types/postgres-*.yaml. */
#include "drivers/postgres/balance.h"
#include "drivers/postgres/cloud.h"
#include "drivers/postgres/dial.h"
#include "drivers/postgres/natural_language.h"
#include "drivers/postgres/schema.h"
#include "drivers/postgres/url.h"
#include "drivers/postgres/verbs.h"
#include "policy/pipeline.h"
#include "tool/schema.h"
#include "tool/sql.h"

static bool verify(void *connection, tb_call *call, tb_error *err)
{
    tb_pg_begin_setup(connection, call->stop);
    bool ok = tb_pipeline_verify(connection, call, err);
    tb_pg_end_setup(connection);
    return ok;
}

#define ENGINE(name, its_kin, its_url, its_fields, its_prepare, its_connect, more_guards) \
    { \
        .type = (name), .acts_as = (its_kin), .url = (its_url), .schema = &tb_pg_schema_reader, \
        .fields = (its_fields), .config_size = sizeof(tb_pg_config), \
        .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLES | TB_ENFORCES_FUNCTIONS | \
                    TB_ENFORCES_ROWS_AFFECTED | TB_ENFORCES_SETTINGS | TB_ENFORCES_TABLE_FORMAT | (more_guards), \
        .placeholders = TB_PLACEHOLDERS_POSTGRES, .prepare = (its_prepare), .connect = (its_connect), \
        .verify = verify, .usable = tb_pg_usable, .takes_vectors_as_text = true, .ping = tb_pg_ping, \
        .query = tb_pipeline_query, .sql = &tb_pg_verbs, .cancel = tb_pg_cancel, .sever = tb_pg_sever, \
        .close = tb_pg_close \
    }

/* Table rules rest on how a planner treats a barrier, which has been tried on PostgreSQL's alone. */
enum { OF_POSTGRES_ITSELF = TB_ENFORCES_TABLE_RULES | TB_ENFORCES_PLAN_COST };

static const tb_engine postgres = ENGINE("postgres", NULL, &tb_postgres_url, tb_postgres_fields, tb_postgres_prepare,
                                         tb_pg_connect, OF_POSTGRES_ITSELF);
static const tb_engine cloud_sql = ENGINE("cloud-sql-postgres", "postgres", NULL, tb_cloud_sql_postgres_fields,
                                          tb_cloud_sql_postgres_prepare, tb_pg_cloud_connect, OF_POSTGRES_ITSELF);
static const tb_engine alloydb = ENGINE("alloydb-postgres", "postgres", NULL, tb_alloydb_fields, tb_alloydb_prepare,
                                        tb_pg_cloud_connect, OF_POSTGRES_ITSELF);
static const tb_engine cockroachdb =
    ENGINE("cockroachdb", NULL, &tb_cockroachdb_url, tb_cockroachdb_fields, tb_cockroachdb_prepare, tb_pg_connect, 0);
static const tb_engine yugabytedb = ENGINE("yugabytedb", NULL, &tb_yugabytedb_url, tb_yugabytedb_fields,
                                           tb_postgres_prepare, tb_yugabytedb_connect, TB_ENFORCES_PLAN_COST);

#define TOOL_TYPES(type) \
    &(const tb_tool_type)TB_SQL_TOOL(type "-sql", TB_WORDS(type)), \
        &(const tb_tool_type)TB_EXECUTE_SQL_TOOL(type "-execute-sql", TB_WORDS(type)), \
        TB_SCHEMA_TOOLS(type, TB_WORDS(type))

const tb_driver tb_postgres_driver = {
    .engines = (const tb_engine *const[]){&postgres, &cloud_sql, &alloydb, &cockroachdb, &yugabytedb, NULL},
    .tool_types = (const tb_tool_type *const[]){TOOL_TYPES("postgres"), TOOL_TYPES("cockroachdb"),
                                                TOOL_TYPES("yugabytedb"), &tb_alloydb_question_tool, NULL},
};
