#include "drivers/mongodb/documents.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "drivers/mongodb/operators.h"

#include <math.h>

#define LAST_MILLISECOND_OF_9999 INT64_C(253402300799999)

static bool append_children(tb_arena *arena, bson_t *document, const tb_value *value, tb_error *err);
static bool read_children(tb_arena *arena, bson_iter_t *iter, tb_value *out, size_t depth, tb_error *err);

static void destroy(void *document)
{
    bson_destroy(document);
}

bson_t *tb_bson_new(tb_arena *arena)
{
    bson_t *document = bson_new();
    tb_arena_defer(arena, destroy, document);
    return document;
}

static bool spells_a_type(const tb_value *object)
{
    tb_str key = object->object.count ? object->object.items[0].key : TB_STR("");
    return tb_str_skip(&key, "$") &&
           (tb_mongo_names_data_type(key) || tb_words_index(TB_WORDS("regularExpression", "code", "symbol", "minKey",
                                                                     "maxKey", "undefined", "dbPointer"),
                                                            key) >= 0);
}

/* libbson's reader gets only these, since it would take the operator $regex for the legacy spelling of a type.
 * It cannot read a time with an offset such as +01:00, or with microseconds. */
static bool append_typed(tb_arena *arena, bson_t *document, tb_str key, const tb_value *value, tb_error *err)
{
    tb_str date = value->object.count == 1 ? tb_as_str(tb_get(value, "$date")) : (tb_str){0};
    int64_t time;
    if (date.data && (tb_str_has_nul(date) || !tb_parse_time(tb_str_copy(arena, date).data, &time)))
        return tb_fail(err, TB_ERR_TOOL, "\"$date\" must be a time such as 2024-01-02T03:04:05Z");
    if (date.data) {
        if (!bson_append_date_time(document, key.data, (int)key.len, time))
            return tb_fail(err, TB_ERR_TOOL, "the document is too large");
        return true;
    }
    tb_buf json = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_writef(&json, "{\"value\":%p}", (const void *)value);
    bson_error_t error;
    bson_iter_t iter;
    bson_t *holder = bson_new_from_json((const uint8_t *)json.data, (ssize_t)json.len, &error);
    bool ok = holder && bson_iter_init_find(&iter, holder, "value") &&
              bson_append_iter(document, key.data, (int)key.len, &iter);
    bson_destroy(holder);
    if (!ok)
        return tb_fail(err, TB_ERR_TOOL, "invalid Extended JSON under \"%.*s\"",
                       TB_STR_ARG(value->object.items[0].key));
    return true;
}

static bool append_nested(tb_arena *arena, bson_t *document, tb_str key, const tb_value *value, tb_error *err)
{
    bson_t child;
    bool is_array = value->type == TB_ARRAY;
    if (!(is_array ? bson_append_array_begin(document, key.data, (int)key.len, &child)
                   : bson_append_document_begin(document, key.data, (int)key.len, &child)))
        return tb_fail(err, TB_ERR_TOOL, "the document is too large");
    bool ok = append_children(arena, &child, value, err);
    if (is_array)
        bson_append_array_end(document, &child);
    else
        bson_append_document_end(document, &child);
    return ok;
}

static bool append_number(bson_t *document, tb_str key, const tb_value *value)
{
    int64_t integer;
    double real;
    if (value->type == TB_NUMBER ? tb_parse_int(value->text, &integer) : tb_as_int(value, &integer))
        return integer == (int32_t)integer ? bson_append_int32(document, key.data, (int)key.len, (int32_t)integer)
                                           : bson_append_int64(document, key.data, (int)key.len, integer);
    return tb_as_float(value, &real) && bson_append_double(document, key.data, (int)key.len, real);
}

static bool append_scalar(bson_t *document, tb_str key, const tb_value *value)
{
    if (value->type == TB_STRING)
        return bson_append_utf8(document, key.data, (int)key.len, value->text.data, (int)value->text.len);
    if (value->type == TB_BOOL)
        return bson_append_bool(document, key.data, (int)key.len, value->boolean);
    return value->type == TB_NULL ? bson_append_null(document, key.data, (int)key.len)
                                  : append_number(document, key, value);
}

static bool append_value(tb_arena *arena, bson_t *document, tb_str key, const tb_value *value, tb_error *err)
{
    if (tb_str_has_nul(key))
        return tb_fail(err, TB_ERR_TOOL, "a key may not contain a NUL character");
    if (value->type == TB_OBJECT && spells_a_type(value))
        return append_typed(arena, document, key, value, err);
    if (value->type == TB_OBJECT || value->type == TB_ARRAY)
        return append_nested(arena, document, key, value, err);
    if (!append_scalar(document, key, value))
        return tb_fail(err, TB_ERR_TOOL, "%s is too large for BSON", tb_value_noun(value));
    return true;
}

