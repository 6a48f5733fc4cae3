/* The server: every front end, reloading and the signals. The options are borrowed until tb_serve returns. */
#pragma once

#include "server/options.h"

/* Loads the catalog and serves until SIGTERM, SIGINT or the end of standard input. False if it cannot start. */
bool tb_serve(const tb_server_options *options, tb_error *err);
