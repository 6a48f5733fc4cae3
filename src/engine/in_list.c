#include "engine/in_list.h"

#include "base/number.h"
#include "sql/lexer.h"

/* Each length of a list is another text, and long ones would only push the others out of the statement cache. */
enum { MAX_REUSABLE_VALUES = 16 };

typedef struct {
    const char *list_form;  /* for messages */
    const char *whole_form; /* what takes an array of any length as one value */
    const char *empty_list; /* between the parentheses; NULL if lists are not expanded */
    size_t max_values;
} style_rules;

static const style_rules styles[] = {
    [TB_PLACEHOLDERS_SQLITE] = {"IN (?)", "IN (SELECT value FROM json_each(?))", "", 32766},
    [TB_PLACEHOLDERS_MYSQL] = {"IN (?)", "JSON_CONTAINS(?, JSON_ARRAY(column))", "SELECT NULL FROM DUAL WHERE 0",
                               65535},
    [TB_PLACEHOLDERS_POSTGRES] = {"IN ($1)", "= ANY ($1) or <> ALL ($1)", NULL, 0},
    [TB_PLACEHOLDERS_GOOGLESQL] = {"IN UNNEST(@name)", "a subquery over UNNEST(@name)", NULL, 0},
};

/* The statement is copied to `text` token by token. The copy is used only if a list has changed it. */
typedef struct {
    tb_placeholders style;
    const tb_query *query;
    tb_error *err;
    tb_lexer lexer;
    tb_token token; /* the next one: neither copied nor dropped yet */
    size_t depth;
    size_t last_position; /* a plain "?" takes the one after it */

    tb_buf text;
    tb_params params;
    TB_VEC(tb_value) values;
    bool statement_has_values;

    bool changed;
    bool has_list_placeholder;
    bool has_stray_placeholder; /* one that stands for no parameter */
    bool has_dollars, has_question_marks;
} rewriter;

/* What one member of a list holds, subqueries and calls of other functions aside. */
typedef struct {
    const tb_param *collection;
    bool reads_document; /* it treats the array or map as one on purpose: $1::int[], CAST(? AS JSON), ? ->> 0 */
} list_member;

static bool is_collection(const tb_param *param)
{
    return param && (param->type == TB_PARAM_ARRAY || param->type == TB_PARAM_MAP);
}

static bool is_flat_array(const tb_param *param)
{
    return param && param->type == TB_PARAM_ARRAY && !is_collection(param->items);
}

static bool is_placeholder(const rewriter *self, const tb_token *token)
{
    return token->kind == TB_TOKEN_VARIABLE && (self->style != TB_PLACEHOLDERS_MYSQL || tb_str_is(token->text, "?"));
}

/* NULL unless the token, were it the next placeholder, would stand for a parameter. */
static const tb_param *param_of(const rewriter *self, const tb_token *token)
{
    tb_params params = self->query->params;
    if (!is_placeholder(self, token))
        return NULL;
    char mark = token->text.data[0];
    tb_str name = tb_str_from(token->text, 1);
    if (mark == '@' && self->style == TB_PLACEHOLDERS_GOOGLESQL)
        return tb_params_find(params, name);
    int64_t position = (int64_t)self->last_position + 1;
    if (!tb_str_is(token->text, "?") && !((mark == '?' || mark == '$') && tb_parse_int(name, &position)))
        return NULL;
    return position >= 1 && (uint64_t)position <= params.count ? &params.items[position - 1] : NULL;
}

static tb_value value_of(const rewriter *self, const tb_param *param)
{
    const tb_query *query = self->query;
    return query->values ? query->values[param - query->params.items] : (tb_value){.type = TB_NULL};
}

