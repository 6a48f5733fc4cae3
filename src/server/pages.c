#include "server/pages.h"

#include "observability/metrics.h"

void tb_serve_greeting(tb_visit *visit)
{
    tb_visit_reply_text(visit, 200, TB_TEXT_TYPE, TB_STR("toolbox is running. Its MCP endpoint is /mcp.\n"));
}

void tb_serve_health(tb_visit *visit)
{
    tb_visit_reply_text(visit, 200, TB_JSON_TYPE, TB_STR("{\"status\":\"ok\"}\n"));
}

void tb_serve_metrics(tb_visit *visit)
{
    tb_buf body = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_metrics_write(&body, visit->catalog);
    tb_visit_reply_text(visit, 200, TB_METRICS_CONTENT_TYPE, tb_buf_str(&body));
}

void tb_serve_challenge_file(tb_visit *visit)
{
    if (visit->site->challenge_file.data)
        tb_visit_reply_text(visit, 200, TB_TEXT_TYPE, tb_str_trim(visit->site->challenge_file));
    else
        tb_visit_not_found(visit);
}
