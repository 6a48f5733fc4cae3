/* Compiles a text with {expressions} in it. In a path, each of them is also checked and escaped. */
#include "expr/syntax.h"

static const tb_expr *text_constant(tb_arena *arena, tb_str text)
{
    return tb_expr_constant(arena, tb_string(tb_str_copy(arena, text)));
}

/* The function of "expr/operators.c" that the hole's first character asks for. */
static const char *take_escape(tb_str *rest)
{
    if (tb_str_skip(rest, "+"))
        return "{+}";
    if (tb_str_skip(rest, "%"))
        return "{%}";
    return "{}";
}

/* After the "{". */
static const tb_expr *take_hole(const tb_expr_compiler *compiler, const tb_node *node, tb_str *rest, bool is_path)
{
    const char *escape = is_path ? take_escape(rest) : NULL;
    tb_str written = *rest;
    const tb_expr *value = tb_expr_compile_front(compiler, node, rest);
    if (!value)
        return NULL;
    written.len -= rest->len;
    if (!tb_str_skip(rest, "}"))
        return tb_expr_expected(compiler, node, *rest, "\"}\"");
    if (!escape)
        return value;

    /* The function gets the expression's text for its message, which calls args.id just 'id'. */
    tb_arena *arena = compiler->decoder->arena;
    tb_str_skip(&written, "args.");
    tb_expr *call = tb_expr_new(arena, TB_EXPR_CALL);
    call->function = tb_expr_find_function(compiler, escape);
    tb_expr_add(arena, call, value);
    tb_expr_add(arena, call, text_constant(arena, written));
    return call;
}

static const tb_expr *compile_pieces(const tb_expr_compiler *compiler, const tb_node *node, bool is_path)
{
    tb_arena *arena = compiler->decoder->arena;
    tb_expr *text = tb_expr_new(arena, TB_EXPR_TEXT);
    for (tb_str rest = node->text; rest.len;) {
        const tb_expr *piece;
        if (tb_str_skip(&rest, "{{")) {
            piece = text_constant(arena, TB_STR("{"));
        } else if (tb_str_skip(&rest, "{")) {
            piece = take_hole(compiler, node, &rest, is_path);
        } else {
            const char *brace = memchr(rest.data, '{', rest.len);
            size_t len = brace ? (size_t)(brace - rest.data) : rest.len;
            piece = text_constant(arena, tb_str_slice(rest, 0, len));
            rest = tb_str_from(rest, len);
        }
        if (!piece)
            return NULL;
        tb_expr_add(arena, text, piece);
    }
    return text;
}

const tb_expr *tb_expr_compile_text(const tb_expr_compiler *compiler, const tb_node *node)
{
    return compile_pieces(compiler, node, false);
}

const tb_expr *tb_expr_compile_path(const tb_expr_compiler *compiler, const tb_node *node)
{
    if (!tb_expr_check_code(compiler, node))
        return NULL;
    if (!tb_str_starts(node->text, "/"))
        return tb_expr_expected(compiler, node, node->text, "the \"/\" that starts a path");
    return compile_pieces(compiler, node, true);
}
