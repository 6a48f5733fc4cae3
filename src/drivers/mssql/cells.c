#include "drivers/mssql/cells.h"

#include "engine/cell_values.h"

enum { TYPE_UNIQUEIDENTIFIER = 36, TYPE_SQL_VARIANT = 98 }; /* sybdb.h lacks these */
enum { DAYS_FROM_1900_TO_1970 = 25567, TICKS_IN_SECOND = 10000000, OLD_TICKS_IN_SECOND = 300, MONEY_SCALE = 4 };

/* The library's values are in the machine's order, but need not be aligned. */
#define READ(type, data) (*(type *)memcpy(&(type){0}, data, sizeof(type)))

static int64_t seconds_at_day(int64_t days_since_1900)
{
    return (days_since_1900 - DAYS_FROM_1900_TO_1970) * TB_SECONDS_PER_DAY;
}

/* SQL Server shows its 300ths of a second as milliseconds. */
static tb_value old_datetime(tb_arena *arena, DBDATETIME value)
{
    uint32_t ticks = (uint32_t)value.dttime;
    int32_t milliseconds = (int32_t)((((ticks % OLD_TICKS_IN_SECOND) * 10) + 1) / 3);
    return tb_datetime_cell(arena, seconds_at_day(value.dtdays) + (ticks / OLD_TICKS_IN_SECOND),
                            milliseconds * 1000000);
}

static tb_value new_datetime(tb_arena *arena, DBDATETIMEALL value)
{
    int64_t seconds = (int64_t)(value.time / TICKS_IN_SECOND);
    int32_t nanoseconds = (int32_t)(value.time % TICKS_IN_SECOND) * 100;
    if (!value.has_date)
        return tb_time_cell(arena, seconds, nanoseconds);
    if (!value.has_time)
        return tb_date_cell(arena, value.date - DAYS_FROM_1900_TO_1970);
    seconds += seconds_at_day(value.date);
    return value.has_offset ? tb_moment_cell(arena, seconds, nanoseconds, value.offset * 60)
                            : tb_datetime_cell(arena, seconds, nanoseconds);
}

static tb_value money(tb_arena *arena, int64_t amount)
{
    return tb_decimal_cell(arena, tb_format(arena, "%lld", (long long)amount), MONEY_SCALE);
}

static bool convert_to_text(tb_arena *arena, DBPROCESS *process, int type, tb_str data, tb_value *cell, tb_error *err)
{
    enum { ROOM = 128 };
    char *text = tb_alloc(arena, ROOM);
    DBINT length = dbconvert(process, type, (const BYTE *)data.data, (DBINT)data.len, SYBCHAR, (BYTE *)text, -1);
    *cell = tb_string(tb_str_of(text));
    if (length < 0)
        return tb_fail(err, TB_ERR_TOOL, "the server sent a malformed value");
    return true;
}

bool tb_mssql_cell(tb_arena *arena, DBPROCESS *process, int column, tb_value *cell, tb_error *err)
{
    const char *data = (const char *)dbdata(process, column);
    tb_str bytes = {data, (size_t)dbdatlen(process, column)};
    int type = dbcoltype(process, column);
    switch (data ? type : SYBVOID) {
    case SYBVOID:
        *cell = (tb_value){.type = TB_NULL};
        break;
    case SYBBIT:
        *cell = tb_bool(*data != 0);
        break;
    case SYBINT1:
        *cell = tb_int(READ(uint8_t, data));
        break;
    case SYBINT2:
        *cell = tb_int(READ(int16_t, data));
        break;
    case SYBINT4:
        *cell = tb_int(READ(int32_t, data));
        break;
    case SYBINT8:
        *cell = tb_int(READ(int64_t, data));
        break;
    case SYBREAL:
        *cell = tb_float(READ(float, data));
        break;
    case SYBFLT8:
        *cell = tb_float(READ(double, data));
        break;
    case SYBMONEY4:
        *cell = money(arena, READ(int32_t, data));
        break;
    case SYBMONEY:
        *cell = money(arena, (READ(DBMONEY, data).mnyhigh * (INT64_C(1) << 32)) + READ(DBMONEY, data).mnylow);
        break;
    case SYBDATETIME4:
        *cell = tb_datetime_cell(
            arena, seconds_at_day(READ(DBDATETIME4, data).days) + ((int64_t)READ(DBDATETIME4, data).minutes * 60), 0);
        break;
    case SYBDATETIME:
        *cell = old_datetime(arena, READ(DBDATETIME, data));
        break;
    case SYBMSDATE:
    case SYBMSTIME:
    case SYBMSDATETIME2:
    case SYBMSDATETIMEOFFSET:
        *cell = new_datetime(arena, READ(DBDATETIMEALL, data));
        break;
    case SYBDECIMAL:
    case SYBNUMERIC:
    case TYPE_UNIQUEIDENTIFIER:
        return convert_to_text(arena, process, type, bytes, cell, err);
    case SYBCHAR:
    case SYBTEXT:
    case SYBNTEXT:
        *cell = tb_string(bytes);
        break;
    case TYPE_SQL_VARIANT: /* the library gives its bytes, but not their type */
        return tb_fail(err, TB_ERR_TOOL, "column %d is a sql_variant; cast it, as in CAST(value AS nvarchar(4000))",
                       column);
    default:
        *cell = tb_text_value(TB_BYTES, bytes);
    }
    return true;
}
