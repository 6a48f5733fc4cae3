/* From a service's answer to a result: each item of a JSON array is a row, and any other body is one value. */
#pragma once

#include "engine/result.h"

typedef struct {
    tb_result *result;
    tb_buf text;
    size_t next_look; /* the length at which to see whether a cap has been reached */
    bool is_cut;      /* the result is complete, and the rest of the body was left unread */
} tb_http_body;

/* The text is kept in `arena`. */
tb_http_body tb_http_body_new(tb_arena *arena, tb_result *result);

/* False ends the transfer: after an error, or with `is_cut` set. */
bool tb_http_body_add(tb_http_body *body, tb_str piece, tb_error *err);
bool tb_http_body_finish(tb_http_body *body, tb_error *err);
