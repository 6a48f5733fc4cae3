/* The first packet that a MySQL server sends. */
#pragma once

#include "base/str.h"

enum { TB_MYSQL_MAX_GREETING = 1024 };

typedef enum {
    TB_MYSQL_GREETING_INCOMPLETE,
    TB_MYSQL_GREETING_OFFERS_TLS,
    TB_MYSQL_GREETING_LACKS_TLS, /* or is malformed */
    TB_MYSQL_GREETING_IS_ERROR,  /* such as "too many connections" */
} tb_mysql_greeting;

/* `bytes` is what has arrived so far. With TB_MYSQL_MAX_GREETING of them the answer is never "incomplete". */
tb_mysql_greeting tb_mysql_read_greeting(tb_str bytes);
