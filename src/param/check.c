#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "param/param.h"
#include "param/pattern.h"

enum { SHOWN_BYTES = 80, SHOWN_ENTRIES = 20 };

/* What a message may reveal. Each level includes the one before. */
typedef enum { SHOW_NOTHING, SHOW_LIMITS, SHOW_VALUE } disclosure;

typedef struct {
    tb_arena *arena;
    disclosure shows;
    tb_error *err;
    size_t match_reserve;
} checker;

static const char *clipped_json(tb_arena *arena, const tb_value *value)
{
    tb_str text = tb_json_text(arena, value);
    if (text.len <= SHOWN_BYTES)
        return text.data;
    text = tb_utf8_clip(text, SHOWN_BYTES);
    return tb_format(arena, "%.*s...", TB_STR_ARG(text)).data;
}

static const char *subject(const checker *c, const tb_value *value)
{
    return c->shows == SHOW_VALUE ? clipped_json(c->arena, value) : "the value";
}

static bool fail_type(const checker *c, tb_param_type type, const tb_value *value)
{
    const char *note = "";
    if (type == TB_PARAM_INTEGER && tb_is_number(value))
        note = ": it must be a whole number within 64 bits";
    else if (c->shows == SHOW_VALUE)
        note = tb_format(c->arena, ": it is %s", tb_value_noun(value)).data;
    return tb_fail(c->err, TB_ERR_TOOL, "%s is not type \"%s\"%s", subject(c, value), tb_param_type_name(type), note);
}

static bool convert(const checker *c, tb_param_type type, const tb_value *given, tb_value *out)
{
    static const tb_type unconverted[] = {
        [TB_PARAM_STRING] = TB_STRING,
        [TB_PARAM_BOOLEAN] = TB_BOOL,
        [TB_PARAM_ARRAY] = TB_ARRAY,
        [TB_PARAM_MAP] = TB_OBJECT,
    };
    int64_t integer;
    double real;
    if (type == TB_PARAM_INTEGER && tb_as_int(given, &integer))
        *out = tb_int(integer);
    else if (type == TB_PARAM_FLOAT && tb_as_float(given, &real))
        *out = tb_float(real);
    else if (given->type != TB_NULL && given->type == unconverted[type])
        *out = *given;
    else
        return fail_type(c, type, given);
    return true;
}

/* False if either is a bound that is not set. */
static bool is_less(const tb_value *a, const tb_value *b)
{
    return a->type == b->type && (a->type == TB_INT ? a->integer < b->integer : a->real < b->real);
}

static bool check_bounds(const checker *c, const tb_param *param, const tb_value *value)
{
    if (!tb_is_number(value))
        return true;
    bool under = is_less(value, &param->minimum), above = is_less(&param->maximum, value);
    if (!under && !above)
        return true;
    if (c->shows == SHOW_NOTHING)
        return tb_fail(c->err, TB_ERR_TOOL, "the value is not an allowed value");
    return tb_fail(c->err, TB_ERR_TOOL, "%s is %s value of %s", subject(c, value),
                   under ? "under the minimum" : "above the maximum",
                   clipped_json(c->arena, under ? &param->minimum : &param->maximum));
}

/* A text entry is tried on a scalar's printed form, so that "1" and "[0-9]" both admit the integer 1. */
static tb_match find_in_list(checker *c, tb_value_list list, const tb_value *value)
{
    bool is_scalar = value->type != TB_ARRAY && value->type != TB_OBJECT;
    tb_str printed = tb_as_str(value);
    tb_match outcome = TB_NO_MATCH;
    TB_EACH (entry, list) {
        if (tb_value_equal(&entry->value, value))
            return TB_MATCH;
        if (!is_scalar || entry->value.type != TB_STRING)
            continue;
        if (!printed.data && value->type != TB_STRING)
            printed = tb_json_text(c->arena, value);
        if (tb_str_equal(printed, entry->value.text))
            return TB_MATCH;
        tb_match found = entry->pattern ? tb_pattern_match(entry->pattern, printed, &c->match_reserve) : TB_NO_MATCH;
        if (found == TB_MATCH)
            return TB_MATCH;
        outcome = found == TB_UNDECIDED ? TB_UNDECIDED : outcome;
    }
    return outcome;
}

static const char *allowed_note(const checker *c, tb_value_list list)
{
    tb_buf note = tb_buf_new(c->arena, TB_NO_LIMIT);
    for (size_t i = 0; c->shows != SHOW_NOTHING && i < list.count && i <= SHOWN_ENTRIES; i++) {
        const tb_listed_value *entry = &list.items[i];
        tb_buf_add_text(&note, i ? ", " : "; allowed: ");
        tb_buf_printf(&note, "%s%s", entry->pattern && i < SHOWN_ENTRIES ? "the pattern " : "",
                      i < SHOWN_ENTRIES ? clipped_json(c->arena, &entry->value) : "...");
    }
    return note.len ? tb_buf_str(&note).data : "";
}

/* A match that could not be decided refuses the value, whichever list it was in. */
static bool check_lists(checker *c, const tb_param *param, const tb_value *value)
{
    tb_match allowed = param->allowed.count ? find_in_list(c, param->allowed, value) : TB_MATCH;
    tb_match excluded = allowed == TB_MATCH ? find_in_list(c, param->excluded, value) : TB_NO_MATCH;
    if (allowed == TB_MATCH && excluded == TB_NO_MATCH)
        return true;
    if (allowed == TB_NO_MATCH || c->shows == SHOW_NOTHING)
        return tb_fail(c->err, TB_ERR_TOOL, "%s is not an allowed value%s", subject(c, value),
                       allowed_note(c, param->allowed));
    if (excluded == TB_MATCH)
        return tb_fail(c->err, TB_ERR_TOOL, "%s is an excluded value", subject(c, value));
    return tb_fail(c->err, TB_ERR_TOOL, "the value cannot be checked: it is past a pattern's match limit or not UTF-8");
}

