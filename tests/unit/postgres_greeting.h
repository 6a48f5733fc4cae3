/* Plays bytes to the PostgreSQL driver as a server's side of the start-up. The fuzz target uses it too. */
#pragma once

#include "drivers/postgres/startup.h"

/* True if the driver took itself for signed in. `sent` gets all that it said. The bytes fit a socket's buffer. */
static inline bool greet_postgres(tb_str bytes, const tb_pg_options *options, tb_buf *sent, tb_error *err)
{
    int ends[2];
    if (!tb_socket_pair(ends) || (bytes.len && tb_socket_send(ends[1], bytes.data, bytes.len) != (ssize_t)bytes.len))
        __builtin_trap();
    tb_socket_end_output(ends[1]);

    tb_pg_session session = {0};
    tb_pg_wire_open(&session.wire, tb_link_adopt(ends[0]), 1 << 16);
    tb_pg_sign_in sign_in = {.arena = err->arena,
                             .options = options,
                             .host = &(tb_host){.name = "localhost", .port = 5432},
                             .credentials = {.user = "someone", .password = "the-secret"},
                             .wire = &session.wire};
    tb_pg_greeting greeting;
    bool is_in = tb_pg_start_up(&session, &sign_in, &greeting, err);

    char piece[4096];
    for (ssize_t got; (got = tb_socket_receive(ends[1], piece, sizeof piece)) > 0;)
        tb_buf_add(sent, (tb_str){piece, (size_t)got});
    tb_pg_session_free(&session);
    tb_socket_close(ends[1]);
    return is_in;
}

/* Kerberos is left out, since it would look for a KDC. */
static inline tb_pg_options options_allowing(unsigned methods)
{
    return (tb_pg_options){.texts.dbname = "shop",
                           .auth_methods = methods & ~(1U << TB_PG_AUTH_GSS | 1U << TB_PG_AUTH_SSPI),
                           .channel_binding = TB_PG_IF_POSSIBLE};
}

static inline bool has_password(tb_buf sent)
{
    return sent.len && memmem(sent.data, sent.len, "the-secret", strlen("the-secret"));
}
