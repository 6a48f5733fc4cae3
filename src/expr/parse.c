/* Reads an expression's text, by recursive descent. From the loosest to the tightest: if/else, or, and, not,
 * comparisons, + and -, * / and %, then members, indexes and calls. */
#include "base/number.h"
#include "expr/syntax.h"

typedef struct {
    const tb_expr_compiler *compiler;
    tb_arena *arena;
    const tb_node *node;
    tb_str rest;
    size_t depth;
    TB_VEC(const tb_expr *) unbound; /* the uses of names; NULL once a later "for" has bound one */
} parser;

static const tb_expr *parse_choice(parser *p);
static const tb_expr *parse_or(parser *p);

/* Tokens */

static const tb_expr *expected(parser *p, const char *what)
{
    return tb_expr_expected(p->compiler, p->node, p->rest, what);
}

static void skip_space(parser *p)
{
    while (p->rest.len && tb_is_space(p->rest.data[0]))
        p->rest = tb_str_from(p->rest, 1);
}

static tb_str next_word(parser *p)
{
    skip_space(p);
    size_t len = 0;
    while (len < p->rest.len && tb_is_word(p->rest.data[len]))
        len++;
    return tb_str_slice(p->rest, 0, len);
}

static bool take(parser *p, const char *token)
{
    tb_str word = next_word(p);
    if (tb_is_letter(token[0]) && !tb_str_is(word, token))
        return false;
    return tb_str_skip(&p->rest, token);
}

/* NULL if none comes next. */
static const char *take_name(parser *p)
{
    tb_str word = next_word(p);
    if (!word.len || tb_is_digit(word.data[0]))
        return NULL;
    p->rest = tb_str_from(p->rest, word.len);
    return tb_str_copy(p->arena, word).data;
}

/* Nodes */

/* A chain such as a + b + ... deepens the tree without any nesting in the text. */
static const tb_expr *within_depth(parser *p, const tb_expr *expr)
{
    return expr->depth < TB_MAX_DEPTH ? expr : expected(p, "fewer levels");
}

/* NULL if either side is. */
static const tb_expr *pair(parser *p, tb_expr_kind kind, const char *operator_name, const tb_expr *left,
                           const tb_expr *right)
{
    if (!left || !right)
        return NULL;
    tb_expr *expr = tb_expr_new(p->arena, kind);
    expr->function = operator_name ? tb_expr_find_function(p->compiler, operator_name) : NULL;
    tb_expr_add(p->arena, expr, left);
    tb_expr_add(p->arena, expr, right);
    return within_depth(p, expr);
}

static const tb_expr *text_constant(parser *p, tb_str text)
{
    return tb_expr_constant(p->arena, tb_string(tb_str_copy(p->arena, text)));
}

static const tb_expr *null_constant(parser *p)
{
    return tb_expr_constant(p->arena, (tb_value){0});
}

static const tb_expr *choice(parser *p, const tb_expr *condition, const tb_expr *then, const tb_expr *otherwise)
{
    if (!condition || !otherwise)
        return NULL;
    tb_expr *expr = tb_expr_new(p->arena, TB_EXPR_CHOICE);
    tb_expr_add(p->arena, expr, condition);
    tb_expr_add(p->arena, expr, then);
    tb_expr_add(p->arena, expr, otherwise);
    return within_depth(p, expr);
}

/* Operands */

/* A backslash stays, as patterns want, unless it escapes the quote, itself or an "n". */
static const tb_expr *parse_string(parser *p)
{
    char quote = p->rest.data[0];
    tb_buf text = tb_buf_new(p->arena, TB_NO_LIMIT);
    for (size_t i = 1; i < p->rest.len; i++) {
        char c = p->rest.data[i];
        if (c == quote) {
            p->rest = tb_str_from(p->rest, i + 1);
            return tb_expr_constant(p->arena, tb_string(tb_buf_str(&text)));
        }
        char next = (char)(i + 1 < p->rest.len ? p->rest.data[i + 1] : 0);
        if (c == '\\' && (next == quote || next == '\\' || next == 'n')) {
            c = (char)(next == 'n' ? '\n' : next);
            i++;
        }
        tb_buf_add_char(&text, c);
    }
    return expected(p, "the end of the text that starts");
}