/* Moves past the next token, and copies only the white space and comments behind it. */
static void drop_token(rewriter *self)
{
    if (is_placeholder(self, &self->token)) {
        const tb_param *param = param_of(self, &self->token);
        self->has_stray_placeholder |= !param;
        self->has_dollars |= self->token.text.data[0] == '$';
        self->has_question_marks |= self->token.text.data[0] == '?';
        if (param)
            self->last_position = TB_MAX(self->last_position, (size_t)(param - self->query->params.items) + 1);
    }
    size_t start = self->lexer.position;
    self->token = tb_lexer_next(&self->lexer);
    tb_buf_add(&self->text, tb_str_slice(self->lexer.sql, start, self->lexer.position - self->token.text.len));
}

static void add_placeholder(rewriter *self, const tb_param *param, tb_value value)
{
    TB_PUSH(self->text.arena, &self->params, *param);
    TB_PUSH(self->text.arena, &self->values, value);
    tb_buf_add_char(&self->text, '?');
    /* SQLite counts from 1 in each statement of a script, so each says where its values start. */
    if (!self->statement_has_values && self->values.count > 1)
        tb_buf_printf(&self->text, "%zu", self->values.count);
    self->statement_has_values = true;
}

static void copy_token(rewriter *self)
{
    const tb_param *param = styles[self->style].empty_list ? param_of(self, &self->token) : NULL;
    if (param)
        add_placeholder(self, param, value_of(self, param));
    else
        tb_buf_add(&self->text, self->token.text);
    if (tb_token_is_symbol(&self->token, '('))
        self->depth++;
    if (tb_token_is_symbol(&self->token, ')') && self->depth)
        self->depth--;
    if (self->style == TB_PLACEHOLDERS_SQLITE && tb_token_is_symbol(&self->token, ';')) {
        self->last_position = 0;
        self->statement_has_values = false;
    }
    drop_token(self);
}

/* The array whose placeholder starts at `token`, in any number of parentheses; or NULL. `after` gets what follows. */
static const tb_param *peek_array(const rewriter *self, tb_lexer ahead, tb_token token, tb_token *after)
{
    size_t open = 0;
    for (; tb_token_is_symbol(&token, '(') && open < TB_MAX_DEPTH; token = tb_lexer_next(&ahead))
        open++;
    const tb_param *param = param_of(self, &token);
    if (!is_flat_array(param))
        return NULL;
    for (*after = tb_lexer_next(&ahead); open; open--, *after = tb_lexer_next(&ahead))
        if (!tb_token_is_symbol(after, ')'))
            return NULL;
    return param;
}

static bool ends_member(const tb_token *token)
{
    return token->kind == TB_TOKEN_END || tb_token_is_symbol(token, ',') || tb_token_is_symbol(token, ')');
}

static bool copy_item(rewriter *self, list_member *member);

static bool copy_group(rewriter *self, list_member *member)
{
    copy_token(self);
    if (tb_token_is_any(&self->token, TB_WORDS("select", "with"))) {
        copy_token(self);
        tb_token after;
        bool selects_array = peek_array(self, self->lexer, self->token, &after) && tb_token_is_symbol(&after, ')');
        if (!selects_array)
            member = NULL;
    }
    while (self->token.kind != TB_TOKEN_END && !tb_token_is_symbol(&self->token, ')'))
        if (!copy_item(self, member))
            return false;
    copy_token(self);
    return true;
}

static bool check_member(const rewriter *self, const list_member *member)
{
    const style_rules *rules = &styles[self->style];
    const tb_param *param = member->collection;
    if (!param || member->reads_document)
        return true;
    if (param->type == TB_PARAM_MAP)
        return tb_fail(self->err, TB_ERR_TOOL,
                       "parameter \"%s\" is a map, which IN would compare as one value; declare an array and write %s",
                       param->name, rules->list_form);
    if (!is_flat_array(param))
        return tb_fail(self->err, TB_ERR_TOOL,
                       "the items of parameter \"%s\" are arrays or maps, which cannot be listed after IN; write %s",
                       param->name, rules->whole_form);
    return tb_fail(self->err, TB_ERR_TOOL,
                   "parameter \"%s\" is an array, which IN would compare as one value here; write exactly %s, or %s",
                   param->name, rules->list_form, rules->whole_form);
}

