/* The start of the URLs of a source that is configured by "host" and "port". */
#pragma once

#include "base/error.h"

/* "scheme://host:port". NULL with a TB_ERR_CONFIG that names the field. */
const char *tb_origin_of(tb_arena *arena, const char *scheme, const char *host, int64_t port, tb_error *err);