static bool append_children(tb_arena *arena, bson_t *document, const tb_value *value, tb_error *err)
{
    for (size_t i = 0; value->type == TB_OBJECT && i < value->object.count; i++)
        if (!append_value(arena, document, value->object.items[i].key, &value->object.items[i].value, err))
            return false;
    for (size_t i = 0; value->type == TB_ARRAY && i < value->array.count; i++) {
        char digits[16];
        tb_str key;
        key.len = bson_uint32_to_string((uint32_t)i, &key.data, digits, sizeof digits);
        if (!append_value(arena, document, key, &value->array.items[i], err))
            return false;
    }
    return true;
}

bson_t *tb_bson_from_value(tb_arena *arena, const tb_value *value, tb_error *err)
{
    bson_t *document = tb_bson_new(arena);
    return append_children(arena, document, value, err) ? document : NULL;
}

static bool malformed(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the server sent a document that is malformed or nested too deeply");
}

static bool spell(tb_arena *arena, const char *type, tb_buf *text, tb_value *out)
{
    *out = tb_object();
    tb_object_add(arena, out, type, tb_string(tb_buf_str(text)));
    return true;
}

static bool read_rare_type(tb_arena *arena, const bson_iter_t *iter, tb_value *out, tb_error *err)
{
    bson_t *holder = bson_new();
    char *json = bson_append_iter(holder, "value", -1, iter) ? bson_as_relaxed_extended_json(holder, NULL) : NULL;
    const tb_value *value = json ? tb_get(tb_json_parse_reply(arena, tb_str_of(json), err), "value") : NULL;
    bson_free(json);
    bson_destroy(holder);
    if (!value)
        return malformed(err);
    *out = *value;
    return true;
}

/* The common types are converted here, because libbson prints 0.1 with twenty digits. */
static bool read_value(tb_arena *arena, const bson_iter_t *iter, tb_value *out, size_t depth, tb_error *err)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    bson_iter_t child;
    uint32_t len;
    int64_t time;
    switch (bson_iter_type(iter)) {
    case BSON_TYPE_NULL:
        *out = (tb_value){0};
        return true;
    case BSON_TYPE_BOOL:
        *out = tb_bool(bson_iter_bool(iter));
        return true;
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        *out = tb_int(bson_iter_as_int64(iter));
        return true;
    case BSON_TYPE_DOUBLE:
        *out = tb_float(bson_iter_double(iter));
        if (isfinite(out->real))
            return true;
        tb_buf_add_float(&text, out->real);
        return spell(arena, "$numberDouble", &text, out);
    case BSON_TYPE_UTF8:
        *out = tb_string((tb_str){bson_iter_utf8(iter, &len), 0});
        out->text.len = len;
        return true;
    case BSON_TYPE_OID:
        tb_buf_add_hex(&text, (tb_str){(const char *)bson_iter_oid(iter)->bytes, sizeof(bson_oid_t)});
        return spell(arena, "$oid", &text, out);
    case BSON_TYPE_DATE_TIME:
        time = bson_iter_date_time(iter);
        if (time < 0 || time > LAST_MILLISECOND_OF_9999)
            return read_rare_type(arena, iter, out, err);
        tb_buf_add_utc_time(&text, time / 1000, (int32_t)(time % 1000 * TB_MILLISECOND));
        return spell(arena, "$date", &text, out);
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        *out = bson_iter_type(iter) == BSON_TYPE_ARRAY ? tb_array() : tb_object();
        return bson_iter_recurse(iter, &child) ? read_children(arena, &child, out, depth + 1, err) : malformed(err);
    default:
        return read_rare_type(arena, iter, out, err);
    }
}

static bool read_children(tb_arena *arena, bson_iter_t *iter, tb_value *out, size_t depth, tb_error *err)
{
    if (depth > TB_MAX_DEPTH)
        return malformed(err);
    while (bson_iter_next(iter)) {
        tb_value value;
        if (!read_value(arena, iter, &value, depth, err))
            return false;
        if (out->type == TB_ARRAY)
            tb_array_add(arena, out, value);
        else
            tb_object_add(arena, out, bson_iter_key(iter), value);
    }
    if (iter->err_off)
        return malformed(err);
    return true;
}

bool tb_bson_to_value(tb_arena *arena, const bson_t *document, tb_value *out, tb_error *err)
{
    bson_iter_t iter;
    *out = tb_object();
    return bson_iter_init(&iter, document) ? read_children(arena, &iter, out, 0, err) : malformed(err);
}
