/* FalkorDB's values: arguments as the text that it takes them in, and the cells of its compact replies. No I/O. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/value.h"

/* Writes "CYPHER name=value ... ", or nothing if `params`, an object, is empty. The error quotes no value. */
bool tb_falkor_write_params(tb_buf *out, const tb_value *params, tb_error *err);

typedef enum { TB_FALKOR_LABEL, TB_FALKOR_EDGE_TYPE, TB_FALKOR_PROPERTY, TB_FALKOR_NAME_KINDS } tb_falkor_name_kind;

typedef struct {
    tb_arena *arena;
    bool (*name_of)(void *context, tb_falkor_name_kind kind, int64_t id, tb_str *name, tb_error *err);
    void *context;
} tb_falkor_decoder;

/* `cell` is [type, value], as parsed from the reply's JSON. `out` borrows from it. */
bool tb_falkor_decode(const tb_falkor_decoder *decoder, const tb_value *cell, tb_value *out, tb_error *err);

static inline bool tb_falkor_fail_malformed(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the server's reply is malformed, or has a type that is not known here");
}
