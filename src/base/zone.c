/* Reads a TZif file (RFC 8536): a table of changes in 32 bits, and from version 2 on another in 64 bits and a rule for
 * the years after it. A "slim" file leaves the first table empty, and ends the second as soon as the rule holds. */
#include "base/zone.h"

#include "base/clock.h"
#include "base/system.h"
#include "base/zone_rule.h"
#include "os/file.h"

#include <stdlib.h>

enum { HEADER_SIZE = 44, VERSION_AT = 4, COUNTS_AT = 20, TYPE_SIZE = 6, MAX_FILE_SIZE = 1 << 16 };
enum { MAX_NAME_LENGTH = 64, MAX_CACHED_ZONES = 1000 };

/* The counts of a header, in its order. */
enum { UNIVERSAL_MARKS, STANDARD_MARKS, LEAP_SECONDS, CHANGES, TYPES, NAME_BYTES, COUNT_KINDS };

struct tb_zone {
    size_t change_count, moment_size;
    const unsigned char *moments, *type_indexes, *types; /* NULL for the process's zone */
    bool has_rule;
    tb_zone_rule rule; /* from the last change on */
};

static int64_t read_signed(const unsigned char *bytes, size_t size)
{
    uint64_t number = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return (int64_t)number;
}

/* Takes a header and its tables off `file`. */
static bool take_block(tb_str *file, size_t moment_size, tb_zone *zone)
{
    if (file->len < HEADER_SIZE || !tb_str_starts(*file, "TZif"))
        return false;
    const unsigned char *bytes = (const unsigned char *)file->data;
    uint64_t counts[COUNT_KINDS];
    for (size_t i = 0; i < COUNT_KINDS; i++)
        counts[i] = (uint32_t)read_signed(bytes + COUNTS_AT + i * 4, 4);
    uint64_t size = HEADER_SIZE + counts[CHANGES] * (moment_size + 1) + counts[TYPES] * TYPE_SIZE + counts[NAME_BYTES] +
                    counts[LEAP_SECONDS] * (moment_size + 4) + counts[STANDARD_MARKS] + counts[UNIVERSAL_MARKS];
    if (!counts[TYPES] || size > file->len)
        return false;
    *zone = (tb_zone){.change_count = counts[CHANGES], .moment_size = moment_size, .moments = bytes + HEADER_SIZE};
    zone->type_indexes = zone->moments + zone->change_count * moment_size;
    zone->types = zone->type_indexes + zone->change_count;
    for (size_t i = 0; i < zone->change_count; i++)
        if (zone->type_indexes[i] >= counts[TYPES])
            return false;
    *file = tb_str_from(*file, size);
    return true;
}

const tb_zone *tb_zone_read(tb_arena *arena, tb_str file)
{
    tb_zone *zone = TB_NEW(arena, tb_zone);
    tb_str rest = file, rule;
    if (!take_block(&rest, sizeof(int32_t), zone))
        return NULL;
    if (!file.data[VERSION_AT])
        return zone;
    if (!take_block(&rest, sizeof(int64_t), zone) || !tb_str_skip(&rest, "\n"))
        return NULL;
    tb_str_next(&rest, '\n', &rule);
    zone->has_rule = rule.len > 0;
    return rest.data && (!zone->has_rule || tb_zone_rule_read(rule, &zone->rule)) ? zone : NULL;
}

const tb_zone *tb_zone_load(tb_arena *arena, tb_str name, tb_error *err)
{
    if (tb_str_is(name, "Local"))
        return TB_NEW(arena, tb_zone);
    const char *folder = getenv("TZDIR");
    if (!folder || !*folder)
        folder = TB_HAS_UNIX_FOLDERS ? "/usr/share/zoneinfo" : NULL;
    if (!folder) {
        tb_error_set(err, TB_ERR_CONFIG, "must be UTC or Local, unless TZDIR names a folder of zone files");
        return NULL;
    }
    const char *path = tb_format(arena, "%s/%.*s", folder, TB_STR_ARG(name)).data;
    tb_str file;
    const tb_zone *zone = tb_read_file(arena, path, MAX_FILE_SIZE, &file, err) ? tb_zone_read(arena, file) : NULL;
    if (!zone)
        tb_error_set(err, TB_ERR_CONFIG, "must be UTC, Local or a zone in %s (TZDIR names another folder)", folder);
    return zone;
}

static bool is_zone_name(tb_str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!tb_is_word(name.data[i]) && !memchr("/+-", name.data[i], 3))
            return false;
    return name.len > 0 && name.len < MAX_NAME_LENGTH;
}

const tb_zone *tb_zone_cache_get(tb_zone_cache *cache, tb_str name)
{
    const tb_zone **known = tb_map_get(&cache->by_name, name); /* a zone that is missing is remembered too */
    if (known)
        return *known;
    if (!is_zone_name(name) || cache->by_name.count >= MAX_CACHED_ZONES)
        return NULL;
    known = TB_NEW(cache->arena, const tb_zone *);
    *known = tb_zone_load(cache->arena, name, &(tb_error){.arena = cache->arena});
    tb_map_put(cache->arena, &cache->by_name, tb_str_copy(cache->arena, name), (const void *)known);
    return *known;
}

long tb_zone_offset_at(const tb_zone *zone, int64_t moment)
{
    if (!zone->types)
        return tb_local_offset(moment);
    size_t passed = zone->change_count;
    while (passed && read_signed(zone->moments + (passed - 1) * zone->moment_size, zone->moment_size) > moment)
        passed--;
    if (passed == zone->change_count && zone->has_rule)
        return tb_zone_rule_offset(&zone->rule, moment);
    return (long)read_signed(zone->types + (size_t)(passed ? zone->type_indexes[passed - 1] : 0) * TYPE_SIZE, 4);
}

long tb_zone_offset(const tb_zone *zone, struct tm clock)
{
    int64_t as_utc = timegm(&clock);
    return tb_zone_offset_at(zone, as_utc - tb_zone_offset_at(zone, as_utc));
}
