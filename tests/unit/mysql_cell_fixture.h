/* Reads a text as a cell of MySQL's. */
#pragma once

#include "base/json.h"
#include "drivers/mysql/cells.h"

static const enum enum_field_types mysql_cell_types[] = {MYSQL_TYPE_LONGLONG, MYSQL_TYPE_DOUBLE, MYSQL_TYPE_BIT,
                                                         MYSQL_TYPE_DATETIME, MYSQL_TYPE_JSON,   MYSQL_TYPE_BLOB};

/* As JSON, the way that a result has it. `zone` may be NULL. */
static inline tb_str mysql_cell_json(tb_arena *arena, enum enum_field_types type, const tb_zone *zone, tb_str text)
{
    enum { BINARY_CHARSET = 63, BIT_WIDTH = 12 };
    tb_mysql_config config = {.parse_time = true, .zone = zone};
    MYSQL_FIELD field = {.type = type, .length = BIT_WIDTH, .charsetnr = BINARY_CHARSET};
    tb_mysql_column column = {.field = &field};
    tb_value cell = tb_mysql_text_cell(&config, &column, text);
    tb_buf json = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_write_with_zones(&json, &cell);
    return tb_buf_str(&json);
}

/* The process's zone stands in for a configured one. */
static inline bool is_json_as_each_mysql_type(tb_arena *arena, tb_str text)
{
    tb_error err = {.arena = arena};
    const tb_zone *zone = tb_zone_load(arena, TB_STR("Local"), &err);
    for (size_t i = 0; i < TB_COUNT(mysql_cell_types); i++)
        if (!tb_json_is_valid(mysql_cell_json(arena, mysql_cell_types[i], NULL, text)))
            return false;
    return tb_json_is_valid(mysql_cell_json(arena, MYSQL_TYPE_DATETIME, zone, text));
}
