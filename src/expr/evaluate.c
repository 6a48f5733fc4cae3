#include "base/json.h"
#include "base/map.h"
#include "expr/syntax.h"

/* Nested loops over a model's arguments multiply, so both time and memory have a bound. */
enum { MAX_WORK = 50000000, MAX_ARENA_BYTES = 1 << 30 };

const tb_scope *tb_scope_bind(tb_arena *arena, const tb_scope *outer, const char *name, tb_value value)
{
    tb_scope *scope = TB_NEW(arena, tb_scope);
    *scope = (tb_scope){name, value, outer};
    return scope;
}

bool tb_expr_is_true(const tb_value *value)
{
    double number;
    switch (value->type) {
    case TB_NULL:
        return false;
    case TB_BOOL:
        return value->boolean;
    case TB_ARRAY:
        return value->array.count > 0;
    case TB_OBJECT:
        return value->object.count > 0;
    default:
        if (tb_is_number(value))
            return !tb_as_float(value, &number) || number != 0;
        return value->text.len > 0;
    }
}

tb_str tb_expr_text(tb_arena *arena, const tb_value *value)
{
    if (value->type == TB_NULL)
        return TB_STR("");
    return value->type == TB_STRING ? tb_str_copy(arena, value->text) : tb_json_text(arena, value);
}

void tb_expr_put(tb_arena *arena, tb_value *map, tb_str key, tb_value value)
{
    TB_EACH (member, map->object)
        if (tb_str_equal(member->key, key)) {
            member->value = value;
            return;
        }
    TB_PUSH(arena, &map->object, (tb_member){key, value});
}

bool tb_expr_items(tb_evaluation *evaluation, const tb_value *value, tb_value *list)
{
    tb_value whole = *value; /* `list` may be the same */
    *list = whole.type == TB_ARRAY ? whole : tb_array();
    if (whole.type == TB_ARRAY || whole.type == TB_NULL)
        return true;
    if (whole.type != TB_OBJECT)
        return tb_expr_fail_type(evaluation, "a loop", &whole);
    TB_EACH (member, whole.object) {
        tb_value entry = tb_object();
        tb_object_add(evaluation->arena, &entry, "key", tb_string(member->key));
        tb_object_add(evaluation->arena, &entry, "value", member->value);
        tb_array_add(evaluation->arena, list, entry);
    }
    return true;
}

/* A step that was skipped has left its names unbound, and they are null. */
static tb_value look_up(const tb_scope *scope, const char *name)
{
    for (; scope; scope = scope->outer)
        if (strcmp(scope->name, name) == 0)
            return scope->value;
    return (tb_value){0};
}

static bool evaluate_call(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    tb_value args[TB_MAX_ARGUMENTS] = {0};
    for (size_t i = 0; i < expr->parts.count; i++)
        if (!tb_expr_evaluate(evaluation, expr->parts.items[i], scope, &args[i]))
            return false;
    return expr->function->run(evaluation, args, out);
}

/* A null that is written out as such stays. */
static bool is_left_out(const tb_expr *collection, const tb_expr *part, const tb_value *value)
{
    return value->type == TB_NULL && part->kind != TB_EXPR_CONSTANT && !collection->keeps_nulls;
}

/* Through an index, since a loop may have as many keys as a reply has. */
static void put_indexed(tb_arena *arena, tb_value *map, tb_map *positions, tb_str key, tb_value value)
{
    size_t *position = tb_map_get(positions, key);
    if (position) {
        map->object.items[*position].value = value;
        return;
    }
    position = TB_NEW(arena, size_t);
    *position = map->object.count;
    tb_map_put(arena, positions, key, position);
    TB_PUSH(arena, &map->object, (tb_member){key, value});
}

static bool evaluate_loop(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    const tb_expr *body = expr->parts.items[1], *key = expr->parts.count > 2 ? expr->parts.items[2] : NULL;
    tb_value list;
    if (!tb_expr_evaluate(evaluation, expr->parts.items[0], scope, &list) || !tb_expr_items(evaluation, &list, &list))
        return false;
    *out = key ? tb_object() : tb_array();
    tb_map positions = {0};
    TB_EACH (item, list.array) {
        tb_scope inner = {expr->name, *item, scope};
        tb_value value, name;
        if (!tb_expr_evaluate(evaluation, body, &inner, &value))
            return false;
        if (is_left_out(expr, body, &value))
            continue;
        if (!key) {
            tb_array_add(evaluation->arena, out, value);
            continue;
        }
        if (!tb_expr_evaluate(evaluation, key, &inner, &name))
            return false;
        put_indexed(evaluation->arena, out, &positions, tb_expr_text(evaluation->arena, &name), value);
    }
    return true;
}