static const tb_expr *parse_number(parser *p)
{
    size_t len = 0;
    while (len < p->rest.len && (tb_is_digit(p->rest.data[len]) || p->rest.data[len] == '.'))
        len++;
    tb_str digits = tb_str_slice(p->rest, 0, len);
    tb_value number = tb_int(0);
    if (!tb_parse_int(digits, &number.integer)) {
        number = tb_float(0);
        if (!tb_parse_float(digits, &number.real))
            return expected(p, "a number");
    }
    p->rest = tb_str_from(p->rest, len);
    return tb_expr_constant(p->arena, number);
}

static bool parse_items(parser *p, tb_expr *expr, const char *closing)
{
    while (!take(p, closing)) {
        if (expr->parts.count && !take(p, ",")) {
            expected(p, tb_format(p->arena, "\",\" or \"%s\"", closing).data);
            return false;
        }
        const tb_expr *item = parse_choice(p);
        if (!item)
            return false;
        tb_expr_add(p->arena, expr, item);
    }
    return true;
}

static const tb_expr *parse_call(parser *p, const char *name)
{
    tb_expr *call = tb_expr_new(p->arena, TB_EXPR_CALL);
    call->function = tb_expr_find_function(p->compiler, name);
    if (!call->function) {
        tb_report(p->compiler->decoder, TB_FAULT_ERROR, p->node, "there is no function \"%s\"", name);
        return NULL;
    }
    if (!parse_items(p, call, ")"))
        return NULL;
    if (call->parts.count < call->function->least || call->parts.count > call->function->most) {
        tb_report(p->compiler->decoder, TB_FAULT_ERROR, p->node, "%s() takes %zu to %zu arguments", name,
                  call->function->least, call->function->most);
        return NULL;
    }
    return call;
}

static const tb_expr *parse_loop_head(parser *p, const char **name)
{
    *name = take_name(p);
    if (!*name || !take(p, "in"))
        return expected(p, "\"NAME in LIST\"");
    return parse_or(p);
}

static void bind_names_since(parser *p, size_t start, size_t end, const char *name)
{
    for (size_t i = start; i < end; i++)
        if (p->unbound.items[i] && strcmp(p->unbound.items[i]->name, name) == 0)
            p->unbound.items[i] = NULL;
}

/* [BODY for NAME in LIST if CONDITION], after the "for". The body's names start at `first_name`. */
static const tb_expr *parse_comprehension(parser *p, const tb_expr *body, size_t first_name)
{
    size_t end_of_body = p->unbound.count;
    tb_expr *loop = tb_expr_new(p->arena, TB_EXPR_LOOP);
    const tb_expr *list = parse_loop_head(p, &loop->name);
    if (!list)
        return NULL;
    size_t start_of_condition = p->unbound.count;
    if (take(p, "if"))
        body = choice(p, parse_or(p), body, null_constant(p));
    if (!body)
        return NULL;
    bind_names_since(p, first_name, end_of_body, loop->name);
    bind_names_since(p, start_of_condition, p->unbound.count, loop->name);
    tb_expr_add(p->arena, loop, list);
    tb_expr_add(p->arena, loop, body);
    return take(p, "]") ? loop : expected(p, "\"]\"");
}

static const tb_expr *parse_list(parser *p)
{
    tb_expr *list = tb_expr_new(p->arena, TB_EXPR_LIST);
    if (take(p, "]"))
        return list;
    size_t first_name = p->unbound.count;
    const tb_expr *first = parse_choice(p);
    if (!first)
        return NULL;
    if (take(p, "for"))
        return parse_comprehension(p, first, first_name);
    tb_expr_add(p->arena, list, first);
    return parse_items(p, list, "]") ? list : NULL;
}

