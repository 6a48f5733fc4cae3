#include "expr/syntax.h"

tb_expr *tb_expr_new(tb_arena *arena, tb_expr_kind kind)
{
    tb_expr *expr = TB_NEW(arena, tb_expr);
    expr->kind = kind;
    return expr;
}

const tb_expr *tb_expr_constant(tb_arena *arena, tb_value value)
{
    tb_expr *expr = tb_expr_new(arena, TB_EXPR_CONSTANT);
    expr->constant = value;
    return expr;
}

void tb_expr_add(tb_arena *arena, tb_expr *expr, const tb_expr *part)
{
    TB_PUSH(arena, &expr->parts, part);
    if (part)
        expr->depth = TB_MAX(expr->depth, part->depth + 1);
}

const tb_expr_function *tb_expr_find_function(const tb_expr_compiler *compiler, const char *name)
{
    const tb_expr_function *tables[] = {compiler->functions, tb_operator_functions, tb_text_functions,
                                        tb_collection_functions, tb_message_functions};
    for (size_t i = 0; i < TB_COUNT(tables); i++)
        for (const tb_expr_function *function = tables[i]; function && function->name; function++)
            if (strcmp(function->name, name) == 0)
                return function;
    return NULL;
}

bool tb_expr_check_code(const tb_expr_compiler *compiler, const tb_node *node)
{
    if (node->substituted)
        return tb_reject(compiler->decoder, node, "a variable cannot stand here; give it a name with \"set\"");
    if (node->kind != TB_NODE_SCALAR)
        return tb_reject(compiler->decoder, node, "expected text, not %s", tb_node_noun(node));
    return true;
}

const tb_expr *tb_expr_expected(const tb_expr_compiler *compiler, const tb_node *node, tb_str rest, const char *what)
{
    size_t column = (size_t)(rest.data - node->text.data) + 1;
    tb_report(compiler->decoder, TB_FAULT_ERROR, node, "the expression needs %s at its character %zu", what, column);
    return NULL;
}
