#include "drivers/neo4j/structures.h"

#include "base/iso_time.h"
#include "os/clock.h"
#include "tool/graph_outline.h"

#define MAX_SECONDS INT64_C(40000000000000000)  /* from 1970: Cypher's years have nine digits */
#define MAX_ZONED_SECONDS INT64_C(100000000000) /* beyond this no rule of a zone means anything */

typedef struct {
    tb_arena *arena;
    tb_zone_cache *zones;
    const tb_value *fields;
    size_t count;
} structure;

/* Bolt 5 adds element ids after the other fields. Before it the number has to do. */
static tb_value element_id(const structure *self, size_t number_at, size_t id_at)
{
    if (id_at < self->count)
        return self->fields[id_at];
    return tb_string(tb_format(self->arena, "%lld", (long long)self->fields[number_at].integer));
}

static bool convert_node(const structure *self, tb_value *out)
{
    *out = tb_object();
    tb_object_add(self->arena, out, "elementId", element_id(self, 0, 3));
    tb_object_add(self->arena, out, "labels", self->fields[1]);
    tb_object_add(self->arena, out, "properties", self->fields[2]);
    return true;
}

static tb_value relationship(tb_arena *arena, tb_value id, tb_value type, tb_value properties)
{
    tb_value out = tb_object();
    tb_object_add(arena, &out, "elementId", id);
    tb_object_add(arena, &out, "type", type);
    tb_object_add(arena, &out, "properties", properties);
    return out;
}

static void add_ends(tb_arena *arena, tb_value *relationship, tb_value start, tb_value end)
{
    tb_object_add(arena, relationship, "startElementId", start);
    tb_object_add(arena, relationship, "endElementId", end);
}

static bool convert_relationship(const structure *self, tb_value *out)
{
    *out = relationship(self->arena, element_id(self, 0, 5), self->fields[3], self->fields[4]);
    add_ends(self->arena, out, element_id(self, 1, 6), element_id(self, 2, 7));
    return true;
}

static bool convert_unbound_relationship(const structure *self, tb_value *out)
{
    *out = relationship(self->arena, element_id(self, 0, 3), self->fields[1], self->fields[2]);
    return true;
}

/* NULL unless `list` has a node or a relationship at that index. */
static const tb_value *element_at(const tb_value *list, int64_t index)
{
    bool is_listed = index >= 0 && (uint64_t)index < list->array.count;
    return is_listed && tb_get(&list->array.items[index], "elementId") ? &list->array.items[index] : NULL;
}

/* The fields are the distinct nodes, the distinct relationships, and the steps. A step is two indices: that of a
 * relationship, counted from 1 and negative if it is walked backwards, and that of the next node. */
static bool convert_path(const structure *self, tb_value *out)
{
    const tb_value *steps = &self->fields[2], *node = element_at(&self->fields[0], 0);
    if (!node || steps->array.count % 2)
        return false;
    tb_value nodes = tb_array(), relationships = tb_array();
    tb_array_add(self->arena, &nodes, *node);
    for (size_t i = 0; i < steps->array.count; i += 2) {
        const tb_value *step = &steps->array.items[i];
        if (step[0].type != TB_INT || step[1].type != TB_INT)
            return false;
        bool is_forward = step[0].integer > 0;
        const tb_value *unbound = element_at(&self->fields[1], is_forward ? step[0].integer - 1 : ~step[0].integer);
        const tb_value *next = element_at(&self->fields[0], step[1].integer);
        if (!unbound || !next || !tb_get(unbound, "type") || !tb_get(unbound, "properties"))
            return false;
        tb_value bound = relationship(self->arena, *tb_get(unbound, "elementId"), *tb_get(unbound, "type"),
                                      *tb_get(unbound, "properties"));
        add_ends(self->arena, &bound, *tb_get(is_forward ? node : next, "elementId"),
                 *tb_get(is_forward ? next : node, "elementId"));
        tb_array_add(self->arena, &relationships, bound);
        tb_array_add(self->arena, &nodes, *next);
        node = next;
    }
    *out = tb_object();
    tb_object_add(self->arena, out, "nodes", nodes);
    tb_object_add(self->arena, out, "relationships", tb_null_if_empty(relationships));
    return true;
}

static bool convert_point(const structure *self, tb_value *out)
{
    static const char *const keys[] = {"srid", "x", "y", "z"};
    *out = tb_object();
    for (size_t i = 0; i < self->count && i < TB_COUNT(keys); i++)
        tb_object_add(self->arena, out, keys[i], self->fields[i]);
    return true;
}

static void write_date(const structure *self, tb_buf *text)
{
    tb_buf_add_iso_date(text, self->fields[0].integer);
}

static void write_time(const structure *self, tb_buf *text)
{
    tb_buf_add_iso_time(text, self->fields[0].integer);
    if (self->count > 1)
        tb_buf_add_iso_offset(text, (int32_t)self->fields[1].integer);
}