static const tb_expr *parse_operand(parser *p)
{
    if (take(p, "(")) {
        const tb_expr *inner = parse_choice(p);
        if (inner && !take(p, ")"))
            return expected(p, "\")\"");
        return inner;
    }
    if (take(p, "["))
        return parse_list(p);
    if (take(p, "{}"))
        return tb_expr_constant(p->arena, tb_object());
    if (take(p, "null"))
        return null_constant(p);
    if (take(p, "true"))
        return tb_expr_constant(p->arena, tb_bool(true));
    if (take(p, "false"))
        return tb_expr_constant(p->arena, tb_bool(false));
    if (tb_str_starts(p->rest, "'") || tb_str_starts(p->rest, "\""))
        return parse_string(p);
    if (p->rest.len && tb_is_digit(p->rest.data[0]))
        return parse_number(p);
    const char *name = take_name(p);
    if (!name)
        return expected(p, "a value");
    if (take(p, "("))
        return parse_call(p, name);
    tb_expr *expr = tb_expr_new(p->arena, TB_EXPR_NAME);
    expr->name = name;
    TB_PUSH(p->arena, &p->unbound, expr);
    return expr;
}

static const tb_expr *parse_member(parser *p, const tb_expr *owner)
{
    const char *key = take_name(p);
    if (!key)
        return expected(p, "a member's name");
    if (p->compiler->argument_uses && owner->kind == TB_EXPR_NAME && strcmp(owner->name, "args") == 0)
        TB_PUSH(p->arena, p->compiler->argument_uses, tb_str_of(key));
    return pair(p, TB_EXPR_CALL, "[]", owner, text_constant(p, tb_str_of(key)));
}

static const tb_expr *parse_postfix(parser *p)
{
    const tb_expr *expr = parse_operand(p);
    while (expr) {
        if (take(p, ".")) {
            expr = parse_member(p, expr);
        } else if (take(p, "[")) {
            expr = pair(p, TB_EXPR_CALL, "[]", expr, parse_choice(p));
            if (expr && !take(p, "]"))
                return expected(p, "\"]\"");
        } else {
            break;
        }
    }
    return expr;
}

/* Operators */

static const tb_expr *parse_signed(parser *p)
{
    if (!take(p, "-"))
        return parse_postfix(p);
    return pair(p, TB_EXPR_CALL, "-", tb_expr_constant(p->arena, tb_int(0)), parse_postfix(p));
}

static const char *take_one_of(parser *p, const char *const *tokens)
{
    for (; *tokens; tokens++)
        if (take(p, *tokens))
            return *tokens;
    return NULL;
}

static const tb_expr *parse_chain(parser *p, const char *const *operators, const tb_expr *(*parse_side)(parser *))
{
    const tb_expr *expr = parse_side(p);
    while (expr) {
        const char *name = take_one_of(p, operators);
        if (!name)
            break;
        expr = pair(p, TB_EXPR_CALL, name, expr, parse_side(p));
    }
    return expr;
}

static const tb_expr *parse_product(parser *p)
{
    return parse_chain(p, TB_WORDS("*", "/", "%"), parse_signed);
}

static const tb_expr *parse_sum(parser *p)
{
    return parse_chain(p, TB_WORDS("+", "-"), parse_product);
}

static const tb_expr *negation(parser *p, const tb_expr *expr)
{
    return choice(p, expr, tb_expr_constant(p->arena, tb_bool(false)), tb_expr_constant(p->arena, tb_bool(true)));
}

