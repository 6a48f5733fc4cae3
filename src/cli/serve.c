#include "base/log.h"
#include "build_info.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "cli/unmet_demands.h"
#include "server/server.h"

#include <stdlib.h>

static tb_catalog *load_catalog(void *load, tb_catalog *previous, tb_error *err)
{
    return tb_catalog_load(load, previous, err);
}

static tb_catalog *load_catalog_for_stdio(void *load, tb_catalog *previous, tb_error *err)
{
    tb_catalog *catalog = tb_catalog_load(load, previous, err);
    if (catalog)
        tb_warn_of_tokens_on_stdio(catalog);
    return catalog;
}

static bool serve(const tb_options *options, tb_load_options *load, tb_error *err)
{
    tb_server_options server = options->server;
    server.origin = (tb_catalog_origin){
        .load = server.stdio ? load_catalog_for_stdio : load_catalog, .context = load, .folder = load->folder};
    if (options->config || options->configs.count ||
        (server.ui && !server.stdio)) /* the page is for editing by trial */
        server.origin.files = load->files;
    const char *url = getenv("TOOLBOX_URL");
    if (!server.toolbox_url && url && *url)
        server.toolbox_url = url;
    tb_log(TB_INFO, "Starting toolbox version " TB_VERSION);
    if (server.stdio)
        tb_warn_of_flags_on_stdio(&server);
    return tb_serve(&server, err);
}

/* The load options are in the arena, since a reload may still be reading them as the process ends. */
bool tb_run_default(const tb_options *options, tb_arena *arena, tb_error *err)
{
    tb_load_options *load = TB_NEW(arena, tb_load_options);
    return tb_load_options_with_database(options, arena, load, err) && serve(options, load, err);
}

bool tb_run_serve(const tb_options *options, tb_arena *arena, tb_error *err)
{
    return serve(options, TB_NEW(arena, tb_load_options), err);
}