static bool check_value(checker *c, const tb_param *param, const tb_value *given, tb_value *out);

static bool check_items(checker *c, const tb_param *items, tb_value *array)
{
    size_t count = array->array.count;
    tb_value *checked = TB_NEW_ARRAY(c->arena, tb_value, count);
    for (size_t i = 0; i < count; i++)
        if (!check_value(c, items, &array->array.items[i], &checked[i]))
            return c->shows == SHOW_NOTHING ? tb_wrap(c->err, "unable to parse an element")
                                            : tb_wrap(c->err, "unable to parse element #%zu", i);
    array->array.items = checked;
    array->array.capacity = count;
    return true;
}

static bool check_members(const checker *c, tb_param_type type, tb_value *map)
{
    size_t count = map->object.count;
    tb_member *checked = TB_NEW_ARRAY(c->arena, tb_member, count);
    for (size_t i = 0; i < count; i++) {
        const tb_member *member = &map->object.items[i];
        checked[i].key = member->key;
        if (convert(c, type, &member->value, &checked[i].value))
            continue;
        tb_value key = tb_string(member->key);
        return c->shows == SHOW_VALUE
                   ? tb_wrap(c->err, "unable to parse value for key %s", clipped_json(c->arena, &key))
                   : tb_wrap(c->err, "unable to parse an entry");
    }
    map->object.items = checked;
    map->object.capacity = count;
    return true;
}

static bool check_value(checker *c, const tb_param *param, const tb_value *given, tb_value *out)
{
    if (!convert(c, param->type, given, out))
        return false;
    if (param->items && !check_items(c, param->items, out))
        return false;
    if (param->value_type && !check_members(c, param->value_type, out))
        return false;
    return check_lists(c, param, out) && check_bounds(c, param, out);
}

static bool check_argument(checker *c, const tb_param *param, const tb_value *given, tb_value *out)
{
    if (tb_is_missing(given))
        given = &param->fallback;
    if (given->type != TB_NULL) {
        if (!check_value(c, param, given, out))
            return tb_wrap(c->err, "unable to parse value for \"%s\"", param->name);
        return true;
    }
    *out = *given;
    if (!param->optional)
        return tb_fail(c->err, TB_ERR_TOOL, "parameter \"%s\" is required", param->name);
    return true;
}

bool tb_param_check(tb_arena *arena, const tb_param *param, const tb_value *given, tb_value *out, tb_error *err)
{
    checker c = {arena, tb_param_is_hidden(param) ? SHOW_NOTHING : SHOW_VALUE, err, TB_MATCH_RESERVE};
    return check_argument(&c, param, given, out);
}

bool tb_param_check_private(tb_arena *arena, const tb_param *param, const tb_value *given, tb_value *out, tb_error *err)
{
    checker c = {arena, SHOW_NOTHING, err, TB_MATCH_RESERVE};
    return check_argument(&c, param, given, out);
}

/* Text that does not convert stays a string, which then fails the check of its type. */
static tb_value read_text(tb_arena *arena, tb_param_type type, tb_str text)
{
    int64_t integer;
    double real;
    if (type == TB_PARAM_INTEGER && tb_parse_int(text, &integer))
        return tb_int(integer);
    if (type == TB_PARAM_FLOAT && tb_parse_float(text, &real))
        return tb_float(real);
    if (type == TB_PARAM_BOOLEAN) {
        /* The spellings of Go's ParseBool, false and true in turn. */
        int index = tb_words_index(
            TB_WORDS("0", "1", "f", "t", "F", "T", "false", "true", "FALSE", "TRUE", "False", "True"), text);
        return index < 0 ? tb_string(text) : tb_bool(index % 2);
    }
    if (type == TB_PARAM_ARRAY || type == TB_PARAM_MAP) {
        const tb_value *parsed = tb_json_parse(arena, text, &(tb_error){.arena = arena});
        return tb_is_missing(parsed) ? tb_string(text) : *parsed;
    }
    return tb_string(text.data ? text : TB_STR(""));
}

bool tb_param_check_text(tb_arena *arena, const tb_param *param, tb_str text, tb_value *out, tb_error *err)
{
    checker c = {arena, tb_param_is_private(param) ? SHOW_NOTHING : SHOW_LIMITS, err, TB_MATCH_RESERVE};
    tb_value given = read_text(arena, param->type, text);
    return check_argument(&c, param, &given, out);
}

static tb_value read_claim(tb_arena *arena, const tb_param *param, const tb_value *claim)
{
    if (param->type == TB_PARAM_STRING && tb_is_number(claim))
        return tb_string(tb_json_text(arena, claim));
    tb_value value = claim->type == TB_STRING ? read_text(arena, param->type, claim->text) : *claim;
    if (value.type != TB_ARRAY || !param->items)
        return value;
    tb_value items = tb_array();
    TB_EACH (item, value.array)
        tb_array_add(arena, &items, read_claim(arena, param->items, item));
    return items;
}

bool tb_param_check_claim(tb_arena *arena, const tb_param *param, const tb_value *claim, tb_value *out, tb_error *err)
{
    tb_value given = read_claim(arena, param, claim);
    return tb_param_check_private(arena, param, &given, out, err);
}
