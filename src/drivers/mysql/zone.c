/* Reads the first, 32-bit block of a TZif file (RFC 8536), which covers the years 1902 to 2037. */
#include "drivers/mysql/zone.h"

#include "base/clock.h"
#include "base/system.h"

#include <stdlib.h>

enum { HEADER_SIZE = 44, CHANGE_COUNT_AT = 32, TYPE_COUNT_AT = 36, TYPE_SIZE = 6, MAX_FILE_SIZE = 1 << 16 };

struct tb_zone {
    size_t change_count;
    const unsigned char *moments, *type_indexes, *types; /* NULL for the process's zone */
};

static uint32_t read_word(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

const tb_zone *tb_zone_read(tb_arena *arena, tb_str file)
{
    if (file.len < HEADER_SIZE || !tb_str_starts(file, "TZif"))
        return NULL;
    const unsigned char *bytes = (const unsigned char *)file.data;
    uint64_t changes = read_word(bytes + CHANGE_COUNT_AT), types = read_word(bytes + TYPE_COUNT_AT);
    if (!types || HEADER_SIZE + changes * 5 + types * TYPE_SIZE > file.len)
        return NULL;
    tb_zone *zone = TB_NEW(arena, tb_zone);
    *zone =
        (tb_zone){changes, bytes + HEADER_SIZE, bytes + HEADER_SIZE + changes * 4, bytes + HEADER_SIZE + changes * 5};
    for (size_t i = 0; i < changes; i++)
        if (zone->type_indexes[i] >= types)
            return NULL;
    return zone;
}

const tb_zone *tb_zone_load(tb_arena *arena, tb_str name, tb_error *err)
{
    if (tb_str_is(name, "Local"))
        return TB_NEW(arena, tb_zone);
    const char *folder = getenv("TZDIR");
    if (!folder || !*folder)
        folder = "/usr/share/zoneinfo";
    const char *path = tb_format(arena, "%s/%.*s", folder, TB_STR_ARG(name)).data;
    tb_str file;
    const tb_zone *zone = tb_read_file(arena, path, MAX_FILE_SIZE, &file, err) ? tb_zone_read(arena, file) : NULL;
    if (!zone)
        tb_error_set(err, TB_ERR_CONFIG, "must be UTC, Local or a zone in %s (TZDIR names another folder)", folder);
    return zone;
}

static long offset_at(const tb_zone *zone, int64_t moment)
{
    if (!zone->types)
        return tb_local_offset(moment);
    size_t passed = zone->change_count;
    while (passed && (int32_t)read_word(zone->moments + (passed - 1) * 4) > moment)
        passed--;
    return (int32_t)read_word(zone->types + (size_t)(passed ? zone->type_indexes[passed - 1] : 0) * TYPE_SIZE);
}

long tb_zone_offset(const tb_zone *zone, struct tm clock)
{
    int64_t as_utc = timegm(&clock);
    return offset_at(zone, as_utc - offset_at(zone, as_utc));
}
