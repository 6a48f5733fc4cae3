#include "drivers/postgres/verify.h"

#include "base/log.h"
#include "drivers/postgres/connection.h"
#include "drivers/postgres/guard.h"
#include "engine/refusal.h"

/* A tenant's role or search path may find a table that the source's own does not. */
static const char entry_exists[] =
    "SELECT 1 FROM pg_catalog.pg_namespace n WHERE n.nspname = coalesce($1::name, n.nspname) AND ($2::name IS NULL"
    " OR EXISTS (SELECT FROM pg_catalog.pg_class c WHERE c.relnamespace = n.oid AND c.relname = $2"
    " AND ($1 IS NOT NULL OR $3 OR pg_catalog.pg_table_is_visible(c.oid))))";

static const char role_excess[] =
    "SELECT CASE WHEN rolsuper THEN 'is a superuser' ELSE 'bypasses row security' END FROM pg_catalog.pg_roles"
    " WHERE rolname = current_user AND (rolsuper OR rolbypassrls)";

static bool verify_table(tb_pg_session *session, const tb_call *call, const char *text, tb_error *err)
{
    tb_pg_name entry;
    if (!tb_pg_parse_entry(call->arena, text, &entry))
        return tb_fail(err, TB_ERR_CONFIG, "\"allowedTables\": \"%s\" is not table, schema.table or schema.*", text);
    tb_str values[] = {tb_str_of(entry.schema), tb_str_of(entry.name),
                       call->policy->session_params.count ? TB_STR("true") : TB_STR("false")};
    tb_names found = {0};
    if (!tb_pg_ask(session, entry_exists, values, TB_COUNT(values), call->arena, &found, err))
        return false;
    if (found.count)
        return true;
    tb_fail_missing_table(text, err);
    if (!strchr(text, '"') && !tb_str_is(tb_str_lower(call->arena, tb_str_of(text)), text))
        tb_fail(err, err->kind, "%s; as in SQL, capitals count only inside double quotes", err->message.data);
    return false;
}

static bool warn_of_role(tb_pg_connection *connection, const tb_call *call, tb_error *err)
{
    if (!tb_policy_is_guarded(call->policy) || atomic_exchange(&connection->config->warned_of_role, true))
        return true;
    tb_names excess = {0};
    if (!tb_pg_ask(&connection->session, role_excess, NULL, 0, call->arena, &excess, err))
        return false;
    if (excess.count)
        tb_log(TB_WARN,
               "source \"%s\" is guarded, but its role \"%s\" %s; give it a role with only the grants it needs",
               call->source->name, connection->config->user, excess.items[0]);
    return true;
}

static bool verify_lists(tb_pg_connection *self, const tb_call *call, tb_error *err)
{
    TB_EACH (text, call->policy->allowed_tables.entries)
        if (!verify_table(&self->session, call, *text, err))
            return false;
    tb_pg_name entry;
    TB_EACH (text, call->policy->allowed_functions.entries)
        if (!tb_pg_parse_entry(call->arena, *text, &entry))
            return tb_fail(err, TB_ERR_CONFIG, "\"allowedFunctions\": \"%s\" is not name or schema.name", *text);
    return true;
}

bool tb_pg_verify(void *connection, tb_call *call, tb_error *err)
{
    tb_pg_begin_setup(connection, call->stop);
    bool ok = verify_lists(connection, call, err) && warn_of_role(connection, call, err);
    tb_pg_end_setup(connection);
    return ok;
}
