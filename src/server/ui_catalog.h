/* /ui/catalog.json: what the web page shows beyond tools/list. It holds no bound value, and no variable of a rule. */
#pragma once

#include "server/core.h"

tb_str tb_ui_catalog(tb_arena *arena, const tb_server *server, const tb_catalog *catalog);
