#include "engine/binder.h"

#include "base/number.h"

typedef struct {
    const tb_binder *binder;
    const tb_query *query;
    tb_lexer lexer;
    tb_token before[2]; /* the nearest first */
    size_t question_marks;
    size_t depth;
    bool in_list[TB_MAX_DEPTH]; /* by depth: the parentheses hold the members of an IN, or one such member */
} scanner;

typedef enum { AS_VALUE, AS_MEMBER_OF_LIST, AS_WHOLE_LIST } placeholder_use;

typedef struct {
    size_t position; /* from 1; 0 at the end of the text */
    tb_str written;
    placeholder_use use;
} placeholder;

static size_t position_of_name(tb_params params, tb_str name)
{
    for (size_t i = 0; i < params.count; i++)
        if (tb_str_is_nocase(name, params.items[i].name))
            return i + 1;
    int64_t number;
    bool is_numbered = name.len > 1 && tb_lower(name.data[0]) == 'p' && tb_parse_int(tb_str_from(name, 1), &number);
    return is_numbered && number > 0 && (uint64_t)number <= params.count ? (size_t)number : 0;
}

size_t tb_position_of_variable(tb_params params, tb_str variable)
{
    if (tb_str_skip(&variable, "@"))
        return position_of_name(params, variable);
    int64_t number;
    if (!tb_str_skip(&variable, ":") || !tb_parse_int(variable, &number))
        return 0;
    return (size_t)number;
}

/* Takes a number that touches the mark. */
static size_t take_number(scanner *self)
{
    tb_lexer ahead = self->lexer;
    tb_token next = tb_lexer_next(&ahead);
    int64_t number;
    if (next.kind != TB_TOKEN_NUMBER || next.spaced || !tb_parse_int(next.text, &number) || number < 1)
        return 0;
    self->lexer = ahead;
    return (size_t)number;
}

/* The position, from 1, of the value that the token stands for; 0 if it is no placeholder. */
static size_t take_position(scanner *self, const tb_token *token)
{
    if (token->kind != TB_TOKEN_VARIABLE || (token->text.data[0] == '@' && !self->binder->has_at_names))
        return 0;
    if (!tb_str_is(token->text, "?"))
        return tb_position_of_variable(self->query->params, token->text);
    size_t number = take_number(self);
    if (number)
        return number;
    self->question_marks++;
    return self->question_marks;
}

/* Whether the token after `before[0]` starts a member of a list. */
static bool at_start_of_member(const scanner *self)
{
    bool follows_separator = tb_token_is_symbol(&self->before[0], '(') || tb_token_is_symbol(&self->before[0], ',');
    return follows_separator && self->depth < TB_MAX_DEPTH && self->in_list[self->depth];
}

static void follow_lists(scanner *self, const tb_token *token)
{
    if (tb_token_is_symbol(token, '(')) {
        bool is_list = tb_token_is_word(&self->before[0], "in") || at_start_of_member(self);
        self->depth++;
        if (self->depth < TB_MAX_DEPTH)
            self->in_list[self->depth] = is_list;
    } else if (tb_token_is_symbol(token, ')') && self->depth) {
        self->depth--;
    } else if (at_start_of_member(self) && tb_token_is_any(token, TB_WORDS("select", "with"))) {
        self->in_list[self->depth] = false;
    }
}

/* Of the placeholder that was just taken. */
static placeholder_use use_of_placeholder(const scanner *self)
{
    tb_lexer ahead = self->lexer;
    tb_token next = tb_lexer_next(&ahead);
    bool opens_list = tb_token_is_symbol(&self->before[0], '(') && tb_token_is_word(&self->before[1], "in");
    if (opens_list && tb_token_is_symbol(&next, ')'))
        return AS_WHOLE_LIST;
    bool ends_member = tb_token_is_symbol(&next, ',') || tb_token_is_symbol(&next, ')');
    return at_start_of_member(self) && ends_member ? AS_MEMBER_OF_LIST : AS_VALUE;
}

