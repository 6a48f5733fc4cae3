#include "drivers/hosted/firestore_values.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/number.h"

static tb_value wrapped(tb_arena *arena, const char *key, tb_value inner)
{
    tb_value value = tb_object();
    tb_object_add(arena, &value, key, inner);
    return value;
}

bool tb_firestore_name(const tb_firestore_encoder *encoder, tb_str path, bool is_document, tb_str *name)
{
    const char *kind = is_document ? "document" : "collection";
    if (tb_str_starts(path, "projects/") && tb_str_contains(path, "/databases/") && tb_str_contains(path, "/documents"))
        return tb_fail(encoder->err, TB_ERR_TOOL, "a %s's path is relative: leave out projects/.../documents/", kind);
    size_t count = 0;
    for (tb_str rest = path.data ? path : TB_STR(""), part; tb_str_next(&rest, '/', &part); count++)
        if (!part.len || tb_str_is(part, ".") || tb_str_is(part, "..") || tb_str_has_nul(part))
            return tb_fail(encoder->err, TB_ERR_TOOL, "a %s's path has no empty, \".\" or \"..\" part", kind);
    if ((count % 2 == 0) != is_document)
        return tb_fail(encoder->err, TB_ERR_TOOL, "a %s's path has an %s number of parts, as in %s", kind,
                       is_document ? "even" : "odd", is_document ? "users/ana" : "users or users/ana/posts");
    *name = tb_format(encoder->arena, "%.*s/%.*s", TB_STR_ARG(encoder->root), TB_STR_ARG(path));
    return true;
}

/* Encoding */

static bool encode_list(const tb_firestore_encoder *encoder, const tb_value *list, tb_value *encoded)
{
    tb_value values = tb_array();
    for (size_t i = 0; list && i < list->array.count; i++) {
        tb_value item;
        if (!tb_firestore_encode(encoder, &list->array.items[i], &item))
            return false;
        tb_array_add(encoder->arena, &values, item);
    }
    *encoded = wrapped(encoder->arena, "arrayValue", wrapped(encoder->arena, "values", values));
    return true;
}

static bool encode_map(const tb_firestore_encoder *encoder, const tb_value *map, tb_value *encoded)
{
    tb_value fields = tb_object();
    for (size_t i = 0; map && i < map->object.count; i++) {
        tb_member field = {.key = map->object.items[i].key};
        if (!tb_firestore_encode(encoder, &map->object.items[i].value, &field.value))
            return tb_wrap(encoder->err, "field \"%.*s\"", TB_STR_ARG(field.key));
        TB_PUSH(encoder->arena, &fields.object, field);
    }
    *encoded = wrapped(encoder->arena, "mapValue", wrapped(encoder->arena, "fields", fields));
    return true;
}

static tb_value integer_value(tb_arena *arena, int64_t integer)
{
    return wrapped(arena, "integerValue", tb_string(tb_format(arena, "%lld", (long long)integer)));
}

static bool encode_reference(const tb_firestore_encoder *encoder, tb_str path, tb_value *encoded)
{
    bool is_full_name = tb_str_starts(path, "projects/") && tb_str_contains(path, "/documents/");
    if (!is_full_name && !tb_firestore_name(encoder, path, true, &path))
        return false;
    *encoded = wrapped(encoder->arena, "referenceValue", tb_string(path));
    return true;
}

/* An empty list or map may come without its inner member, as Firestore itself writes it. */
static bool has_inner(const tb_value *outer, const char *key, tb_type type)
{
    return outer->type == TB_OBJECT && (!outer->object.count || tb_is(tb_get(outer, key), type));
}

/* The service checks what is inside a time, bytes and a point. */
static bool encode_wrapped(const tb_firestore_encoder *encoder, const tb_value *given, tb_value *encoded)
{
    tb_str type = given->object.items[0].key;
    const tb_value *inner = &given->object.items[0].value;
    int64_t integer;
    if (tb_str_is(type, "nullValue"))
        return tb_firestore_encode(encoder, &(tb_value){.type = TB_NULL}, encoded);
    if (tb_str_is(type, "arrayValue") && has_inner(inner, "values", TB_ARRAY))
        return encode_list(encoder, tb_get(inner, "values"), encoded);
    if (tb_str_is(type, "mapValue") && has_inner(inner, "fields", TB_OBJECT))
        return encode_map(encoder, tb_get(inner, "fields"), encoded);
    if (tb_str_is(type, "referenceValue") && inner->type == TB_STRING)
        return encode_reference(encoder, inner->text, encoded);
    if (tb_str_is(type, "integerValue") && (tb_as_int(inner, &integer) || tb_parse_int(tb_as_str(inner), &integer))) {
        *encoded = integer_value(encoder->arena, integer);
        return true;
    }
    bool is_text = tb_words_index(TB_WORDS("stringValue", "timestampValue", "bytesValue", "doubleValue"), type) >= 0;
    bool fits = (is_text && inner->type == TB_STRING) || (tb_str_is(type, "doubleValue") && tb_is_number(inner)) ||
                (tb_str_is(type, "booleanValue") && inner->type == TB_BOOL) ||
                (tb_str_is(type, "geoPointValue") && inner->type == TB_OBJECT);
    *encoded = *given;
    if (!fits)
        return tb_fail(encoder->err, TB_ERR_TOOL, "its %.*s is not of that type", TB_STR_ARG(type));
    return true;
}

