#include "mcp/version.h"

#include "base/json.h"

const tb_mcp_version tb_mcp_versions[TB_MCP_VERSION_COUNT] = {
    {.name = "2024-11-05"},
    {.name = "2025-03-26", .has_session_id = true, .has_resource_details = true},
    {.name = "2025-06-18", .has_session_id = true, .has_resource_details = true, .has_titles = true},
    {.name = "2025-11-25", .has_session_id = true, .has_resource_details = true, .has_titles = true},
    {.name = "2026-07-28", .is_modern = true, .has_resource_details = true, .has_titles = true},
};

const tb_mcp_version *tb_mcp_version_named(tb_str name)
{
    for (size_t i = TB_MCP_VERSION_COUNT; i-- > 0;)
        if (tb_str_is(name, tb_mcp_versions[i].name))
            return &tb_mcp_versions[i];
    return NULL;
}

void tb_mcp_write_versions(tb_buf *buf)
{
    for (size_t i = 0; i < TB_MCP_VERSION_COUNT; i++)
        tb_json_writef(buf, i ? ",%s" : "[%s", tb_mcp_versions[i].name);
    tb_buf_add_char(buf, ']');
}
