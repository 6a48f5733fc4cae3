/* What is left of an answer of "info.h" under table rules. A key that would tell too much is left out, not emptied:
 * a model would believe that a table has no rows. */
#pragma once

#include "rewrite/table_access.h"

tb_value tb_bq_visible_dataset_info(tb_arena *arena, const tb_value *info);
tb_value tb_bq_visible_table_info(tb_arena *arena, const tb_value *info, const tb_table_access *access);
