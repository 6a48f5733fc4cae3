/* The server's state: which catalog new requests see. */
#include "mcp/consent.h"
#include "mcp/rpc.h"

#include <stdlib.h>

static tb_view *new_view(tb_catalog *catalog)
{
    tb_view *view = tb_alloc_owner(sizeof *view);
    view->references = 1;
    view->catalog = tb_catalog_retain(catalog);
    return view;
}

static void release_view(tb_view *view)
{
    if (--view->references > 0)
        return;
    tb_catalog_release(view->catalog);
    tb_arena_release(&view->arena);
}

void tb_let_go_of_view(void *rpc)
{
    tb_rpc *holder = rpc;
    if (holder->view)
        release_view(holder->view);
    holder->view = NULL;
    holder->group = NULL;
}

void tb_hold_view(tb_rpc *rpc)
{
    rpc->view = rpc->mcp->view;
    rpc->view->references++;
    tb_arena_defer(rpc->arena, tb_let_go_of_view, rpc);
}

tb_mcp *tb_mcp_new(const tb_mcp_options *options, tb_catalog *catalog)
{
    tb_mcp *mcp = tb_must(malloc(sizeof *mcp));
    *mcp = (tb_mcp){.options = *options, .view = new_view(catalog), .consents = tb_consents_new()};
    return mcp;
}

void tb_mcp_swap(tb_mcp *mcp, tb_catalog *catalog)
{
    tb_view *before = mcp->view;
    mcp->view = new_view(catalog);
    tb_announce_changes(mcp, before->catalog, catalog);
    release_view(before);
}

void tb_mcp_free(tb_mcp *mcp)
{
    release_view(mcp->view);
    tb_consents_free(mcp->consents);
    free(mcp);
}
