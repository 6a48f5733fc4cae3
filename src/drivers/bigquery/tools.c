#include "drivers/bigquery/tools.h"

const char *const tb_bq_source_types[] = {"bigquery", NULL};

void tb_bq_add_param(tb_tool *tool, tb_arena *arena, tb_param param)
{
    tb_params params = {0};
    TB_PUSH(arena, &params, param);
    tb_tool_add_params(tool, arena, params);
}

void tb_bq_add_text_param(tb_tool *tool, tb_arena *arena, const char *name, const char *description)
{
    tb_bq_add_param(tool, arena, (tb_param){.name = name, .description = description, .type = TB_PARAM_STRING});
}

void tb_bq_add_count_param(tb_tool *tool, tb_arena *arena, const char *name, const char *description, int fallback)
{
    tb_bq_add_param(
        tool, arena,
        (tb_param){.name = name, .description = description, .type = TB_PARAM_INTEGER, .fallback = tb_int(fallback)});
}

void tb_bq_add_list_param(tb_tool *tool, tb_arena *arena, const char *name, const char *description,
                          const tb_param *items)
{
    tb_bq_add_param(
        tool, arena,
        (tb_param){
            .name = name, .description = description, .type = TB_PARAM_ARRAY, .fallback = tb_array(), .items = items});
}
