/* Compiles a value tree: YAML in which "=..." is an expression, "{...}" in a text is one too, and a map may have
 * directives. They apply in this order: $for, $let, $if. */
#include "config/yaml.h"
#include "expr/syntax.h"

static const char *const directives[] = {"$for", "$key", "$let", "$if", "$give", "$else", "$keepNulls", NULL};

static const tb_expr *compile_scalar(const tb_expr_compiler *compiler, const tb_node *node)
{
    tb_arena *arena = compiler->decoder->arena;
    if (node->substituted && (tb_str_contains(node->text, "{args.") || tb_str_starts(node->text, "=args.")))
        tb_report(compiler->decoder, TB_FAULT_WARNING, node,
                  "a text with a variable in it stays as it is; give the variable a name with \"set\"");
    if (!node->substituted && tb_str_starts(node->text, "="))
        return tb_expr_compile(compiler, node);
    if (!node->substituted && !compiler->braces_are_text && tb_str_contains(node->text, "{"))
        return tb_expr_compile_text(compiler, node);
    return tb_expr_constant(arena, tb_node_value(arena, node));
}

static const tb_expr *compile_list(const tb_expr_compiler *compiler, const tb_node *node)
{
    tb_expr *list = tb_expr_new(compiler->decoder->arena, TB_EXPR_LIST);
    TB_EACH (item, node->items) {
        const tb_expr *part = tb_expr_compile_tree(compiler, *item);
        if (!part)
            return NULL;
        tb_expr_add(compiler->decoder->arena, list, part);
    }
    return list;
}

static const tb_expr *compile_members(const tb_expr_compiler *compiler, const tb_node *node)
{
    tb_arena *arena = compiler->decoder->arena;
    tb_expr *map = tb_expr_new(arena, TB_EXPR_MAP);
    map->keeps_nulls = tb_str_is(tb_node_text(tb_node_get(node, "$keepNulls")), "true");
    TB_EACH (entry, node->entries) {
        tb_str key = entry->key->text;
        if (tb_words_index(directives, key) >= 0)
            continue;
        const tb_expr *value = tb_expr_compile_tree(compiler, entry->value);
        if (!value)
            return NULL;
        bool merges = tb_str_is(key, "$merge");
        tb_expr_add(arena, map, merges ? NULL : tb_expr_constant(arena, tb_string(tb_str_copy(arena, key))));
        tb_expr_add(arena, map, value);
    }
    return map;
}

static const tb_expr *compile_body(const tb_expr_compiler *compiler, const tb_node *node)
{
    const tb_entry *given = tb_node_entry(node, "$give");
    if (!given)
        return compile_members(compiler, node);
    TB_EACH (entry, node->entries)
        if (tb_words_index(directives, entry->key->text) < 0) {
            tb_report(compiler->decoder, TB_FAULT_ERROR, entry->key, "a map with \"$give\" has no other members");
            return NULL;
        }
    return tb_expr_compile_tree(compiler, given->value);
}

static const tb_expr *compile_choice(const tb_expr_compiler *compiler, const tb_node *node)
{
    tb_arena *arena = compiler->decoder->arena;
    const tb_entry *condition = tb_node_entry(node, "$if"), *otherwise = tb_node_entry(node, "$else");
    if (!condition && otherwise) {
        tb_report(compiler->decoder, TB_FAULT_ERROR, otherwise->key, "\"$else\" needs \"$if\"");
        return NULL;
    }
    if (!condition)
        return compile_body(compiler, node);
    const tb_expr *parts[] = {
        tb_expr_compile(compiler, condition->value),
        compile_body(compiler, node),
        otherwise ? tb_expr_compile_tree(compiler, otherwise->value) : tb_expr_constant(arena, (tb_value){0}),
    };
    tb_expr *choice = tb_expr_new(arena, TB_EXPR_CHOICE);
    for (size_t i = 0; i < TB_COUNT(parts); i++) {
        if (!parts[i])
            return NULL;
        tb_expr_add(arena, choice, parts[i]);
    }
    return choice;
}

static tb_expr_compiler with_name(const tb_expr_compiler *compiler, const char *name)
{
    tb_expr_compiler inner = *compiler;
    inner.scope = tb_scope_bind(compiler->decoder->faults->arena, compiler->scope, name, (tb_value){0});
    return inner;
}

/* Each name of $let, from number `index` on, can use those before it. */
static const tb_expr *compile_names(const tb_expr_compiler *compiler, const tb_node *node, size_t index)
{
    const tb_node *names = tb_node_get(node, "$let");
    if (names && (names->kind != TB_NODE_MAP || names->entries.count > TB_MAX_ARGUMENTS)) {
        tb_report(compiler->decoder, TB_FAULT_ERROR, names, "\"$let\" must be a map of at most %d names",
                  TB_MAX_ARGUMENTS);
        return NULL;
    }
    if (!names || index == names->entries.count)
        return compile_choice(compiler, node);
    tb_arena *arena = compiler->decoder->arena;
    tb_expr *let = tb_expr_new(arena, TB_EXPR_LET);
    let->name = tb_str_copy(arena, names->entries.items[index].key->text).data;
    tb_expr_compiler inner = with_name(compiler, let->name);
    const tb_expr *value = tb_expr_compile_tree(compiler, names->entries.items[index].value);
    const tb_expr *body = value ? compile_names(&inner, node, index + 1) : NULL;
    tb_expr_add(arena, let, value);
    tb_expr_add(arena, let, body);
    return body ? let : NULL;
}

static const tb_expr *compile_map(const tb_expr_compiler *compiler, const tb_node *node)
{
    tb_arena *arena = compiler->decoder->arena;
    const tb_entry *head = tb_node_entry(node, "$for"), *key = tb_node_entry(node, "$key");
    if (!head && key) {
        tb_report(compiler->decoder, TB_FAULT_ERROR, key->key, "\"$key\" needs \"$for\"");
        return NULL;
    }
    if (!head)
        return compile_names(compiler, node, 0);
    tb_expr *loop = tb_expr_new(arena, TB_EXPR_LOOP);
    loop->keeps_nulls =
        tb_node_entry(node, "$give") && tb_str_is(tb_node_text(tb_node_get(node, "$keepNulls")), "true");
    const tb_expr *list = tb_expr_compile_loop(compiler, head->value, &loop->name);
    if (!list)
        return NULL;
    tb_expr_compiler inner = with_name(compiler, loop->name);
    tb_expr_add(arena, loop, list);
    tb_expr_add(arena, loop, compile_names(&inner, node, 0));
    if (key)
        tb_expr_add(arena, loop, tb_expr_compile_tree(&inner, key->value));
    TB_EACH (part, loop->parts)
        if (!*part)
            return NULL;
    return loop;
}

const tb_expr *tb_expr_compile_tree(const tb_expr_compiler *compiler, const tb_node *node)
{
    if (node->kind == TB_NODE_SCALAR)
        return compile_scalar(compiler, node);
    const tb_expr *expr = node->kind == TB_NODE_LIST ? compile_list(compiler, node) : compile_map(compiler, node);
    if (expr && expr->depth > TB_MAX_DEPTH) {
        tb_report(compiler->decoder, TB_FAULT_ERROR, node, "it has more than %d levels", TB_MAX_DEPTH);
        return NULL;
    }
    return expr;
}
