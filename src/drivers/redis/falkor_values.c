#include "drivers/redis/falkor_values.h"

#include "base/iso_time.h"
#include "base/number.h"
#include "os/clock.h"
#include "tool/graph.h"
#include "tool/graph_outline.h"

#include <math.h>
#include <time.h>

/* The server reads a parameter as a C string, and has no way to write a backtick within a name. */
static bool write_name(tb_buf *out, tb_str name, tb_error *err)
{
    if (!name.len || tb_str_has_nul(name) || tb_str_contains(name, "`"))
        return tb_fail(err, TB_ERR_TOOL, "FalkorDB takes no key that is empty, or has a backtick or a NUL character");
    tb_buf_printf(out, "`%.*s`", TB_STR_ARG(name));
    return true;
}

static bool write_string(tb_buf *out, tb_str text, tb_error *err)
{
    if (tb_str_has_nul(text))
        return tb_fail(err, TB_ERR_TOOL, "FalkorDB takes no text with a NUL character");
    tb_buf_add_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '"' || text.data[i] == '\\')
            tb_buf_add_char(out, '\\');
        tb_buf_add_char(out, text.data[i]);
    }
    tb_buf_add_char(out, '"');
    return true;
}

static void write_float(tb_buf *out, double real)
{
    size_t start = out->len;
    tb_buf_add_float(out, real);
    tb_str written = tb_str_from(tb_buf_str(out), start);
    if (!tb_str_contains(written, ".") && !tb_str_contains(written, "e")) /* or it would be an integer */
        tb_buf_add_text(out, ".0");
}

static bool write_value(tb_buf *out, const tb_value *value, tb_error *err)
{
    tb_value number;
    switch (value->type) {
    case TB_NULL:
        tb_buf_add_text(out, "null");
        return true;
    case TB_BOOL:
        tb_buf_add_text(out, value->boolean ? "true" : "false");
        return true;
    case TB_INT:
        tb_buf_add_int(out, value->integer);
        return true;
    case TB_FLOAT:
        write_float(out, value->real);
        return true;
    case TB_NUMBER:
        return tb_graph_number(value->text, &number, err) && write_value(out, &number, err);
    case TB_ARRAY:
        tb_buf_add_char(out, '[');
        TB_EACH (item, value->array) {
            tb_buf_add_text(out, item == value->array.items ? "" : ",");
            if (!write_value(out, item, err))
                return false;
        }
        tb_buf_add_char(out, ']');
        return true;
    case TB_OBJECT:
        tb_buf_add_char(out, '{');
        TB_EACH (member, value->object) {
            tb_buf_add_text(out, member == value->object.items ? "" : ",");
            if (!write_name(out, member->key, err))
                return false;
            tb_buf_add_char(out, ':');
            if (!write_value(out, &member->value, err))
                return false;
        }
        tb_buf_add_char(out, '}');
        return true;
    default:
        return write_string(out, value->text, err);
    }
}

bool tb_falkor_write_params(tb_buf *out, const tb_value *params, tb_error *err)
{
    tb_buf_add_text(out, params->object.count ? "CYPHER " : "");
    TB_EACH (param, params->object) {
        if (!write_name(out, param->key, err))
            return false;
        tb_buf_add_char(out, '=');
        if (!write_value(out, &param->value, err))
            return tb_wrap(err, "parameter \"%.*s\"", TB_STR_ARG(param->key));
        tb_buf_add_char(out, ' ');
    }
    return true;
}

/* The numbers that a compact reply gives its types. */
enum {
    NULL_TYPE = 1,
    STRING,
    INTEGER,
    BOOLEAN,
    DOUBLE,
    ARRAY,
    EDGE,
    NODE,
    PATH,
    MAP,
    POINT,
    VECTOR,
    DATETIME,
    DATE,
    TIME,
    DURATION,
};

/* The items of an array that has `count` of them, or NULL. */
static const tb_value *items_of(const tb_value *array, size_t count)
{
    return array->type == TB_ARRAY && array->array.count == count ? array->array.items : NULL;
}

static bool decode_typed(const tb_falkor_decoder *decoder, const tb_value *type, const tb_value *value, tb_value *out,
                         tb_error *err);