static bool evaluate_list(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    *out = tb_array();
    TB_EACH (part, expr->parts) {
        tb_value item;
        if (!tb_expr_evaluate(evaluation, *part, scope, &item))
            return false;
        if (!is_left_out(expr, *part, &item))
            tb_array_add(evaluation->arena, out, item);
    }
    return true;
}

static bool merge(tb_evaluation *evaluation, tb_value *map, tb_map *positions, const tb_value *more)
{
    if (more->type == TB_ARRAY) {
        TB_EACH (item, more->array)
            if (!merge(evaluation, map, positions, item))
                return false;
    } else if (more->type == TB_OBJECT) {
        TB_EACH (member, more->object)
            put_indexed(evaluation->arena, map, positions, member->key, member->value);
    } else if (more->type != TB_NULL) {
        return tb_expr_fail_type(evaluation, "$merge", more);
    }
    return true;
}

static bool has_merge(const tb_expr *map)
{
    for (size_t i = 0; i < map->parts.count; i += 2)
        if (!map->parts.items[i])
            return true;
    return false;
}

static bool evaluate_map(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    *out = tb_object();
    bool may_repeat_keys = has_merge(expr);
    tb_map positions = {0};
    for (size_t i = 0; i < expr->parts.count; i += 2) {
        const tb_expr *key = expr->parts.items[i], *part = expr->parts.items[i + 1];
        tb_value value;
        if (!tb_expr_evaluate(evaluation, part, scope, &value))
            return false;
        if (!key && !merge(evaluation, out, &positions, &value))
            return false;
        if (!key || is_left_out(expr, part, &value))
            continue;
        if (may_repeat_keys)
            put_indexed(evaluation->arena, out, &positions, key->constant.text, value);
        else
            TB_PUSH(evaluation->arena, &out->object, (tb_member){key->constant.text, value});
    }
    return true;
}

static bool evaluate_text(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    tb_buf text = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    TB_EACH (part, expr->parts) {
        tb_value piece;
        if (!tb_expr_evaluate(evaluation, *part, scope, &piece))
            return false;
        tb_buf_add(&text, piece.type == TB_STRING ? piece.text : tb_expr_text(evaluation->arena, &piece));
    }
    *out = tb_string(tb_buf_str(&text));
    return true;
}

/* The kinds whose first part decides how to go on. */
static bool evaluate_rest(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    const tb_expr *const *parts = expr->parts.items;
    tb_value first;
    if (!tb_expr_evaluate(evaluation, parts[0], scope, &first))
        return false;
    if (expr->kind == TB_EXPR_LET)
        return tb_expr_evaluate(evaluation, parts[1], &(tb_scope){expr->name, first, scope}, out);
    if (expr->kind == TB_EXPR_CHOICE)
        return tb_expr_evaluate(evaluation, parts[tb_expr_is_true(&first) ? 1 : 2], scope, out);
    bool needs_right_side = expr->kind == TB_EXPR_AND ? tb_expr_is_true(&first) : !tb_expr_is_true(&first);
    if (needs_right_side)
        return tb_expr_evaluate(evaluation, parts[1], scope, out);
    *out = first;
    return true;
}

bool tb_expr_evaluate(tb_evaluation *evaluation, const tb_expr *expr, const tb_scope *scope, tb_value *out)
{
    *out = (tb_value){0};
    if (tb_stopped(evaluation->stop))
        return tb_fail(evaluation->err, TB_ERR_CANCELLED, "the call was cut short");
    evaluation->work++;
    if (evaluation->work > MAX_WORK || evaluation->arena->size > MAX_ARENA_BYTES)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "the arguments or the reply are too large to work on");
    switch (expr->kind) {
    case TB_EXPR_CONSTANT:
        *out = expr->constant;
        return true;
    case TB_EXPR_NAME:
        *out = look_up(scope, expr->name);
        return true;
    case TB_EXPR_CALL:
        return evaluate_call(evaluation, expr, scope, out);
    case TB_EXPR_LOOP:
        return evaluate_loop(evaluation, expr, scope, out);
    case TB_EXPR_LIST:
        return evaluate_list(evaluation, expr, scope, out);
    case TB_EXPR_MAP:
        return evaluate_map(evaluation, expr, scope, out);
    case TB_EXPR_TEXT:
        return evaluate_text(evaluation, expr, scope, out);
    default:
        return evaluate_rest(evaluation, expr, scope, out);
    }
}
