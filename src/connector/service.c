#include "connector/service.h"

#include "base/json.h"

const tb_value *tb_admin_ask(const tb_admin_lookup *lookup, tb_buf *url, const tb_value *body, tb_error *err)
{
    tb_rest_request request = {.url = tb_buf_str(url).data,
                               .body = body ? tb_json_text(lookup->arena, body) : (tb_str){0},
                               .retries = lookup->retries};
    tb_rest_reply reply;
    if (!tb_rest_send(&lookup->admin, lookup->arena, &request, &reply, err))
        return NULL;
    return reply.json;
}

const char *tb_admin_host(tb_arena *arena, const tb_value *text)
{
    tb_str host = tb_as_str(text);
    host.len -= tb_str_ends(host, ".");
    return host.len ? tb_str_copy(arena, host).data : NULL;
}