/* Moves past the next placeholder. A statement without parameters has none. */
static placeholder next_placeholder(scanner *self)
{
    placeholder found = {0};
    while (self->query->params.count && !found.position) {
        tb_token token = tb_lexer_next(&self->lexer);
        if (token.kind == TB_TOKEN_END)
            break;
        follow_lists(self, &token);
        found.position = take_position(self, &token);
        if (found.position) {
            size_t start = (size_t)(token.text.data - self->lexer.sql.data);
            found.written = tb_str_slice(self->lexer.sql, start, self->lexer.position);
            found.use = use_of_placeholder(self);
        }
        self->before[1] = self->before[0];
        self->before[0] = token;
    }
    return found;
}

static scanner scanner_of(const tb_binder *binder, const tb_query *query)
{
    return (scanner){.binder = binder, .query = query, .lexer = {.dialect = binder->dialect, .sql = query->sql}};
}

static void write_list(const tb_binder *binder, void *context, tb_buf *out, const tb_value *list)
{
    if (!list->array.count)
        tb_buf_add_text(out, binder->empty_list);
    TB_EACH (item, list->array) {
        tb_buf_add_text(out, item == list->array.items ? "" : ", ");
        binder->write(context, out, item, (tb_str){0});
    }
}

bool tb_bind(tb_arena *arena, const tb_binder *binder, void *context, const tb_query *query, tb_str *text,
             tb_error *err)
{
    scanner self = scanner_of(binder, query);
    tb_buf out = tb_buf_new(arena, TB_MAX_BOUND_BYTES);
    tb_buf_add(&out, query->comment);
    size_t copied = 0;
    for (placeholder found = next_placeholder(&self); found.position; found = next_placeholder(&self)) {
        if (found.position > query->params.count)
            return tb_fail(err, TB_ERR_TOOL, "the statement has more placeholders than its %zu parameters",
                           query->params.count);
        const tb_value *value = &query->values[found.position - 1];
        tb_buf_add(&out, tb_str_slice(query->sql, copied, (size_t)(found.written.data - query->sql.data)));
        if (found.use == AS_MEMBER_OF_LIST && value->type == TB_ARRAY && !binder->has_arrays)
            return tb_fail(err, TB_ERR_TOOL,
                           "parameter \"%s\" is an array, which IN would compare as one value here; make it the "
                           "whole list, as in IN (?)",
                           query->params.items[found.position - 1].name);
        if (found.use == AS_WHOLE_LIST && value->type == TB_ARRAY)
            write_list(binder, context, &out, value);
        else
            binder->write(context, &out, value, found.written);
        copied = self.lexer.position;
    }
    tb_buf_add(&out, tb_str_from(query->sql, copied));
    *text = tb_buf_str(&out);
    if (out.overflowed)
        return tb_fail(err, TB_ERR_TOOL, "the statement is longer than %zu bytes", out.limit);
    return true;
}

bool tb_check_placeholders(const tb_binder *binder, const tb_query *query, tb_error *err)
{
    scanner self = scanner_of(binder, query);
    size_t most = 0;
    for (placeholder found = next_placeholder(&self); found.position; found = next_placeholder(&self))
        most = TB_MAX(most, found.position);
    if (most != query->params.count)
        return tb_fail(err, TB_ERR_TOOL, "the statement has %zu placeholders for %zu parameters", most,
                       query->params.count);
    return true;
}

tb_str tb_without_semicolons(const tb_sql_dialect *dialect, tb_str sql)
{
    tb_lexer lexer = {.dialect = dialect, .sql = sql};
    size_t end = 0;
    bool has_semicolon = false;
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;) {
        has_semicolon = tb_token_is_symbol(&token, ';');
        end = has_semicolon ? end : lexer.position;
    }
    return has_semicolon ? tb_str_slice(sql, 0, end) : sql;
}
