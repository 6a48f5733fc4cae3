/* BigQuery rejects the text that it was sent, which under table rules is not the one that the model wrote. */
#pragma once

#include "engine/engine.h"

/* Makes the message speak of `original`: its position is moved there, and no excerpt of `rewritten` is left. */
void tb_bq_restate_error(tb_str original, const tb_query *rewritten, tb_error *err);
