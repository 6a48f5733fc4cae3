/* Sources that are given as a URL. No message quotes one. */
#pragma once

#include "engine/engine.h"

/* The engine of the URL's scheme, if the rest of the URL suits it too. Otherwise NULL, with a TB_ERR_CONFIG. */
const tb_engine *tb_engine_of_url(tb_arena *arena, tb_str url, tb_error *err);

/* The one field `url`, for an engine that has a tb_url_form. It is decoded into a tb_secret. */
extern const tb_field tb_url_fields[];

/* A source's fields, and under them those that its `url` stands for. They live in the arena of the faults.
 * NULL after a fault, which has been reported. If `may_be_unknown`, a file that cannot be read is like an unset
 * variable. */
const tb_node *tb_expand_url(tb_decoder *decoder, const tb_engine *engine, const tb_node *fields, bool may_be_unknown);
