#include "engine/rest_verbs.h"

#include "engine/reply_size.h"
#include "engine/source.h"

void *tb_rest_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    (void)source, (void)stop;
    return tb_http_client_new(NULL, err);
}

void tb_rest_close(void *connection)
{
    tb_http_client_free(connection);
}

tb_rest_client tb_call_rest_client(tb_http_client *http, tb_call *call)
{
    tb_rest_client client = {.http = http, .deadline.stop = call->stop, .reservation = &call->result.reservation};
    if (call->source->caller_token_header) /* present even if empty, so that the server's own is never sent */
        client.caller_token = call->caller_token.data ? call->caller_token : TB_STR("");
    return client;
}

bool tb_call_reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    *access = (tb_rest_access){.client = tb_call_rest_client(NULL, call)};
    return call->source->engine->rest->reach(connection, call, target, access, err);
}

bool tb_call_admit_reply(void *call, tb_arena *arena, tb_str *text, tb_error *err)
{
    (void)arena;
    return tb_result_make_room_for_json(&((tb_call *)call)->result, *text, err);
}
