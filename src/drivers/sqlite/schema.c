#include "drivers/sqlite/schema.h"

#include "drivers/sqlite/connection.h"
#include "schema/statements.h"

#define NAMES "t.schema AS table_schema, t.name AS table_name"
#define ARE_ASKED_FOR "t.schema IN (?) AND t.name IN (?)"

/* A view whose tables are gone has no columns, and asking for them would be an error. */
static const char tables[] =
    "SELECT " NAMES ", t.type AS kind, t.schema = 'main' AS is_bare, 1 AS folds_case FROM pragma_table_list t"
    " WHERE t.schema <> 'temp' AND t.type <> 'shadow' AND lower(substr(t.name, 1, 7)) <> 'sqlite_' AND t.ncol > 0";

static const char columns[] =
    "SELECT " NAMES ", c.name AS column_name, c.type AS data_type, c.\"notnull\" AS is_required,"
    " c.dflt_value AS column_default FROM pragma_table_list t CROSS JOIN pragma_table_xinfo(t.name, t.schema) c"
    " WHERE " ARE_ASKED_FOR " AND t.ncol > 0 AND c.hidden <> 1 ORDER BY c.cid";

/* A foreign key names its target in whatever case its author typed. */
static const char keys[] =
    "WITH t AS MATERIALIZED (SELECT * FROM pragma_table_list t WHERE " ARE_ASKED_FOR " AND t.type = 'table'),"
    " target AS MATERIALIZED (SELECT schema, name, lower(name) AS folded FROM pragma_table_list WHERE type = 'table')"
    " SELECT " NAMES ", '" TB_PRIMARY_KEY "' AS kind, NULL AS key_name, c.pk AS place, c.name AS column_name,"
    "  NULL AS target_schema, NULL AS target_name, NULL AS target_column"
    "  FROM t CROSS JOIN pragma_table_info(t.name, t.schema) c WHERE c.pk > 0"
    " UNION ALL SELECT t.schema, t.name, '" TB_FOREIGN_KEY "', k.id, k.seq, k.\"from\", t.schema, target.name,"
    "  (SELECT c.name FROM pragma_table_info(target.name, t.schema) c"
    "   WHERE iif(k.\"to\" IS NULL, c.pk = k.seq + 1, c.name = k.\"to\" COLLATE NOCASE))"
    "  FROM t CROSS JOIN pragma_foreign_key_list(t.name, t.schema) k"
    "  CROSS JOIN target ON target.folded = lower(k.\"table\") AND target.schema = t.schema"
    " ORDER BY 1, 2, 3, 4, 5";

static const char indexes[] =
    "SELECT " NAMES ", iif(i.partial, 'partial ', '') || iif(i.\"unique\", 'unique index', 'index') AS kind,"
    " i.name AS key_name, i.origin <> 'c' AS is_nameless, c.name AS column_name, 'an expression' AS expression"
    " FROM pragma_table_list t CROSS JOIN pragma_index_list(t.name, t.schema) i"
    " CROSS JOIN pragma_index_info(i.name, t.schema) c"
    " WHERE " ARE_ASKED_FOR " AND i.origin <> 'pk' ORDER BY t.schema, t.name, i.name, c.seqno";

/* SQLite works out the columns of a view or a virtual table on first use. table_list does so for all of them, but may
 * get no further than a broken one, so each that it left without columns is tried by itself. */
static bool list(tb_schema_request *request, tb_schema_tables *listed, tb_error *err)
{
    tb_arena *arena = request->arena;
    tb_names names = {0};
    tb_sqlite_enter(request->connection, request->call);
    bool ok = tb_sqlite_ask(request->connection, arena, "SELECT name, schema FROM pragma_table_list WHERE ncol = 0",
                            NULL, 0, &names, err);
    for (size_t i = 0; ok && i + 1 < names.count && !tb_stopped(request->call->stop); i += 2) {
        tb_value values[] = {tb_string(tb_str_of(names.items[i])), tb_string(tb_str_of(names.items[i + 1]))};
        tb_sqlite_ask(request->connection, arena, "SELECT count(*) FROM pragma_table_info(?, ?)", values,
                      TB_COUNT(values), &(tb_names){0}, &(tb_error){.arena = arena});
    }
    tb_sqlite_leave(request->connection);
    if (!ok)
        return false;
    return tb_schema_list_by_sql(request, listed, err);
}

const tb_schema_reader tb_sqlite_schema_reader = {
    .list = list,
    .dialect = "SQLite",
    .version = "SELECT 'SQLite ' || sqlite_version()",
    .name_quote = '"',
    .tables = tables,
    .columns = columns,
    .keys = keys,
    .indexes = indexes,
};
