/* One worker's Bolt connection, in a version from 4.4 to 5.4. With routing it goes to the server that takes the
 * database's writes, so a call sees what earlier ones wrote.
 *
 * Requests are sent ahead of their answers. After a failure the server ignores all of them until it is reset, so a
 * caller ends with tb_bolt_reset then. Any other error closes the link, and the pool replaces the session. */
#pragma once

#include "drivers/neo4j/source.h"
#include "drivers/neo4j/wire.h"

typedef struct {
    tb_arena arena;
    tb_source *source;
    const tb_neo4j_source *config;
    tb_zone_cache zones;
    const char *id;              /* marks its statements, for ArcadeDB to find them by */
    struct tb_http_client *http; /* for ArcadeDB's SQL; NULL until that is needed */
    int64_t route_expires_at;
    size_t unanswered; /* requests */
    tb_input input;
} tb_bolt_session;

tb_bolt_session *tb_bolt_open(tb_source *source, tb_deadline deadline, tb_error *err);
void tb_bolt_close(tb_bolt_session *session);
bool tb_bolt_is_usable(const tb_bolt_session *session);

/* Leaves the server, and asks for the routes again. */
bool tb_bolt_reconnect(tb_bolt_session *session, tb_error *err);

bool tb_bolt_send(tb_bolt_session *session, const tb_bolt_request *requests, size_t count, tb_error *err);

/* True for a success or a record. For a failure the reply holds the server's `code`. `result` may be NULL. */
bool tb_bolt_receive(tb_bolt_session *session, tb_arena *arena, tb_result *result, tb_bolt_reply *reply, tb_error *err);

/* The same where no record may come, and that after sending one request. */
bool tb_bolt_await(tb_bolt_session *session, tb_arena *arena, tb_bolt_reply *reply, tb_error *err);
bool tb_bolt_ask(tb_bolt_session *session, tb_arena *arena, const tb_bolt_request *request, tb_bolt_reply *reply,
                 tb_error *err);

/* Rolls back, and makes the session ready again. If that fails, it closes the link. */
void tb_bolt_reset(tb_bolt_session *session);

/* Such as Neo.ClientError.Statement.SyntaxError; absent unless the reply is a failure. */
tb_str tb_bolt_failure_code(const tb_bolt_reply *reply);

static inline void tb_bolt_put_text(tb_arena *arena, tb_value *object, const char *key, const char *text)
{
    tb_object_add(arena, object, key, tb_string(tb_str_of(text)));
}
