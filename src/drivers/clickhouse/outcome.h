/* ClickHouse has no transactions: a write that fails keeps the blocks that it has written. */
#pragma once

#include "engine/result.h"

bool tb_clickhouse_only_reads(tb_str sql);

/* Of a write that the server has answered with this exception. */
tb_commit tb_clickhouse_outcome_of_exception(tb_str message);
