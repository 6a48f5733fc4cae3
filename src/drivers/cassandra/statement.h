/* Runs a statement, page by page. A write is sent again only if the server says that it does not know the prepared
 * statement, and so has not run it. */
#pragma once

#include "drivers/cassandra/session.h"

/* An engine's `query`. It keeps call->result.commit true. */
bool tb_cql_query(void *session, tb_call *call, const tb_query *query, tb_error *err);

/* For statements of our own, within the session's deadline. They may be USE. The cells live in `arena`. */
bool tb_cql_select(tb_cql_session *session, tb_arena *arena, tb_str text, tb_kept_rows *kept, tb_error *err);

void tb_cql_release_prepared(void *prepared);