/* Its seconds count the local clock's time. Bolt 4 can send a zone with them. */
static void write_local_datetime(const structure *self, tb_buf *text)
{
    tb_buf_add_iso_datetime(text, self->fields[0].integer, (int32_t)self->fields[1].integer);
    if (self->count > 2 && self->fields[2].type == TB_INT)
        tb_buf_add_iso_offset(text, (int32_t)self->fields[2].integer);
    else if (self->count > 2)
        tb_buf_printf(text, "[%.*s]", TB_STR_ARG(self->fields[2].text));
}

/* 0 for a zone that this machine lacks: the moment is then written in UTC, and is as exact. */
static int32_t offset_in_zone(tb_zone_cache *zones, tb_str name, int64_t moment)
{
    if (!zones || moment < -MAX_ZONED_SECONDS || moment > MAX_ZONED_SECONDS)
        return 0;
    const tb_zone *zone = tb_zone_cache_get(zones, name);
    return zone ? (int32_t)tb_zone_offset_at(zone, moment) : 0;
}

/* Its seconds count UTC, and the third field is an offset or a zone's name. */
static void write_moment(const structure *self, tb_buf *text)
{
    int64_t seconds = self->fields[0].integer;
    const tb_value *zone = &self->fields[2];
    int32_t offset = zone->type == TB_INT ? (int32_t)zone->integer : offset_in_zone(self->zones, zone->text, seconds);
    tb_buf_add_iso_datetime(text, seconds + offset, (int32_t)self->fields[1].integer);
    tb_buf_add_iso_offset(text, offset);
    if (zone->type == TB_STRING)
        tb_buf_printf(text, "[%.*s]", TB_STR_ARG(zone->text));
}

static void write_duration(const structure *self, tb_buf *text)
{
    const tb_value *fields = self->fields;
    tb_division nanoseconds = tb_divide_down(fields[3].integer, TB_SECOND); /* not every server carries them over */
    int64_t seconds = (int64_t)((uint64_t)fields[2].integer + (uint64_t)nanoseconds.whole);
    tb_buf_add_iso_duration(text, fields[0].integer, fields[1].integer, seconds, (int32_t)nanoseconds.rest);
}

/* `fields` has a letter for each: an Integer, a count of sEconds, Nanoseconds, an Offset, a Float, a String, a List or
 * a Map. A structure becomes a value by `convert`, or else a string by `write`. */
static const struct {
    char tag;
    const char *fields;
    bool (*convert)(const structure *self, tb_value *out);
    void (*write)(const structure *self, tb_buf *text);
} forms[] = {
    {'N', "ILMS", .convert = convert_node},
    {'N', "ILM", .convert = convert_node},
    {'R', "IIISMSSS", .convert = convert_relationship},
    {'R', "IIISM", .convert = convert_relationship},
    {'r', "ISMS", .convert = convert_unbound_relationship},
    {'r', "ISM", .convert = convert_unbound_relationship},
    {TB_BOLT_PATH_TAG, "LLL", .convert = convert_path},
    {'X', "IFF", .convert = convert_point},
    {'Y', "IFFF", .convert = convert_point},
    {'D', "I", .write = write_date},
    {'t', "I", .write = write_time},
    {'T', "IO", .write = write_time},
    {'d', "EN", .write = write_local_datetime},
    {'F', "ENO", .write = write_local_datetime},
    {'f', "ENS", .write = write_local_datetime},
    {'I', "ENO", .write = write_moment},
    {'i', "ENS", .write = write_moment},
    {'E', "IIII", .write = write_duration},
};

static bool is_within(const tb_value *field, int64_t least, int64_t most)
{
    return field->type == TB_INT && field->integer >= least && field->integer <= most;
}

static bool suits_letter(const tb_value *field, char letter)
{
    switch (letter) {
    case 'I':
        return field->type == TB_INT;
    case 'E':
        return is_within(field, -MAX_SECONDS, MAX_SECONDS);
    case 'N':
        return is_within(field, 0, TB_SECOND - 1);
    case 'O':
        return is_within(field, -TB_SECONDS_PER_DAY, TB_SECONDS_PER_DAY);
    case 'F':
        return field->type == TB_FLOAT;
    case 'S':
        return field->type == TB_STRING;
    case 'L':
        return field->type == TB_ARRAY;
    default:
        return field->type == TB_OBJECT;
    }
}

static bool suits(const structure *self, const char *letters)
{
    if (strlen(letters) != self->count)
        return false;
    for (size_t i = 0; i < self->count; i++)
        if (!suits_letter(&self->fields[i], letters[i]))
            return false;
    return true;
}

bool tb_bolt_convert_structure(tb_arena *arena, tb_zone_cache *zones, char tag, const tb_value *fields, tb_value *out)
{
    structure self = {arena, zones, fields->array.items, fields->array.count};
    for (size_t i = 0; i < TB_COUNT(forms); i++) {
        if (forms[i].tag != tag || !suits(&self, forms[i].fields))
            continue;
        if (forms[i].convert)
            return forms[i].convert(&self, out);
        tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
        forms[i].write(&self, &text);
        *out = tb_string(tb_buf_str(&text));
        return true;
    }
    return false;
}
