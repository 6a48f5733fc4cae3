#include "drivers/snowflake/flatbuffer.h"

enum { OFFSET_SIZE = 4, ENTRY_SIZE = 2, FIRST_ENTRY = 4 };

int64_t tb_little_endian(tb_str bytes, size_t at, size_t size)
{
    if (at > bytes.len || size > bytes.len - at || !size)
        return 0;
    uint64_t number = bytes.data[at + size - 1] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = size; i > 0; i--)
        number = number << 8 | (unsigned char)bytes.data[at + i - 1];
    return (int64_t)number;
}

static size_t follow(tb_str buffer, size_t at)
{
    int64_t distance = tb_little_endian(buffer, at, OFFSET_SIZE);
    return distance > 0 ? at + (size_t)distance : 0;
}

/* A table starts with the distance back to a list of where its fields are. */
static size_t place_of(tb_flat_table table, size_t field)
{
    size_t list = table.at - (size_t)tb_little_endian(table.buffer, table.at, OFFSET_SIZE);
    size_t entry = FIRST_ENTRY + (ENTRY_SIZE * field);
    if (!table.at || entry >= (uint16_t)tb_little_endian(table.buffer, list, ENTRY_SIZE))
        return 0;
    uint16_t offset = (uint16_t)tb_little_endian(table.buffer, list + entry, ENTRY_SIZE);
    return offset ? table.at + offset : 0;
}

tb_flat_table tb_flat_root(tb_str buffer)
{
    return (tb_flat_table){buffer, follow(buffer, 0)};
}

int64_t tb_flat_number(tb_flat_table table, size_t field, size_t size)
{
    size_t place = place_of(table, field);
    return place ? tb_little_endian(table.buffer, place, size) : 0;
}

tb_flat_table tb_flat_child(tb_flat_table table, size_t field)
{
    size_t place = place_of(table, field);
    return (tb_flat_table){table.buffer, place ? follow(table.buffer, place) : 0};
}

tb_flat_vector tb_flat_items(tb_flat_table table, size_t field, size_t item_size)
{
    size_t start = tb_flat_child(table, field).at;
    int64_t count = start ? tb_little_endian(table.buffer, start, OFFSET_SIZE) : 0;
    if (count <= 0 || (size_t)count > (table.buffer.len - start - OFFSET_SIZE) / item_size)
        return (tb_flat_vector){.buffer = table.buffer};
    return (tb_flat_vector){table.buffer, start + OFFSET_SIZE, (size_t)count};
}

tb_flat_table tb_flat_table_in(tb_flat_vector tables, size_t index)
{
    return (tb_flat_table){tables.buffer, follow(tables.buffer, tables.at + (OFFSET_SIZE * index))};
}
