/* The built-in functions on lists and maps. Each reads null as an empty one. */
#include "base/json.h"
#include "base/map.h"
#include "expr/syntax.h"

#include <stdlib.h>

static bool type_of(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    const char *name = "text";
    if (args[0].type == TB_NULL || args[0].type == TB_BOOL)
        name = args[0].type == TB_NULL ? "null" : "boolean";
    else if (args[0].type == TB_ARRAY || args[0].type == TB_OBJECT)
        name = args[0].type == TB_ARRAY ? "list" : "map";
    else if (tb_is_number(&args[0]))
        name = "number";
    *out = tb_string(tb_str_of(name));
    return true;
}

static bool size(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    if (args[0].type == TB_STRING)
        *out = tb_int((int64_t)args[0].text.len);
    else if (args[0].type == TB_ARRAY)
        *out = tb_int((int64_t)args[0].array.count);
    else if (args[0].type == TB_OBJECT)
        *out = tb_int((int64_t)args[0].object.count);
    else if (args[0].type == TB_NULL)
        *out = tb_int(0);
    else
        return tb_expr_fail_type(evaluation, "size()", &args[0]);
    return true;
}

/* A negative position counts from the end. */
static size_t position_in(const tb_value *given, size_t count, size_t fallback)
{
    int64_t position;
    if (!tb_as_int(given, &position))
        return fallback;
    if (position < 0)
        position += (int64_t)count;
    return position < 0 ? 0 : (size_t)TB_MIN(position, (int64_t)count);
}

static bool slice(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_value list = tb_array();
    if (args[0].type != TB_STRING && !tb_expr_items(evaluation, &args[0], &list))
        return false;
    size_t count = args[0].type == TB_STRING ? args[0].text.len : list.array.count;
    size_t start = position_in(&args[1], count, 0), end = position_in(&args[2], count, count);
    end = TB_MAX(start, end);
    if (args[0].type == TB_STRING) {
        *out = tb_string(tb_str_slice(args[0].text, start, end));
        return true;
    }
    *out = tb_array();
    for (size_t i = start; i < end; i++)
        tb_array_add(evaluation->arena, out, list.array.items[i]);
    return true;
}

static bool range(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    enum { LONGEST = 1000000 };
    int64_t count;
    if (!tb_as_int(&args[0], &count) || count > LONGEST)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "range() takes a whole number up to %d", LONGEST);
    *out = tb_array();
    for (int64_t i = 0; i < count; i++)
        tb_array_add(evaluation->arena, out, tb_int(i));
    return true;
}

static bool flatten(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_value lists, list;
    if (!tb_expr_items(evaluation, &args[0], &lists))
        return false;
    *out = tb_array();
    TB_EACH (inner, lists.array) {
        if (!tb_expr_items(evaluation, inner, &list))
            return false;
        evaluation->work += list.array.count;
        TB_EACH (item, list.array)
            tb_array_add(evaluation->arena, out, *item);
    }
    return true;
}

/* Items whose key is no text are left out. */
static bool group(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_arena *arena = evaluation->arena;
    tb_value list;
    if (!tb_expr_items(evaluation, &args[0], &list))
        return false;
    tb_map groups = {0};
    TB_VEC(tb_member *) members = {0};
    TB_EACH (item, list.array) {
        const tb_value *key = tb_get_key(item, tb_as_str(&args[1]));
        if (!tb_is(key, TB_STRING))
            continue;
        tb_member *member = tb_map_get(&groups, key->text);
        if (!member) {
            member = TB_NEW(arena, tb_member);
            *member = (tb_member){key->text, tb_array()};
            tb_map_put(arena, &groups, key->text, member);
            TB_PUSH(arena, &members, member);
        }
        tb_array_add(arena, &member->value, *item);
    }
    *out = tb_object();
    TB_EACH (member, members)
        TB_PUSH(arena, &out->object, **member);
    return true;
}

static bool unique(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_value list;
    if (!tb_expr_items(evaluation, &args[0], &list))
        return false;
    *out = tb_array();
    tb_map seen = {0};
    TB_EACH (item, list.array)
        if (!tb_map_put(evaluation->arena, &seen, tb_json_text(evaluation->arena, item), item))
            tb_array_add(evaluation->arena, out, *item);
    return true;
}

typedef struct {
    const tb_value *item, *key;
} sorted_item;

/* Numbers, then texts, then what has no order. */
static int rank_of(const tb_value *key)
{
    double number;
    if (tb_as_float(key, &number))
        return 0;
    return tb_is(key, TB_STRING) ? 1 : 2;
}

static int compare_items(const void *a, const void *b)
{
    const sorted_item *first = a, *second = b;
    int order = rank_of(first->key) - rank_of(second->key);
    if (!order && rank_of(first->key) < 2)
        tb_expr_compare(first->key, second->key, &order);
    return order ? order : (first->item > second->item) - (first->item < second->item);
}

static bool sort(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_value list;
    if (!tb_expr_items(evaluation, &args[0], &list))
        return false;
    sorted_item *items = TB_NEW_ARRAY(evaluation->arena, sorted_item, list.array.count + 1);
    for (size_t i = 0; i < list.array.count; i++) {
        const tb_value *item = &list.array.items[i];
        items[i] = (sorted_item){item, args[1].type == TB_STRING ? tb_get_key(item, args[1].text) : item};
    }
    qsort(items, list.array.count, sizeof *items, compare_items);
    *out = tb_array();
    for (size_t i = 0; i < list.array.count; i++)
        tb_array_add(evaluation->arena, out, *items[i].item);
    return true;
}

static bool pick(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_object();
    for (size_t i = 1; i < TB_MAX_ARGUMENTS && args[i].type == TB_STRING; i++) {
        const tb_value *value = tb_get_key(&args[0], args[i].text);
        if (!tb_is_missing(value))
            tb_expr_put(evaluation->arena, out, args[i].text, *value);
    }
    return true;
}

static bool omit(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_object();
    if (args[0].type != TB_OBJECT)
        return true;
    TB_EACH (member, args[0].object) {
        bool is_named = false;
        for (size_t i = 1; i < TB_MAX_ARGUMENTS && args[i].type == TB_STRING; i++)
            is_named |= tb_str_equal(member->key, args[i].text);
        if (!is_named)
            TB_PUSH(evaluation->arena, &out->object, *member);
    }
    return true;
}

static bool compact(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    if (args[0].type == TB_ARRAY) {
        *out = tb_array();
        TB_EACH (item, args[0].array)
            if (tb_expr_is_true(item))
                tb_array_add(evaluation->arena, out, *item);
    } else if (args[0].type == TB_OBJECT) {
        *out = tb_object();
        TB_EACH (member, args[0].object)
            if (tb_expr_is_true(&member->value))
                TB_PUSH(evaluation->arena, &out->object, *member);
    }
    return true;
}

const tb_expr_function tb_collection_functions[] = {
    {"type", 1, 1, type_of},
    {"size", 1, 1, size},
    {"slice", 2, 3, slice},
    {"range", 1, 1, range},
    {"flatten", 1, 1, flatten},
    {"unique", 1, 1, unique},
    {"sort", 1, 2, sort},
    {"group", 2, 2, group},
    {"pick", 2, TB_MAX_ARGUMENTS, pick},
    {"omit", 2, TB_MAX_ARGUMENTS, omit},
    {"compact", 1, 1, compact},
    {0},
};
