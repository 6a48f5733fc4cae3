/* Embedding models, which turn the text of a parameter with `embeddedBy` into a vector. A model lives in its
 * catalog's arena, and any thread may use it. */
#pragma once

#include "base/map.h"
#include "config/decode.h"
#include "engine/call.h"

typedef struct {
    const char *name;
    const char *model, *project, *location;
    tb_secret api_key;
    int64_t dimension;
    struct tb_embedder *embedder; /* once started */
} tb_embedding_model;

/* Decodes a tb_embedding_model of type `gemini`, whose `name` is set. The map holds no `kind`, `name` or `type`. */
extern const tb_shape tb_gemini_shape;

/* Picks the API and finds the credentials, from the fields and the environment. It makes no request. */
bool tb_embedding_model_start(tb_arena *arena, tb_embedding_model *model, tb_error *err);

/* On a worker. Replaces each of call->arguments that has `embeddedBy` by its vector: an array of floats, or with
 * `as_text` the string "[0.1, 0.2]" that pgvector reads. `models` maps names to started models. */
bool tb_embed_arguments(const tb_map *models, tb_params params, bool as_text, tb_call *call, tb_error *err);
