#include "tool/tool.h"

extern const tb_engine tb_firestore_engine;

static const tb_engine *const engines[] = {
    &tb_firestore_engine,
    NULL,
};

static const tb_tool_type *const tool_types[] = {NULL};

const tb_driver tb_hosted_driver = {engines, tool_types};