static bool decode_name(const tb_falkor_decoder *decoder, tb_falkor_name_kind kind, const tb_value *id, tb_value *name,
                        tb_error *err)
{
    int64_t number;
    if (!tb_as_int(id, &number))
        return tb_falkor_fail_malformed(err);
    name->type = TB_STRING;
    return decoder->name_of(decoder->context, kind, number, &name->text, err);
}

/* Each is [key, type, value]. */
static bool add_properties(const tb_falkor_decoder *decoder, const tb_value *list, tb_value *entity, tb_error *err)
{
    if (list->type != TB_ARRAY)
        return tb_falkor_fail_malformed(err);
    tb_value properties = tb_object();
    TB_EACH (property, list->array) {
        const tb_value *parts = items_of(property, 3);
        tb_value key, value;
        if (!parts)
            return tb_falkor_fail_malformed(err);
        if (!decode_name(decoder, TB_FALKOR_PROPERTY, &parts[0], &key, err) ||
            !decode_typed(decoder, &parts[1], &parts[2], &value, err))
            return false;
        TB_PUSH(decoder->arena, &properties.object, (tb_member){key.text, value});
    }
    tb_object_add(decoder->arena, entity, "properties", properties);
    return true;
}

static bool decode_node(const tb_falkor_decoder *decoder, const tb_value *value, tb_value *out, tb_error *err)
{
    const tb_value *parts = items_of(value, 3);
    if (!parts || parts[1].type != TB_ARRAY)
        return tb_falkor_fail_malformed(err);
    tb_value labels = tb_array(), label;
    TB_EACH (id, parts[1].array) {
        if (!decode_name(decoder, TB_FALKOR_LABEL, id, &label, err))
            return false;
        tb_array_add(decoder->arena, &labels, label);
    }
    *out = tb_object();
    tb_object_add(decoder->arena, out, "id", parts[0]);
    tb_object_add(decoder->arena, out, "labels", labels);
    return add_properties(decoder, &parts[2], out, err);
}

static bool decode_edge(const tb_falkor_decoder *decoder, const tb_value *value, tb_value *out, tb_error *err)
{
    const tb_value *parts = items_of(value, 5);
    tb_value type;
    if (!parts)
        return tb_falkor_fail_malformed(err);
    if (!decode_name(decoder, TB_FALKOR_EDGE_TYPE, &parts[1], &type, err))
        return false;
    *out = tb_object();
    tb_object_add(decoder->arena, out, "id", parts[0]);
    tb_object_add(decoder->arena, out, "type", type);
    tb_object_add(decoder->arena, out, "sourceId", parts[2]);
    tb_object_add(decoder->arena, out, "destinationId", parts[3]);
    return add_properties(decoder, &parts[4], out, err);
}

static bool decode_path(const tb_falkor_decoder *decoder, const tb_value *value, tb_value *out, tb_error *err)
{
    const tb_value *parts = items_of(value, 2);
    tb_value nodes, edges;
    if (!parts)
        return tb_falkor_fail_malformed(err);
    if (!tb_falkor_decode(decoder, &parts[0], &nodes, err) || !tb_falkor_decode(decoder, &parts[1], &edges, err))
        return false;
    *out = tb_object();
    tb_object_add(decoder->arena, out, "nodes", nodes);
    tb_object_add(decoder->arena, out, "edges", edges.type == TB_ARRAY ? tb_null_if_empty(edges) : edges);
    return true;
}

/* A number, or its text as C writes it. */
static bool decode_double(const tb_value *value, tb_value *out, tb_error *err)
{
    tb_str text = tb_as_str(value), unsigned_text = text;
    bool is_negative = tb_str_skip(&unsigned_text, "-"), is_nan = tb_str_is_nocase(unsigned_text, "nan");
    *out = tb_float(is_nan ? NAN : is_negative ? -INFINITY : INFINITY);
    if (is_nan || tb_words_index(TB_WORDS("inf", "Infinity"), unsigned_text) >= 0)
        return true;
    if (!tb_as_float(value, &out->real) && !tb_parse_float(text, &out->real))
        return tb_falkor_fail_malformed(err);
    return true;
}

