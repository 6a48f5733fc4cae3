/* A database's URL, in the form that its own clients take: SCHEME://USER:PASSWORD@HOST:PORT/PATH?KEY=VALUE.
 * No error quotes any of it, since a slip can put the password anywhere. */
#pragma once

#include "base/error.h"

/* Each part is unescaped, and NULL if the URL lacks it. */
typedef struct {
    const char *user, *password;
    tb_names hosts; /* there are several in "a:1,b:2". An IPv6 address has lost its brackets */
    tb_names ports; /* one for each host; "" where it has none */
    tb_names path;  /* its segments */
    tb_pairs query;
} tb_url;

/* In lower case, and without the driver that SQLAlchemy adds, as in "mysql+pymysql". Absent if there is no scheme.
 * `rest` gets what follows the colon. */
tb_str tb_url_scheme(tb_arena *arena, tb_str text, tb_str *rest);

/* `rest` is what follows the scheme's colon. The error is a TB_ERR_CONFIG. */
bool tb_url_parse(tb_arena *arena, tb_str rest, tb_url *url, tb_error *err);

/* A URL that tb_url_parse has taken, as it was written but without its password and any other key that holds one. */
tb_str tb_url_without_secrets(tb_arena *arena, tb_str text, tb_names *dropped_keys);