static const tb_expr *parse_comparison(parser *p)
{
    const tb_expr *left = parse_sum(p);
    if (!left)
        return NULL;
    const char *name = take_one_of(p, TB_WORDS("==", "<=", ">=", "<", ">"));
    if (name)
        return pair(p, TB_EXPR_CALL, name, left, parse_sum(p));
    if (take(p, "!="))
        return negation(p, pair(p, TB_EXPR_CALL, "==", left, parse_sum(p)));
    bool is_negated = take(p, "not");
    if (!take(p, "in"))
        return is_negated ? expected(p, "\"in\"") : left;
    const tb_expr *test = pair(p, TB_EXPR_CALL, " in ", left, parse_sum(p));
    return is_negated ? negation(p, test) : test;
}

static const tb_expr *parse_not(parser *p)
{
    return take(p, "not") ? negation(p, parse_comparison(p)) : parse_comparison(p);
}

static const tb_expr *parse_and(parser *p)
{
    const tb_expr *expr = parse_not(p);
    while (expr && take(p, "and"))
        expr = pair(p, TB_EXPR_AND, NULL, expr, parse_not(p));
    return expr;
}

/* Every way down passes here, so this bounds the recursion. */
static const tb_expr *parse_or(parser *p)
{
    if (p->depth >= TB_MAX_DEPTH)
        return expected(p, "fewer levels");
    p->depth++;
    const tb_expr *expr = parse_and(p);
    while (expr && take(p, "or"))
        expr = pair(p, TB_EXPR_OR, NULL, expr, parse_and(p));
    p->depth--;
    return expr;
}

/* Without its "else", a choice gives null. */
static const tb_expr *parse_choice(parser *p)
{
    const tb_expr *then = parse_or(p);
    if (!then || !take(p, "if"))
        return then;
    const tb_expr *condition = parse_or(p);
    if (!condition || !take(p, "else"))
        return choice(p, condition, then, null_constant(p));
    p->depth++;
    const tb_expr *otherwise = parse_choice(p);
    p->depth--;
    return choice(p, condition, then, otherwise);
}

/* Whole texts */

static parser parser_of(const tb_expr_compiler *compiler, const tb_node *node, tb_str text)
{
    return (parser){.compiler = compiler, .arena = compiler->decoder->arena, .node = node, .rest = text};
}

/* `expr`, or NULL if it uses a name that nothing binds. */
static const tb_expr *check_names(const parser *p, const tb_expr *expr)
{
    if (!expr)
        return NULL;
    tb_names known = {0};
    for (const tb_scope *scope = p->compiler->scope; scope; scope = scope->outer)
        TB_PUSH(p->compiler->decoder->faults->arena, &known, scope->name);
    TB_EACH (use, p->unbound) {
        tb_str name = tb_str_of(*use ? (*use)->name : NULL);
        if (name.data && !tb_names_has(known, name)) {
            tb_report(p->compiler->decoder, TB_FAULT_ERROR, p->node, "the name \"%s\" is unknown here%s", name.data,
                      tb_suggestion(p->compiler->decoder, known, name));
            return NULL;
        }
    }
    return expr;
}

static const tb_expr *finish(parser *p, const tb_expr *expr)
{
    skip_space(p);
    if (expr && p->rest.len)
        return expected(p, "an operator");
    return check_names(p, expr);
}

const tb_expr *tb_expr_compile(const tb_expr_compiler *compiler, const tb_node *node)
{
    if (!tb_expr_check_code(compiler, node))
        return NULL;
    parser p = parser_of(compiler, node, node->text);
    tb_str_skip(&p.rest, "=");
    return finish(&p, parse_choice(&p));
}

const tb_expr *tb_expr_compile_loop(const tb_expr_compiler *compiler, const tb_node *node, const char **name)
{
    if (!tb_expr_check_code(compiler, node))
        return NULL;
    parser p = parser_of(compiler, node, node->text);
    return finish(&p, parse_loop_head(&p, name));
}

const tb_expr *tb_expr_compile_front(const tb_expr_compiler *compiler, const tb_node *node, tb_str *rest)
{
    parser p = parser_of(compiler, node, *rest);
    const tb_expr *expr = check_names(&p, parse_choice(&p));
    skip_space(&p);
    *rest = p.rest;
    return expr;
}