static bool decode_point(const tb_falkor_decoder *decoder, const tb_value *value, tb_value *out, tb_error *err)
{
    const tb_value *parts = items_of(value, 2);
    tb_value latitude, longitude;
    if (!parts)
        return tb_falkor_fail_malformed(err);
    if (!decode_double(&parts[0], &latitude, err) || !decode_double(&parts[1], &longitude, err))
        return false;
    *out = tb_object();
    tb_object_add(decoder->arena, out, "latitude", latitude);
    tb_object_add(decoder->arena, out, "longitude", longitude);
    return true;
}

static bool decode_list(const tb_falkor_decoder *decoder, bool is_vector, const tb_value *value, tb_value *out,
                        tb_error *err)
{
    if (value->type != TB_ARRAY)
        return tb_falkor_fail_malformed(err);
    *out = tb_array();
    TB_EACH (each, value->array) {
        tb_value item;
        if (!(is_vector ? decode_double(each, &item, err) : tb_falkor_decode(decoder, each, &item, err)))
            return false;
        tb_array_add(decoder->arena, out, is_vector ? tb_float(tb_widen_float((float)item.real)) : item);
    }
    return true;
}

/* Keys and cells take turns. */
static bool decode_map(const tb_falkor_decoder *decoder, const tb_value *value, tb_value *out, tb_error *err)
{
    if (value->type != TB_ARRAY || value->array.count % 2)
        return tb_falkor_fail_malformed(err);
    *out = tb_object();
    for (size_t i = 0; i < value->array.count; i += 2) {
        tb_value item;
        if (!tb_falkor_decode(decoder, &value->array.items[i + 1], &item, err))
            return false;
        TB_PUSH(decoder->arena, &out->object, (tb_member){tb_as_str(&value->array.items[i]), item});
    }
    return true;
}

/* The server keeps a duration as the moment which it leads to from the start of 1970. */
static void write_duration(tb_buf *text, int64_t seconds)
{
    struct tm end = {0};
    gmtime_r(&(time_t){seconds}, &end);
    tb_buf_add_iso_duration(text, ((int64_t)end.tm_year - 70) * 12 + end.tm_mon, end.tm_mday - 1,
                            tb_divide_down(seconds, TB_SECONDS_PER_DAY).rest, 0);
}

/* Each is a count of seconds since 1970. */
static bool decode_temporal(tb_arena *arena, int64_t type, const tb_value *value, tb_value *out, tb_error *err)
{
    int64_t seconds;
    if (!tb_as_int(value, &seconds))
        return tb_falkor_fail_malformed(err);
    tb_division days = tb_divide_down(seconds, TB_SECONDS_PER_DAY);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    if (type == DATE)
        tb_buf_add_iso_date(&text, days.whole);
    else if (type == TIME)
        tb_buf_add_iso_time(&text, days.rest * TB_SECOND);
    else if (type == DATETIME)
        tb_buf_add_iso_datetime(&text, seconds, 0);
    else
        write_duration(&text, seconds);
    *out = tb_string(tb_buf_str(&text));
    return true;
}

static bool decode_typed(const tb_falkor_decoder *decoder, const tb_value *type, const tb_value *value, tb_value *out,
                         tb_error *err)
{
    int64_t number = 0;
    tb_as_int(type, &number);
    switch (number) {
    case NULL_TYPE:
    case STRING:
    case INTEGER:
        *out = *value;
        return true;
    case BOOLEAN:
        *out = tb_bool(tb_is_true(value) || tb_str_is(tb_as_str(value), "true"));
        return true;
    case DOUBLE:
        return decode_double(value, out, err);
    case ARRAY:
    case VECTOR:
        return decode_list(decoder, number == VECTOR, value, out, err);
    case EDGE:
        return decode_edge(decoder, value, out, err);
    case NODE:
        return decode_node(decoder, value, out, err);
    case PATH:
        return decode_path(decoder, value, out, err);
    case MAP:
        return decode_map(decoder, value, out, err);
    case POINT:
        return decode_point(decoder, value, out, err);
    case DATETIME:
    case DATE:
    case TIME:
    case DURATION:
        return decode_temporal(decoder->arena, number, value, out, err);
    default:
        return tb_falkor_fail_malformed(err);
    }
}

bool tb_falkor_decode(const tb_falkor_decoder *decoder, const tb_value *cell, tb_value *out, tb_error *err)
{
    const tb_value *parts = items_of(cell, 2);
    return parts ? decode_typed(decoder, &parts[0], &parts[1], out, err) : tb_falkor_fail_malformed(err);
}
