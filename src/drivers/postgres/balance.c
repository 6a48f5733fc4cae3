#include "drivers/postgres/balance.h"

#include "drivers/postgres/dial.h"

/* "port host" for each server: by the best rank among the keys that match its place, and then rotated by $3. */
static const char servers_in_order[] =
    "SELECT port || ' ' || host FROM (SELECT host, port, rank, count(*) OVER peers AS peers,"
    " row_number() OVER (peers ORDER BY host, port) AS place FROM yb_servers(),"
    " LATERAL (SELECT min(coalesce(nullif(split_part(key, ':', 2), '')::int, 1)) AS rank"
    " FROM regexp_split_to_table(lower($1), '\\s*,\\s*') key WHERE split_part(key, ':', 1)"
    " IN (lower(concat_ws('.', cloud, region, zone)), lower(concat_ws('.', cloud, region, '*')))) best"
    " WHERE rank IS NOT NULL OR NOT $2 WINDOW peers AS (PARTITION BY rank)) servers"
    " ORDER BY rank, (place + $3) % peers";

static bool is_on(const char *flag)
{
    return tb_str_is(tb_str_of(flag), "true");
}

static bool list_servers(tb_pg_connection *seed, tb_names *servers, tb_error *err)
{
    tb_pg_config *config = seed->config;
    tb_str keys = tb_str_of(config->topology_keys ? config->topology_keys : "");
    tb_str values[] = {keys, keys.len && is_on(config->topology_keys_only) ? TB_STR("true") : TB_STR("false"),
                       tb_format(&seed->arena, "%u", atomic_fetch_add(&config->connections_made, 1))};
    if (!tb_pg_ask(&seed->session, servers_in_order, values, TB_COUNT(values), &seed->arena, servers, err))
        return tb_wrap(err, "unable to list the servers for \"loadBalance\"");
    if (!servers->count)
        return tb_fail(err, TB_ERR_TOOL, "unable to connect: no server matches \"topologyKeys\"");
    return true;
}

void *tb_yugabytedb_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_pg_connection *seed = tb_pg_connect(source, stop, err);
    if (!seed || !is_on(seed->config->load_balance))
        return seed;
    tb_pg_connection *connection = NULL;
    tb_names servers = {0};
    tb_pg_begin_setup(seed, stop);
    bool listed = list_servers(seed, &servers, err);
    for (size_t i = 0; listed && !connection && i < servers.count; i++) {
        tb_str host = tb_str_of(servers.items[i]);
        tb_str port;
        tb_str_next(&host, ' ', &port);
        connection = tb_pg_open(source, host.data, tb_str_copy(&seed->arena, port).data, stop, err);
    }
    tb_pg_close(seed);
    return connection;
}
