/* The built-in functions on Protocol Buffers messages in their JSON form.
 *
 * go_message gives a message as Go's encoding/json prints its generated struct, which is what upstream's results often
 * are. The JSON form does not tell a map from a message, or a 64-bit number from a text, so a shape says that. */
#include "base/iso_time.h"
#include "base/number.h"
#include "expr/syntax.h"

enum { NANOS_DIGITS = 9 };

static bool is_upper(char c)
{
    return c != tb_lower(c);
}

static char to_upper(char c)
{
    return (char)(tb_is_letter(c) ? c & ~0x20 : c);
}

static tb_str snake_name(tb_arena *arena, tb_str name)
{
    tb_buf made = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < name.len; i++) {
        if (is_upper(name.data[i]))
            tb_buf_add_char(&made, '_');
        tb_buf_add_char(&made, tb_lower(name.data[i]));
    }
    return tb_buf_str(&made);
}

static tb_str camel_name(tb_arena *arena, tb_str name, bool starts_upper)
{
    tb_buf made = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < name.len; i++) {
        bool starts_word = i ? name.data[i - 1] == '_' : starts_upper;
        if (name.data[i] != '_')
            tb_buf_add_char(&made, (char)(starts_word ? to_upper(name.data[i]) : name.data[i]));
    }
    return tb_buf_str(&made);
}

/* Of the digits after the dot, in a time or a duration. */
static int32_t nanos_of(tb_str text)
{
    tb_str whole;
    tb_str_next(&text, '.', &whole);
    int32_t nanos = 0;
    for (int place = 0; place < NANOS_DIGITS; place++) {
        bool has_digit = text.len && tb_is_digit(text.data[0]);
        nanos = nanos * 10 + (has_digit ? text.data[0] - '0' : 0);
        text = tb_str_from(text, has_digit);
    }
    return nanos;
}

static bool seconds_of_time(tb_arena *arena, const tb_value *time, int64_t *seconds)
{
    int64_t milliseconds;
    if (time->type != TB_STRING || !tb_parse_time(tb_str_copy(arena, time->text).data, &milliseconds))
        return false;
    *seconds = tb_divide_down(milliseconds, 1000).whole;
    return true;
}

static tb_value seconds_and_nanos(tb_arena *arena, int64_t seconds, int32_t nanos)
{
    tb_value made = tb_object();
    if (seconds)
        tb_object_add(arena, &made, "seconds", tb_int(seconds));
    if (nanos)
        tb_object_add(arena, &made, "nanos", tb_int(nanos));
    return made;
}

static tb_value go_duration(tb_arena *arena, const tb_value *duration)
{
    tb_str rest = duration->text, whole;
    int64_t seconds;
    if (!tb_str_ends(rest, "s"))
        return *duration;
    rest.len--;
    tb_str_next(&rest, '.', &whole);
    if (!tb_parse_int(whole, &seconds))
        return *duration;
    return seconds_and_nanos(arena, seconds, nanos_of(duration->text) * (tb_str_starts(whole, "-") ? -1 : 1));
}

static tb_value go_text(tb_arena *arena, tb_str field, const tb_value *text, tb_str kind)
{
    int64_t number;
    if (tb_str_is(kind, "duration"))
        return go_duration(arena, text);
    if (tb_str_is(kind, "integer") && tb_parse_int(text->text, &number))
        return tb_int(number);
    if ((tb_str_is(kind, "time") || tb_str_ends(field, "Time")) && seconds_of_time(arena, text, &number))
        return seconds_and_nanos(arena, number, nanos_of(text->text));
    return *text;
}

static bool is_oneof(const tb_member *entry)
{
    return entry->key.len && is_upper(entry->key.data[0]);
}

static bool is_in_oneof(const tb_value *shape, tb_str field)
{
    if (tb_is(shape, TB_OBJECT))
        TB_EACH (entry, shape->object)
            if (is_oneof(entry) && tb_get_key(&entry->value, field))
                return true;
    return false;
}

static tb_value go_value(tb_arena *arena, tb_str field, const tb_value *value, const tb_value *shape);

/* Null if none of its fields is set. */
static tb_value go_oneof(tb_arena *arena, const tb_value *message, const tb_value *choices)
{
    TB_EACH (member, message->object) {
        const tb_value *shape = tb_get_key(choices, member->key);
        if (!shape)
            continue;
        tb_value wrapper = tb_object();
        tb_expr_put(arena, &wrapper, camel_name(arena, member->key, true),
                    go_value(arena, member->key, &member->value, shape));
        return wrapper;
    }
    return (tb_value){0};
}

static tb_value go_struct(tb_arena *arena, const tb_value *message, const tb_value *shape)
{
    tb_value made = tb_object();
    const tb_value *of_values = tb_get(shape, "each");
    TB_EACH (member, message->object) {
        tb_member field = *member;
        if (of_values) {
            field.value = go_value(arena, TB_STR(""), &member->value, of_values);
        } else if (tb_str_is(member->key, "@type") || is_in_oneof(shape, member->key)) {
            continue;
        } else {
            field.key = snake_name(arena, member->key);
            field.value = go_value(arena, member->key, &member->value, tb_get_key(shape, member->key));
        }
        TB_PUSH(arena, &made.object, field);
    }
    if (tb_is(shape, TB_OBJECT))
        TB_EACH (entry, shape->object)
            if (is_oneof(entry))
                tb_expr_put(arena, &made, entry->key, go_oneof(arena, message, &entry->value));
    return made;
}

static tb_value go_value(tb_arena *arena, tb_str field, const tb_value *value, const tb_value *shape)
{
    if (tb_str_is(tb_as_str(shape), "json"))
        return *value;
    if (value->type == TB_STRING)
        return go_text(arena, field, value, tb_as_str(shape));
    if (value->type == TB_OBJECT)
        return go_struct(arena, value, shape);
    if (value->type != TB_ARRAY)
        return *value;
    tb_value list = tb_array();
    TB_EACH (item, value->array)
        tb_array_add(arena, &list, go_value(arena, field, item, shape));
    return list;
}

static bool go_message(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = go_value(evaluation->arena, TB_STR(""), &args[0], &args[1]);
    return true;
}

static bool camel_case(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_string(camel_name(evaluation->arena, tb_expr_text(evaluation->arena, &args[0]), false));
    return true;
}

static bool add_seconds(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    int64_t seconds, more;
    if (!tb_as_int(&args[1], &more) || more < INT32_MIN || more > INT32_MAX)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "add_seconds() takes a whole number of at most 68 years");
    if (!seconds_of_time(evaluation->arena, &args[0], &seconds))
        return true;
    tb_buf made = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    tb_buf_add_utc_time(&made, seconds + more, nanos_of(args[0].text));
    *out = tb_string(tb_buf_str(&made));
    return true;
}

const tb_expr_function tb_message_functions[] = {
    {"go_message", 1, 2, go_message},
    {"camel_case", 1, 1, camel_case},
    {"add_seconds", 2, 2, add_seconds},
    {0},
};
