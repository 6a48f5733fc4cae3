/* Usage: hooked_program PORT plain|tls
 * Loads ./tools.yaml and gives its source hooks: one dials that loopback port, the other reads the password from
 * ./password. Each line of input names a tool. Its answer is a line with the runs of both hooks so far, and the result
 * or the error. */
#include "base/number.h"
#include "base/system.h"
#include "catalog/invoke.h"
#include "catalog/load.h"
#include "net/hooks.h"

#include <stdio.h>

typedef struct {
    int64_t port;
    tb_link_tls tls;
    atomic_int dials, readings;
} connector;

static tb_link *dial(void *context, tb_deadline deadline, tb_error *err)
{
    connector *self = context;
    self->dials++;
    return tb_link_open("127.0.0.1", (int)self->port, &self->tls, deadline, err);
}

static bool read_password(void *context, tb_arena *arena, tb_credentials *credentials, tb_deadline deadline,
                          tb_error *err)
{
    (void)deadline;
    connector *self = context;
    self->readings++;
    tb_str password;
    if (!tb_read_file(arena, "password", 1000, &password, err))
        return false;
    credentials->password = password.data;
    return true;
}

static bool print_piece(void *context, tb_str piece)
{
    return fwrite(piece.data, 1, piece.len, context) == piece.len;
}

static void call(const tb_catalog *catalog, tb_str name, const connector *hooked)
{
    tb_arena arena = {0};
    tb_invocation invocation = {.arena = &arena,
                                .catalog = catalog,
                                .tool = tb_group_tool(tb_catalog_group(catalog, TB_STR("")), name),
                                .route = "cli",
                                .wrap = TB_WRAP_JSON};
    bool ok = tb_invoke_and_wait(&invocation, &(tb_stop){0});
    printf("%d %d ", hooked->dials, hooked->readings);
    if (ok)
        tb_spool_read(&invocation.call.result.spool, print_piece, stdout);
    else
        print_piece(stdout, invocation.job.error.message);
    puts("");
    fflush(stdout);
    tb_arena_release(&arena);
}

int main(int argc, char **argv)
{
    static connector hooked;
    static tb_arena arena;
    tb_process_prepare();
    if (argc != 3 || !tb_parse_int(tb_str_of(argv[1]), &hooked.port))
        return 2;
    hooked.tls = (tb_link_tls){.enabled = strcmp(argv[2], "tls") == 0, .roots_path = "proxy.pem"};

    tb_error err = {.arena = &arena};
    tb_load_options options = {.files = tb_names_of(&arena, TB_WORDS("tools.yaml")), .connect = TB_CONNECT_DEFERRED};
    tb_catalog *catalog = tb_catalog_load(&options, NULL, &err);
    if (!catalog) {
        fprintf(stderr, "%s\n", err.message.data);
        return 1;
    }
    *catalog->sources.items[0]->hooks = (tb_hooks){.dial = {dial, &hooked}, .credentials = {read_password, &hooked}};

    for (char line[100]; fgets(line, sizeof line, stdin);)
        call(catalog, tb_str_trim(tb_str_of(line)), &hooked);
    tb_catalog_release(catalog);
    return !tb_sources_await_closed((tb_duration){60 * TB_SECOND});
}
