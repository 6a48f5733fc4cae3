/* PostgreSQL, and the databases that speak its protocol. The catalogue tools are in prebuilt/types/postgres.yaml. */
#include "base/json.h"
#include "drivers/postgres/balance.h"
#include "drivers/postgres/connection.h"
#include "drivers/postgres/guard.h"
#include "drivers/postgres/query.h"
#include "drivers/postgres/verify.h"
#include "tool/sql.h"

#define ENGINE(name, its_fields, its_prepare, its_connect) \
    { \
        .type = (name), .fields = (its_fields), .config_size = sizeof(tb_pg_config), \
        .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLES | TB_ENFORCES_ROWS_AFFECTED | \
                    TB_ENFORCES_SETTINGS | TB_ENFORCES_FUNCTIONS | TB_ENFORCES_TABLE_FORMAT, \
        .placeholders = TB_PLACEHOLDERS_POSTGRES, .prepare = (its_prepare), .connect = (its_connect), \
        .verify = tb_pg_verify, .usable = tb_pg_usable, .takes_vectors_as_text = true, .ping = tb_pg_ping, \
        .query = tb_pg_query, .cancel = tb_pg_cancel, .sever = tb_pg_sever, .close = tb_pg_close \
    }

static const tb_engine postgres = ENGINE("postgres", tb_postgres_fields, tb_postgres_prepare, tb_pg_connect);
static const tb_engine cockroachdb =
    ENGINE("cockroachdb", tb_cockroachdb_fields, tb_cockroachdb_prepare, tb_pg_connect);
static const tb_engine yugabytedb =
    ENGINE("yugabytedb", tb_yugabytedb_fields, tb_postgres_prepare, tb_yugabytedb_connect);

/* Catalogue queries compare allowedTables with stored names, so they get the entries as those are spelt. */
static bool prepare_sql_tool(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_sql_tool_config *config = tool->config;
    if (!tb_sql_tool_prepare(tool, arena, err))
        return false;
    if (config->allowed_tables.type == TB_NULL)
        return true;
    tb_value names = tb_array();
    tb_pg_name entry;
    TB_EACH (text, tool->policy.allowed_tables.entries)
        if (tb_pg_parse_entry(arena, *text, &entry))
            tb_array_add(arena, &names, tb_string(tb_str_of(tb_pg_name_text(arena, entry))));
    config->allowed_tables = tb_string(tb_json_text(arena, &names));
    return true;
}

#define SQL_TOOL(name, sources) TB_SQL_TOOL_PREPARED_BY(name, sources, prepare_sql_tool)

static const char *const postgres_sources[] = {"postgres", NULL};
static const char *const cockroachdb_sources[] = {"cockroachdb", NULL};
static const char *const yugabytedb_sources[] = {"yugabytedb", NULL};

static const tb_tool_type postgres_sql = SQL_TOOL("postgres-sql", postgres_sources);
static const tb_tool_type postgres_execute_sql = TB_EXECUTE_SQL_TOOL("postgres-execute-sql", postgres_sources);
static const tb_tool_type cockroachdb_sql = SQL_TOOL("cockroachdb-sql", cockroachdb_sources);
static const tb_tool_type cockroachdb_execute_sql = TB_EXECUTE_SQL_TOOL("cockroachdb-execute-sql", cockroachdb_sources);
static const tb_tool_type yugabytedb_sql = SQL_TOOL("yugabytedb-sql", yugabytedb_sources);

const tb_driver tb_postgres_driver = {
    .engines = (const tb_engine *const[]){&postgres, &cockroachdb, &yugabytedb, NULL},
    .tool_types = (const tb_tool_type *const[]){&postgres_sql, &postgres_execute_sql, &cockroachdb_sql,
                                                &cockroachdb_execute_sql, &yugabytedb_sql, NULL},
};
