/* Bounds what the library holds of a reply. It keeps a whole row, and all the descriptions of columns, with no limit
 * of its own, so the bytes are counted as it reads them and the link is severed once there are too many. */
#pragma once

#include "drivers/mysql/link.h"
#include "engine/result.h"

typedef struct {
    tb_mysql_link *link;
    tb_result *result;
    tb_error error; /* its `kind` is set once the meter has severed the link */
    bool met_large_row;

    /* private */
    bool expects_row;
    size_t received, limit;
} tb_mysql_meter;

/* Once, before the first connection. */
void tb_mysql_meter_install(void);

/* Each counts this thread's reads on the link from zero, until the next of these. */
void tb_mysql_meter_expect_columns(tb_mysql_meter *meter, size_t placeholders);
void tb_mysql_meter_expect_row(tb_mysql_meter *meter);
void tb_mysql_meter_stop(tb_mysql_meter *meter);
