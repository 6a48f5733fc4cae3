#include "drivers/neo4j/reads.h"

#include "base/encoding.h"

/* Cypher has a scanner of its own because "--" is a relationship there, and a comment in every SQL dialect. */
typedef struct {
    enum { END, WORD, QUOTED_NAME, LITERAL, SYMBOL, UNCLOSED } kind;
    tb_str text;
} token;

static size_t length_through(tb_str text, size_t from, const char *closer)
{
    const char *found = from <= text.len ? memmem(text.data + from, text.len - from, closer, strlen(closer)) : NULL;
    return found ? (size_t)(found - text.data) + strlen(closer) : 0;
}

/* It stops before a comment that is not closed. */
static void skip_blanks(tb_str *rest)
{
    while (rest->len) {
        size_t len = tb_is_space(rest->data[0]);
        if (tb_str_starts(*rest, "/*"))
            len = length_through(*rest, 2, "*/");
        else if (tb_str_starts(*rest, "//"))
            while (len < rest->len && rest->data[len] != '\n' && rest->data[len] != '\r')
                len++;
        if (!len)
            return;
        *rest = tb_str_from(*rest, len);
    }
}

static size_t string_length(tb_str text)
{
    for (size_t i = 1; i < text.len; i += text.data[i] == '\\' ? 2 : 1)
        if (text.data[i] == text.data[0])
            return i + 1;
    return 0;
}

static size_t run_length(tb_str text, size_t from, bool (*belongs)(char))
{
    while (from < text.len && belongs(text.data[from]))
        from++;
    return from;
}

/* A number ends before any letter, so 1CREATE and 1.SET show their keywords. */
static token next_token(tb_str *rest)
{
    skip_blanks(rest);
    if (!rest->len)
        return (token){.kind = END};
    char first = rest->data[0];
    token found = {.kind = LITERAL};
    size_t len = 1;
    if (first == '\'' || first == '"') {
        len = string_length(*rest);
    } else if (tb_is_digit(first)) {
        len = run_length(*rest, 0, tb_is_digit);
        len += len < rest->len && rest->data[len] == '.';
    } else if (first == '$' && rest->len > 1 && !tb_is_digit(rest->data[1])) {
        len = run_length(*rest, 1, tb_is_word);
    } else if (first == '`') {
        found.kind = QUOTED_NAME;
        len = length_through(*rest, 1, "`");
    } else if (tb_is_word(first)) {
        found.kind = WORD;
        len = run_length(*rest, 0, tb_is_word);
    } else {
        found.kind = SYMBOL;
        len = tb_str_starts(*rest, "/*") ? 0 : 1;
    }
    if (!len) {
        found.kind = UNCLOSED;
        len = rest->len;
    }
    found.text = tb_str_slice(*rest, 0, len);
    *rest = tb_str_from(*rest, len);
    return found;
}

static token peek(tb_str rest)
{
    return next_token(&rest);
}

static bool is_any(token word, const char *const *words)
{
    for (; word.kind == WORD && *words; words++)
        if (tb_str_is_nocase(word.text, *words))
            return true;
    return false;
}

static bool is_symbol(token found, char symbol)
{
    return found.kind == SYMBOL && found.text.data[0] == symbol;
}

static tb_str without_mode(tb_str statement)
{
    tb_str rest = statement;
    return is_any(next_token(&rest), TB_WORDS("EXPLAIN", "PROFILE")) ? rest : statement;
}

tb_str tb_cypher_add_comment(tb_arena *arena, tb_str statement, const char *comment)
{
    tb_str rest = without_mode(statement);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&text, tb_str_slice(statement, 0, statement.len - rest.len));
    tb_buf_printf(&text, "%s/* %s */\n", text.len ? " " : "", comment);
    tb_buf_add(&text, rest);
    return tb_buf_str(&text);
}

tb_str tb_cypher_explain(tb_arena *arena, tb_str statement)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&text, "EXPLAIN ");
    tb_buf_add(&text, without_mode(statement));
    return tb_buf_str(&text);
}

