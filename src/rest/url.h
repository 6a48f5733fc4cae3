/* Building the URL of a request. Each function escapes what it is given. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* A server's URL from the configuration. Neither part ends in a slash. */
typedef struct {
    const char *origin, *whole; /* without its path, and with it */
} tb_rest_root;

/* Fails with a TB_ERR_CONFIG that names the field, and quotes nothing of the URL. */
bool tb_rest_root_parse(tb_arena *arena, const char *field, const char *text, tb_rest_root *root, tb_error *err);

/* "http://HOST:PORT" if that variable, such as FIRESTORE_EMULATOR_HOST, is set. Otherwise NULL, as for a NULL name. */
const char *tb_rest_emulator_root(tb_arena *arena, const char *variable);

/* Adds /COLLECTION/ID. */
void tb_rest_url_add(tb_buf *url, const char *collection, tb_str id);

/* Adds a query parameter, unless its value is empty. */
void tb_rest_url_query(tb_buf *url, const char *name, tb_str value);

/* Adds them all, the empty ones too. The second writes a form's body. */
void tb_rest_url_add_query(tb_buf *url, tb_pairs pairs);
void tb_rest_add_form(tb_buf *body, tb_pairs pairs);