static void separate(rewriter *self, size_t *members)
{
    if (*members)
        tb_buf_add_char(&self->text, ',');
    ++*members;
}

static bool expand_array(rewriter *self, const tb_param *param, size_t *members)
{
    const style_rules *rules = &styles[self->style];
    tb_value array = value_of(self, param), null = {.type = TB_NULL};
    if (array.type != TB_ARRAY)
        array = (tb_value){.type = TB_ARRAY, .array = {&null, 1, 1}};
    if (self->values.count + array.array.count > rules->max_values)
        return tb_fail(self->err, TB_ERR_TOOL,
                       "parameter \"%s\" has too many items: a statement takes %zu values; for more, write %s",
                       param->name, rules->max_values, rules->whole_form);
    TB_EACH (item, array.array) {
        separate(self, members);
        add_placeholder(self, param->items, *item);
    }
    self->changed = true;
    return true;
}

static bool copy_list(rewriter *self)
{
    const char *empty_list = styles[self->style].empty_list;
    size_t members = 0;
    copy_token(self);
    for (;; drop_token(self)) {
        tb_token after;
        const tb_param *array = empty_list ? peek_array(self, self->lexer, self->token, &after) : NULL;
        if (array && ends_member(&after)) {
            self->has_list_placeholder = true;
            if (!expand_array(self, array, &members))
                return false;
            while (self->token.text.data != after.text.data)
                drop_token(self);
        } else {
            list_member member = {0};
            separate(self, &members);
            while (!ends_member(&self->token))
                if (!copy_item(self, &member))
                    return false;
            if (!check_member(self, &member))
                return false;
        }
        if (!tb_token_is_symbol(&self->token, ','))
            break;
    }
    if (!members)
        tb_buf_add_text(&self->text, empty_list);
    copy_token(self);
    return true;
}

static bool copy_subquery(rewriter *self)
{
    list_member member = {0};
    return copy_group(self, &member) && check_member(self, &member);
}

/* PostgreSQL has operators for an array, which keep the statement's text whatever the length. They bind less tightly
 * than IN, but where that matters they are a syntax error. */
static bool replace_with_array_operator(rewriter *self)
{
    tb_lexer ahead = self->lexer;
    bool negated = tb_token_is_word(&self->token, "not");
    tb_token in = negated ? tb_lexer_next(&ahead) : self->token;
    if (self->style != TB_PLACEHOLDERS_POSTGRES || !tb_token_is_word(&in, "in"))
        return false;
    tb_token open = tb_lexer_next(&ahead), after;
    if (!tb_token_is_symbol(&open, '(') || !peek_array(self, ahead, open, &after))
        return false;
    tb_buf_add_text(&self->text, negated ? " <> ALL" : " = ANY");
    while (self->token.text.data != open.text.data)
        drop_token(self);
    self->changed = true;
    return true;
}

static bool hints_at_document(const tb_token *token)
{
    return tb_token_is_symbol(token, '[') || tb_token_is_symbol(token, '>') ||
           tb_token_is_any(token, TB_WORDS("json", "jsonb", "array"));
}

