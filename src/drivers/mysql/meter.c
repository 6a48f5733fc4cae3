#include "drivers/mysql/meter.h"

#include "drivers/mysql/traffic.h"
#include "engine/reply_size.h"

enum {
    COLUMNS_LIMIT = 1 << 20,
    PLACEHOLDER_SIZE = 64,      /* a prepared statement describes these too */
    COLUMNS_GROWTH = 40,        /* from a description on the wire to the structures for its column */
    LEAST_ROW_LIMIT = 17 << 20, /* a row of one packet is always read to its end, so that a write can finish */
    COLUMNS_PACKING = 16,       /* about how far compression shrinks descriptions, whose true size is not to be had */
    READ_AHEAD = 64 << 10,
    ROW_COPIES = 3, /* the library's, ours, and the one that it is converted to */
    LARGEST_KEPT_BUFFER = 2 << 20,
};

static _Thread_local tb_mysql_meter *current;

static bool admit(tb_mysql_meter *meter, size_t held)
{
    if (held <= meter->limit)
        return tb_result_make_room(meter->result, held * (meter->expects_row ? ROW_COPIES : COLUMNS_GROWTH),
                                   &meter->error);
    meter->met_large_row = meter->expects_row;
    if (meter->expects_row)
        return tb_fail(&meter->error, TB_ERR_TOOL,
                       "a row is larger than the result may be (maxResultBytes or --max-result-bytes)");
    return tb_fail(&meter->error, TB_ERR_TOOL, "the result has too many columns: describing them takes over %zu bytes",
                   meter->limit);
}

static void count_bytes(int direction, MYSQL *mysql, const unsigned char *bytes, size_t count)
{
    (void)bytes;
    tb_mysql_meter *meter = current;
    bool has_failed = count == SIZE_MAX;
    if (!meter || direction != TB_MYSQL_TRAFFIC_READ || mysql != meter->link->mysql || has_failed || meter->error.kind)
        return;
    meter->received += mysql->net.compress && !meter->expects_row ? count * COLUMNS_PACKING : count;
    /* Under compression, what has been unpacked so far is far more than what was received. */
    if (admit(meter, TB_MAX(meter->received, mysql->net.where_b)))
        return;
    mysql->net.max_packet_size = 0; /* or it would go on with what the socket has buffered */
    tb_mysql_sever(meter->link);
}

void tb_mysql_meter_install(void)
{
    ma_pvio_register_callback(true, count_bytes);
}

static void expect(tb_mysql_meter *meter, bool row, size_t limit)
{
    meter->expects_row = row;
    meter->received = 0;
    meter->limit = limit + READ_AHEAD;
    current = meter;
}

void tb_mysql_meter_expect_columns(tb_mysql_meter *meter, size_t placeholders)
{
    expect(meter, false, COLUMNS_LIMIT + placeholders * PLACEHOLDER_SIZE);
}

void tb_mysql_meter_expect_row(tb_mysql_meter *meter)
{
    size_t useful = TB_MIN(tb_result_useful_bytes(meter->result), meter->result->options.ceiling);
    expect(meter, true, TB_MAX(TB_MIN(useful, TB_NO_LIMIT / ROW_COPIES), LEAST_ROW_LIMIT));
}

void tb_mysql_meter_stop(tb_mysql_meter *meter)
{
    current = NULL;
    if (meter->link->mysql->net.max_packet > LARGEST_KEPT_BUFFER)
        meter->link->is_spent = true; /* the library never shrinks its buffer */
}
