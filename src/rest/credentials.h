/* A service's error often repeats the request, and with it any key in the configured headers and query parameters. */
#pragma once

#include "base/str.h"

/* Replaces their values with "[hidden]". One that is under eight bytes stays, since "2" or "json" is no key and would
 * spoil the message. So do the headers that only describe formats and the client. */
tb_str tb_rest_hide_credentials(tb_arena *arena, tb_str message, tb_pairs configured);