/* Copies one token, or a whole group in parentheses. `member` is NULL outside a list. */
static bool copy_item(rewriter *self, list_member *member)
{
    /* These pass an array on as its text, so a member that calls one still has the array. */
    static const char *const keeps_text[] = {"cast", "convert", "values", "row",    "binary",   "lower", "upper",
                                             "trim", "concat",  "ifnull", "nullif", "coalesce", NULL};
    if (self->depth > TB_MAX_DEPTH)
        return tb_fail(self->err, TB_ERR_TOOL, "the statement is nested more than %d deep", TB_MAX_DEPTH);
    if (replace_with_array_operator(self))
        return copy_group(self, NULL);
    tb_token token = self->token;
    if (tb_token_is_symbol(&token, '('))
        return copy_group(self, member);
    if (member) {
        const tb_param *param = param_of(self, &token);
        if (is_collection(param))
            member->collection = param;
        member->reads_document |= hints_at_document(&token);
        self->has_list_placeholder |= is_placeholder(self, &token);
    }
    copy_token(self);
    if (!tb_token_is_name(&token) || !tb_token_is_symbol(&self->token, '('))
        return true;
    if (!tb_token_is_word(&token, "in"))
        return copy_group(self, tb_token_is_any(&token, keeps_text) ? member : NULL);
    tb_lexer ahead = self->lexer;
    tb_token first = tb_lexer_next(&ahead);
    bool is_subquery = tb_token_is_any(&first, TB_WORDS("select", "with", "values"));
    return is_subquery ? copy_subquery(self) : copy_list(self);
}

/* Where a placeholder's parameter is in doubt, so is whether a list has an array. */
static bool check_placeholders(const rewriter *self)
{
    size_t count = self->query->params.count;
    if (!styles[self->style].empty_list || !self->has_list_placeholder)
        return true;
    if (self->style == TB_PLACEHOLDERS_MYSQL && (self->has_stray_placeholder || self->last_position != count))
        return tb_fail(self->err, TB_ERR_TOOL, "the statement needs one ? for each of its %zu parameters", count);
    if (self->has_stray_placeholder)
        return tb_fail(self->err, TB_ERR_TOOL, "a placeholder stands for none of the %zu parameters: write ?, ?N or $N",
                       count);
    if (self->changed && self->has_dollars && self->has_question_marks)
        return tb_fail(self->err, TB_ERR_TOOL, "the statement has both ? and $N placeholders: write one kind");
    return true;
}

tb_sql_dialect tb_dialect_of_placeholders(tb_placeholders style, tb_quoting quoting)
{
    switch (style) {
    case TB_PLACEHOLDERS_SQLITE:
        return tb_sqlite_dialect;
    case TB_PLACEHOLDERS_MYSQL:
        return tb_mysql_dialect(false, quoting != TB_QUOTING_STANDARD);
    case TB_PLACEHOLDERS_POSTGRES:
        return tb_postgres_dialect;
    default:
        return tb_googlesql_dialect;
    }
}

static bool has_collection(tb_params params)
{
    TB_EACH (param, params)
        if (is_collection(param))
            return true;
    return false;
}

bool tb_expand_in_lists(tb_arena *arena, tb_placeholders style, tb_quoting quoting, tb_query *query, tb_error *err)
{
    if (!has_collection(query->params))
        return true;
    tb_sql_dialect dialect = tb_dialect_of_placeholders(style, quoting);
    return tb_expand_in_lists_as(arena, style, &dialect, query, err);
}

bool tb_expand_in_lists_as(tb_arena *arena, tb_placeholders style, const tb_sql_dialect *dialect, tb_query *query,
                           tb_error *err)
{
    if (style == TB_PLACEHOLDERS_LITERAL || !has_collection(query->params))
        return true;
    rewriter self = {.style = style,
                     .query = query,
                     .err = err,
                     .lexer = {.dialect = dialect, .sql = query->sql},
                     .text = tb_buf_new(arena, TB_NO_LIMIT)};
    drop_token(&self);
    while (self.token.kind != TB_TOKEN_END)
        if (!copy_item(&self, NULL))
            return false;
    if (!check_placeholders(&self))
        return false;
    bool expands = styles[style].empty_list != NULL;
    if (!self.changed || (expands && !query->values))
        return true;
    query->sql = tb_buf_str(&self.text);
    if (expands) {
        query->params = self.params;
        query->values = self.values.items;
        query->reusable &= self.values.count <= MAX_REUSABLE_VALUES;
    }
    return true;
}