static bool starts_with_any(tb_str name, const char *const *prefixes)
{
    while (*prefixes && !tb_str_starts(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static const char *object_to_procedure(tb_arena *arena, tb_str name)
{
    return tb_format(arena, "the procedure %.*s is not known to only read", TB_STR_ARG(name)).data;
}

/* They are declared as reads, but reach files, other servers or shared state, or run a statement that no plan shows. */
static const char *const reaching_procedures[] = {
    "apoc.bolt.",     "apoc.cypher.",   "apoc.export.",   "apoc.import.",     "apoc.load.",  "apoc.log.",
    "apoc.periodic.", "apoc.systemdb.", "apoc.when",      "apoc.case",        "db.resample", "db.prepareForReplanning",
    "db.stats.",      "db.checkpoint",  "gds.graph.drop", "gds.graph.export", NULL,
};

/* They are declared as administration, but only tell. */
static const char *const telling_procedures[] = {"dbms.components", "dbms.info", "dbms.showCurrentUser", NULL};

typedef struct {
    tb_arena *arena;
    bool is_show;
    bool is_administration;    /* the server's word on the whole statement */
    bool administration_tells; /* an operator was found that accounts for that, and changes nothing */
} plan_walk;

static const char *judge_procedure(plan_walk *walk, const tb_value *operator)
{
    tb_str details = tb_as_str(tb_get_path(operator, "args.Details")), name = {0};
    tb_str_next(&details, '(', &name);
    bool tells = tb_words_index(telling_procedures, name) >= 0;
    walk->administration_tells |= tells;
    if (!name.len || starts_with_any(name, reaching_procedures) || (walk->is_administration && !tells))
        return object_to_procedure(walk->arena, name);
    return NULL;
}

/* APOC's runFirstColumn functions stand in any operator's expressions. */
static bool runs_hidden_statement(const plan_walk *walk, const tb_value *operator)
{
    tb_str details = tb_as_str(tb_get_path(operator, "args.Details"));
    return tb_str_contains(tb_str_lower(walk->arena, details), "runfirstcolumn");
}

static const char *judge_operator(plan_walk *walk, const tb_value *operator)
{
    tb_str type = tb_as_str(tb_get(operator, "operatorType"));
    const char *objection = NULL;
    if (!type.len)
        objection = "the server gave no plan to check";
    else if (tb_str_starts(type, "LoadCSV"))
        objection = "LOAD CSV reaches outside the database";
    else if (tb_str_starts(type, "TerminateTransactions"))
        objection = "TERMINATE ends the work of others";
    else if (tb_str_starts(type, "ShowTransactions"))
        objection = "SHOW TRANSACTIONS tells the parameters of other calls";
    else if (tb_str_starts(type, "Exec") || tb_str_starts(type, "Apply@graph"))
        objection = "the plan does not show what runs on the parts of a composite database";
    else if (runs_hidden_statement(walk, operator))
        objection = "apoc.cypher.runFirstColumn runs a statement that the plan does not show";
    else if (tb_str_starts(type, "ProcedureCall"))
        objection = judge_procedure(walk, operator);
    else if (tb_str_starts(type, "AdministrationCommand"))
        walk->administration_tells = walk->is_show;

    const tb_value *children = tb_get(operator, "children");
    for (size_t i = 0; !objection && tb_is(children, TB_ARRAY) && i < children->array.count; i++)
        objection = judge_operator(walk, &children->array.items[i]);
    return objection;
}

const char *tb_cypher_judge_plan(tb_arena *arena, tb_str statement, const tb_value *summary)
{
    tb_str type = tb_as_str(tb_get(summary, "type"));
    plan_walk walk = {.arena = arena,
                      .is_show = is_any(peek(without_mode(statement)), TB_WORDS("SHOW")),
                      .is_administration = tb_str_is(type, "s")};
    if (!walk.is_administration && !tb_str_is(type, "r"))
        return "the statement changes the graph";
    const char *objection = judge_operator(&walk, tb_get(summary, "plan"));
    if (!objection && walk.is_administration && !walk.administration_tells)
        return "the statement changes the schema or the server";
    return objection;
}

static const char *const writing_words[] = {"CREATE", "INSERT", "MERGE",   "SET",       "REMOVE", "DELETE",
                                            "DROP",   "ALTER",  "FOREACH", "TERMINATE", NULL};
static const char *const opening_words[] = {"MATCH", "OPTIONAL", "WITH",    "UNWIND", "RETURN", "CALL", "FOR",
                                            "LET",   "MERGE",    "FOREACH", "LOAD",   "INSERT", NULL};
static const char *const reading_procedures[] = {
    "db.labels",
    "db.relationshiptypes",
    "db.propertykeys",
    "db.schema",
    "db.index.vector.query",
    "db.index.fulltext.query",
    "dbms.components",
    "algo.",
    "meta.",
    "path.",
    NULL,
};

/* `rest` follows CALL. A subquery is judged with the other words. */
static const char *judge_call(tb_arena *arena, tb_str rest)
{
    if (is_symbol(peek(rest), '{') || is_symbol(peek(rest), '('))
        return NULL;
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    for (bool goes_on = true; goes_on;) {
        tb_buf_add(&name, next_token(&rest).text);
        goes_on = is_symbol(next_token(&rest), '.');
        tb_buf_add_text(&name, goes_on ? "." : "");
    }
    tb_str plain = tb_str_lower(arena, tb_buf_str(&name));
    tb_str_skip(&plain, "apoc.");
    return starts_with_any(plain, reading_procedures) ? NULL : object_to_procedure(arena, tb_buf_str(&name));
}

/* A word that follows "." or ":", or comes before ":", names a property, a label or a key. */
static const char *judge_word(tb_arena *arena, token before, token word, tb_str rest)
{
    token after = peek(rest);
    if (is_symbol(before, '.') || is_symbol(before, ':') || is_symbol(after, ':'))
        return NULL;
    if (is_any(word, writing_words))
        return tb_format(arena, "%.*s is not allowed; put it in backticks if it is a name", TB_STR_ARG(word.text)).data;
    if (is_any(word, TB_WORDS("LOAD")) && is_any(after, TB_WORDS("CSV")))
        return "LOAD CSV reaches outside the database";
    return is_any(word, TB_WORDS("CALL")) ? judge_call(arena, rest) : NULL;
}

/* In 1e3SET and 0x1DELETE only the server knows where the number ends. What a number alone can go on with is no word.
 */
static bool runs_on_from_number(token before, token word)
{
    if (before.kind != LITERAL || !tb_is_digit(before.text.data[0]) ||
        before.text.data + before.text.len != word.text.data)
        return false;
    for (size_t i = 0; i < word.text.len; i++)
        if (tb_hex_digit(word.text.data[i]) < 0 && !memchr("xXoO_", word.text.data[i], 5))
            return true;
    return false;
}

/* CREATE opens a query if a pattern follows, with or without a name for its path. */
static bool is_query(tb_str statement)
{
    token first = next_token(&statement), second = next_token(&statement);
    if (is_any(first, TB_WORDS("CREATE")))
        return is_symbol(second, '(') || is_symbol(peek(statement), '=');
    return is_any(first, opening_words);
}

/* A parser may replace \u0027 before it looks for quotes, and would then see other words than these. */
static bool escapes_ascii(tb_str statement)
{
    for (size_t at; (at = length_through(statement, 0, "\\u00")) != 0;) {
        statement = tb_str_from(statement, at);
        if (statement.len && statement.data[0] >= '0' && statement.data[0] <= '7')
            return true;
    }
    return false;
}

tb_cypher_verdict tb_cypher_judge_words(tb_arena *arena, tb_str statement)
{
    tb_str rest = without_mode(statement);
    bool is_show = is_any(peek(rest), TB_WORDS("SHOW"));
    tb_cypher_verdict verdict = {.is_command = !is_show && !is_query(rest)};
    for (token before = {0}, found; (found = next_token(&rest)).kind != END; before = found) {
        if (found.kind == UNCLOSED)
            verdict.objection = "a string, a quoted name or a comment is not closed";
        if (found.kind == WORD && runs_on_from_number(before, found))
            verdict.objection = "a number has to be followed by a space before a word";
        if (found.kind == WORD && !verdict.objection)
            verdict.objection = judge_word(arena, before, found, rest);
        verdict.has_inner_commits |=
            is_any(before, TB_WORDS("IN", "CONCURRENT")) && is_any(found, TB_WORDS("TRANSACTIONS"));
    }
    if (!verdict.objection && verdict.is_command)
        verdict.objection = "the statement is no query";
    if (!verdict.objection && verdict.has_inner_commits)
        verdict.objection = "IN TRANSACTIONS commits";
    if (!verdict.objection && escapes_ascii(statement))
        verdict.objection = "an ASCII character is written as \\u00..";
    return verdict;
}
