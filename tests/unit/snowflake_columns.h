/* The columns of the rows that the unit test and the fuzz target of Snowflake's formats read. */
#pragma once

#include "base/json.h"
#include "drivers/snowflake/rows.h"

#define SNOWFLAKE_COLUMNS \
    "[{\"name\":\"n\",\"type\":\"fixed\",\"scale\":2},{\"name\":\"d\",\"type\":\"fixed\",\"scale\":2}," \
    "{\"name\":\"s\",\"type\":\"text\"},{\"name\":\"b\",\"type\":\"boolean\"}," \
    "{\"name\":\"z\",\"type\":\"timestamp_tz\",\"scale\":3},{\"name\":\"v\",\"type\":\"vector\"}," \
    "{\"name\":\"l\",\"type\":\"array\"},{\"name\":\"f\",\"type\":\"decfloat\"}]"

/* The rows of a chunk that comes in two pieces, as JSON; absent if they are refused. */
static inline tb_str read_snowflake_chunk(tb_arena *arena, const char *format, tb_str chunk, size_t split)
{
    tb_error err = {.arena = arena};
    tb_result *result = TB_NEW(arena, tb_result);
    tb_result_init(result, arena, (tb_result_options){.wrap = TB_WRAP_JSON, .max_rows = 100, .ceiling = 1 << 16});
    tb_snowflake_rows rows = {.arena = arena, .result = result, .limit = 1 << 16};
    tb_str data = tb_format(arena, "{\"queryResultFormat\":\"%s\",\"rowtype\":" SNOWFLAKE_COLUMNS "}", format);
    tb_flow flow = tb_snowflake_rows_begin(&rows, tb_json_parse(arena, data, &err), &err);
    tb_snowflake_chunk_begin(&rows, arena);
    if (flow == TB_MORE)
        flow = tb_snowflake_chunk_feed(&rows, tb_str_slice(chunk, 0, split), &err);
    if (flow == TB_MORE)
        flow = tb_snowflake_chunk_feed(&rows, tb_str_from(chunk, split), &err);
    bool ok = flow != TB_FAILED && tb_result_finish(result, &err);
    tb_result_end_work(result);
    return ok ? tb_buf_str(&result->spool.buf) : (tb_str){0};
}
