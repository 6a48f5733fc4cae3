/* Building the URL of a request. Each function escapes what it is given. */
#pragma once

#include "base/buf.h"

/* "http://HOST:PORT" if that variable, such as FIRESTORE_EMULATOR_HOST, is set. Otherwise NULL, as for a NULL name. */
const char *tb_rest_emulator_root(tb_arena *arena, const char *variable);

/* Adds /COLLECTION/ID. */
void tb_rest_url_add(tb_buf *url, const char *collection, tb_str id);

/* Adds a query parameter, unless its value is empty. */
void tb_rest_url_query(tb_buf *url, const char *name, tb_str value);

/* Adds them all, the empty ones too. The second writes a form's body. */
void tb_rest_url_add_query(tb_buf *url, tb_pairs pairs);
void tb_rest_add_form(tb_buf *body, tb_pairs pairs);
