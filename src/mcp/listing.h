/* A group's lists, as a client of some kind sees them. */
#pragma once

#include "catalog/catalog.h"
#include "mcp/version.h"

typedef enum { TB_LIST_TOOLS, TB_LIST_PROMPTS, TB_LIST_RESOURCES, TB_LIST_TEMPLATES } tb_list_kind;

typedef struct {
    const tb_mcp_version *version;
    bool sees_secure_tools, sees_ui;
    const tb_pairs *bindings; /* NULL: none */
} tb_client_kind;

/* Writes one member of a result, such as "tools":[...]. */
void tb_write_listing(tb_buf *buf, tb_list_kind kind, const tb_group *group, const tb_client_kind *client);
