#include "engine/reply_size.h"

#include "base/json_size.h"

enum {
    MOST_SHRINKING = 16, /* BigQuery's {"v":"1"} becomes 1, and so does a BSON element of 17 bytes */
    ALWAYS_USEFUL = 1 << 20,
    ALWAYS_ALLOWED = 256 << 20,
    CEILINGS_ALLOWED = 4,
};

size_t tb_result_useful_bytes(const tb_result *result)
{
    size_t cap = (size_t)result->options.max_bytes;
    if (result->options.max_cell_bytes) /* a row of any size may fit once its cells are cut */
        return SIZE_MAX;
    if (!cap || cap > TB_MIN(result->options.ceiling, TB_NO_LIMIT / MOST_SHRINKING))
        return SIZE_MAX;
    return TB_MAX(cap * MOST_SHRINKING, ALWAYS_USEFUL);
}

tb_flow tb_result_cut_for_size(tb_result *result)
{
    bool has_all_rows = result->options.max_rows && result->rows >= result->options.max_rows;
    result->cut_by = has_all_rows ? "maxQueryResultRows" : "maxResultBytes";
    return TB_ENOUGH;
}

bool tb_result_make_room(tb_result *result, size_t bytes, tb_error *err)
{
    if (bytes > ALWAYS_ALLOWED && bytes / CEILINGS_ALLOWED > result->options.ceiling)
        return tb_fail(err, TB_ERR_TOOL,
                       "the reply has too many values: converting it would take more than %d times the %zu bytes of "
                       "--max-result-bytes; ask for less",
                       CEILINGS_ALLOWED, result->options.ceiling);
    return tb_reserve(&result->reservation, bytes, err);
}

bool tb_result_make_room_for_json(tb_result *result, tb_str text, tb_error *err)
{
    enum { NOT_WORTH_COUNTING = 64 << 10 };
    if (text.len < NOT_WORTH_COUNTING)
        return true;
    return tb_result_make_room(result, text.len + tb_json_tree_size(text, SIZE_MAX), err);
}