static bool is_wrapped(const tb_value *given)
{
    const char *const *types =
        TB_WORDS("nullValue", "booleanValue", "integerValue", "doubleValue", "timestampValue", "stringValue",
                 "bytesValue", "referenceValue", "geoPointValue", "arrayValue", "mapValue");
    return given->object.count == 1 && tb_words_index(types, given->object.items[0].key) >= 0;
}

/* 2.0 stays a double, as it was written. */
static bool is_integer(const tb_value *number, int64_t *integer)
{
    return number->type == TB_INT ? tb_as_int(number, integer)
                                  : number->type == TB_NUMBER && tb_parse_int(number->text, integer);
}

bool tb_firestore_encode(const tb_firestore_encoder *encoder, const tb_value *given, tb_value *encoded)
{
    tb_arena *arena = encoder->arena;
    int64_t integer;
    if (given->type == TB_OBJECT)
        return is_wrapped(given) ? encode_wrapped(encoder, given, encoded) : encode_map(encoder, given, encoded);
    if (given->type == TB_ARRAY)
        return encode_list(encoder, given, encoded);
    if (given->type == TB_NULL)
        *encoded = wrapped(arena, "nullValue", tb_string(TB_STR("NULL_VALUE")));
    else if (is_integer(given, &integer))
        *encoded = integer_value(arena, integer);
    else if (tb_is_number(given))
        *encoded = wrapped(arena, "doubleValue", *given);
    else
        *encoded = wrapped(arena, given->type == TB_BOOL ? "booleanValue" : "stringValue", *given);
    return true;
}

/* Decoding */

static tb_value decode(tb_arena *arena, const tb_value *value);

static tb_value decode_list(tb_arena *arena, const tb_value *values)
{
    tb_value list = tb_array();
    if (tb_is(values, TB_ARRAY))
        TB_EACH (item, values->array)
            tb_array_add(arena, &list, decode(arena, item));
    return list;
}

/* A coordinate of 0 is left out on the wire. */
static tb_value decode_point(tb_arena *arena, const tb_value *point)
{
    tb_value plain = tb_object();
    for (const char *const *key = TB_WORDS("latitude", "longitude"); *key; key++) {
        double degrees = 0;
        tb_as_float(tb_get(point, *key), &degrees);
        tb_object_add(arena, &plain, *key, tb_float(degrees));
    }
    return plain;
}

static tb_value decode(tb_arena *arena, const tb_value *value)
{
    if (!tb_is(value, TB_OBJECT) || value->object.count != 1 || tb_get(value, "nullValue"))
        return (tb_value){.type = TB_NULL};
    tb_str type = value->object.items[0].key;
    const tb_value *inner = &value->object.items[0].value;
    int64_t integer;
    double real;
    if (tb_str_is(type, "integerValue") && tb_parse_int(tb_as_str(inner), &integer))
        return tb_int(integer);
    if (tb_str_is(type, "doubleValue") && tb_as_float(inner, &real))
        return tb_float(real);
    if (tb_str_is(type, "timestampValue"))
        return tb_string(tb_shortest_time(arena, tb_as_str(inner)));
    if (tb_str_is(type, "geoPointValue"))
        return decode_point(arena, inner);
    if (tb_str_is(type, "arrayValue"))
        return decode_list(arena, tb_get(inner, "values"));
    if (!tb_str_is(type, "mapValue"))
        return *inner;
    if (tb_str_is(tb_as_str(tb_get_path(inner, "fields.__type__.stringValue")), "__vector__"))
        return decode(arena, tb_get_path(inner, "fields.value"));
    return tb_firestore_decode_fields(arena, tb_get(inner, "fields"));
}

tb_value tb_firestore_decode_fields(tb_arena *arena, const tb_value *fields)
{
    tb_value map = tb_object();
    if (tb_is(fields, TB_OBJECT))
        TB_EACH (field, fields->object)
            TB_PUSH(arena, &map.object, (tb_member){field->key, decode(arena, &field->value)});
    return map;
}
