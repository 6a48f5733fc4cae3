#include "drivers/cassandra/nodes.h"

#include "drivers/cassandra/statement.h"

enum { CONNECT_SECONDS = 15, BAD_CREDENTIALS = 0x0100 };

typedef struct {
    tb_cql_session *session;
    tb_arena arena;
    bool was_refused; /* by a server, for the login */
} search;

static bool is_local(const tb_cql_source *config, tb_str data_center)
{
    return !config->local_dc || tb_str_is(data_center, config->local_dc);
}

/* Before Cassandra 4, and on ScyllaDB, all nodes have the same port. A role may be unable to read either table. */
static void learn_peers(search *self, int port)
{
    tb_cql_session *session = self->session;
    tb_arena *arena = &self->arena;
    tb_error ignored = {.arena = arena};
    tb_kept_rows rows;
    tb_str with_ports = TB_STR("SELECT data_center, native_address, native_port FROM system.peers_v2");
    tb_str without_ports = TB_STR("SELECT data_center, rpc_address FROM system.peers");
    bool has_rows = tb_cql_select(session, arena, with_ports, &rows, &ignored);
    if (!has_rows)
        has_rows = tb_cql_select(session, arena, without_ports, &rows, &ignored);
    if (!has_rows)
        return;
    tb_hosts peers = {0};
    for (size_t at = 0; rows.column_count >= 2 && at < rows.cells.count; at += rows.column_count) {
        const tb_str *cells = &rows.cells.items[at];
        bool has_port = rows.column_count > 2 && cells[2].len;
        tb_str text = has_port ? tb_format(arena, "[%.*s]:%.*s", TB_STR_ARG(cells[1]), TB_STR_ARG(cells[2])) : cells[1];
        tb_host peer;
        if (is_local(session->config, cells[0]) && tb_host_parse(arena, text, port, &peer))
            TB_PUSH(arena, &peers, peer);
    }
    tb_learnt_hosts_replace(session->config->peers, peers);
}

static bool check_data_center(search *self, tb_error *err)
{
    const tb_cql_source *config = self->session->config;
    tb_kept_rows rows;
    if (!config->local_dc)
        return true;
    if (!tb_cql_select(self->session, &self->arena, TB_STR("SELECT data_center FROM system.local"), &rows, err))
        return false;
    tb_str own = rows.cells.count ? rows.cells.items[0] : (tb_str){0};
    if (!is_local(config, own))
        return tb_fail(err, TB_ERR_TOOL, "it is in the data center \"%.*s\", and \"localDC\" is \"%s\"",
                       TB_STR_ARG(own), config->local_dc);
    return true;
}

/* The name is quoted, so its case counts, as it does for upstream. */
static bool use_keyspace(search *self, tb_error *err)
{
    const char *keyspace = self->session->config->keyspace;
    if (!keyspace)
        return true;
    return tb_cql_select(self->session, &self->arena, tb_format(&self->arena, "USE \"%s\"", keyspace),
                         &(tb_kept_rows){0}, err);
}

static tb_attempt try_node(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    search *self = context;
    tb_cql_session *session = self->session;
    session->error_code = TB_CQL_NO_ERROR_CODE;
    session->input.deadline = deadline;
    session->input.link = tb_link_open_address(address, &session->config->tls, deadline, err);
    if (session->input.link && tb_cql_log_in(session, &self->arena, err)) {
        if (!session->config->keeps_to_hosts)
            learn_peers(self, address->host->port);
        if (check_data_center(self, err) && use_keyspace(self, err) && session->input.link)
            return TB_ATTEMPT_SUCCEEDED;
        if (!err->kind)
            tb_error_set(err, TB_ERR_TOOL, "the connection is closed");
    }
    tb_input_close(&session->input);
    self->was_refused = session->error_code == BAD_CREDENTIALS;
    return self->was_refused ? TB_ATTEMPT_FATAL : TB_ATTEMPT_FAILED;
}

static bool try_nodes(search *self, tb_hosts hosts, const tb_stop *stop, tb_error *err)
{
    tb_failover failover = {.hosts = hosts.items,
                            .host_count = hosts.count,
                            .shuffle = true,
                            .timeout = CONNECT_SECONDS * TB_SECOND,
                            .deadline.stop = stop,
                            .attempt = try_node,
                            .context = self};
    return tb_try_hosts(&failover, err);
}

tb_cql_session *tb_cql_open(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_cql_session *session = tb_alloc_owner(sizeof *session);
    const tb_cql_source *config = source->config;
    session->source = source;
    session->config = config;
    session->statements.release = tb_cql_release_prepared;

    search self = {.session = session};
    bool ok = try_nodes(&self, config->hosts, stop, err);
    if (!ok && !self.was_refused) {
        /* The error stays the one about `hosts`, which the operator knows. */
        tb_hosts peers = tb_learnt_hosts_get(config->peers, &self.arena, config->hosts);
        if (peers.count)
            ok = try_nodes(&self, peers, stop, &(tb_error){.arena = &self.arena});
    }
    tb_arena_release(&self.arena);
    if (ok)
        return session;
    tb_cql_close(session);
    return NULL;
}

void tb_cql_close(tb_cql_session *session)
{
    tb_input_close(&session->input);
    tb_statement_cache_clear(&session->statements);
    tb_arena_release(&session->arena);
}
