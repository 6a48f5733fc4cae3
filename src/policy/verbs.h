/* Private to src/policy. */
#pragma once

#include "engine/source.h"
#include "engine/sql_verbs.h"

static inline const tb_sql_verbs *tb_verbs_of(const tb_sql_call *sql)
{
    return sql->call->source->engine->sql;
}

static inline bool tb_engine_rejects_text(const tb_sql_call *sql)
{
    return sql->failure == TB_FAILED_ON_TEXT || sql->failure == TB_FAILED_ON_FUNCTION;
}
