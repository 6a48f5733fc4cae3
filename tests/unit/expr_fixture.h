/* Compiles and evaluates a value tree, in a scope with one name, `x`. */
#pragma once

#include "base/json.h"
#include "config/yaml.h"
#include "expr/expr.h"

#define EXPR_DATA "{\"n\":3,\"big\":9007199254740993,\"s\":\"a/b\",\"list\":[3,1,2],\"map\":{\"b\":0,\"a\":\"z\"}}"

/* The value as JSON, or "!" and the message. */
static inline tb_str evaluate_node(tb_arena *arena, const tb_node *node)
{
    tb_faults faults = {.arena = arena};
    tb_error err = {.arena = arena};
    tb_scope scope = {"x", *tb_json_parse(arena, TB_STR(EXPR_DATA), &err), NULL};
    tb_expr_compiler compiler = {.decoder = &(tb_decoder){.arena = arena, .faults = &faults}, .scope = &scope};
    const tb_expr *expr = tb_expr_compile_tree(&compiler, node);
    if (!expr)
        return tb_format(arena, "!%s", faults.list.items[0].message);
    tb_value value;
    if (!tb_expr_evaluate(&(tb_evaluation){.arena = arena, .err = &err}, expr, &scope, &value))
        return tb_format(arena, "!%s", err.message.data);
    return tb_json_text(arena, &value);
}

static inline tb_str evaluate_scalar(tb_arena *arena, tb_str text)
{
    return evaluate_node(arena, &(tb_node){.text = tb_str_copy(arena, text)});
}

/* Absent if it is not YAML. */
static inline tb_str evaluate_yaml(tb_arena *arena, tb_str text)
{
    tb_documents documents = {0};
    bool is_yaml = tb_yaml_parse(arena, "tree", text, TB_VARIABLES_IGNORED, &(tb_faults){.arena = arena}, &documents);
    return is_yaml && documents.count ? evaluate_node(arena, documents.items[0]) : (tb_str){0};
}
