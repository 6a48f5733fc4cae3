/* Connector/C's way to watch the bytes of every connection. It exports this for its tracing plugins, and has no header
 * for it. */
#pragma once

#include <mysql.h>

enum { TB_MYSQL_TRAFFIC_READ = 0 }; /* the `direction` of bytes from the server */

/* The callback runs on the thread that read or wrote. `count` is SIZE_MAX if that failed. */
int ma_pvio_register_callback(my_bool add,
                              void (*callback)(int direction, MYSQL *mysql, const unsigned char *bytes, size_t count));
