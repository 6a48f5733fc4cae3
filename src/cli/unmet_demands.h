/* Warnings about checks that a configuration or a flag asks for, and that the way it is run cannot make. */
#pragma once

#include "catalog/catalog.h"
#include "server/options.h"

void tb_warn_of_flags_on_stdio(const tb_server_options *options);
void tb_warn_of_tokens_on_stdio(const tb_catalog *catalog);
void tb_warn_of_tokens_on_invoke(const tb_tool *tool);
