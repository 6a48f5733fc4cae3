/* What one statement's first words say, and the objects that it acts on. */
#include "base/encoding.h"
#include "sql/googlesql_scanner.h"

typedef enum {
    OBJECT_TABLE,
    OBJECT_OTHER,
    OBJECT_FUNCTION,
    OBJECT_PROCEDURE,
    OBJECT_DATASET,
    OBJECT_ON_TABLE
} object_class;

typedef struct {
    const char *words[5];
    object_class class;
} object_kind;

/* Of two that start alike, the longer comes first. */
static const object_kind object_kinds[] = {
    {{"TABLE", "FUNCTION"}, OBJECT_FUNCTION},
    {{"TABLE"}, OBJECT_TABLE},
    {{"EXTERNAL", "TABLE"}, OBJECT_OTHER},
    {{"SNAPSHOT", "TABLE"}, OBJECT_OTHER},
    {{"VIEW"}, OBJECT_OTHER},
    {{"MATERIALIZED", "VIEW"}, OBJECT_OTHER},
    {{"MODEL"}, OBJECT_OTHER},
    {{"FUNCTION"}, OBJECT_FUNCTION},
    {{"AGGREGATE", "FUNCTION"}, OBJECT_FUNCTION},
    {{"PROCEDURE"}, OBJECT_PROCEDURE},
    {{"SCHEMA"}, OBJECT_DATASET},
    {{"EXTERNAL", "SCHEMA"}, OBJECT_DATASET},
    {{"DATASET"}, OBJECT_DATASET},
    {{"INDEX"}, OBJECT_ON_TABLE},
    {{"SEARCH", "INDEX"}, OBJECT_ON_TABLE},
    {{"VECTOR", "INDEX"}, OBJECT_ON_TABLE},
    {{"ROW", "ACCESS", "POLICY"}, OBJECT_ON_TABLE},
    {{"ALL", "ROW", "ACCESS", "POLICIES"}, OBJECT_ON_TABLE},
};

typedef struct {
    gs_scanner *scanner;
    const gs_token *verb, *next, *end;
} statement;

static bool take_all(statement *s, const char *const *words)
{
    const gs_token *token = s->next;
    for (; *words; words++, token++)
        if (!tb_gs_is(token, *words))
            return false;
    s->next = token;
    return true;
}

/* Moves past those words if they all come next, in that order, and tells whether they did. */
#define TAKE(s, ...) take_all(s, TB_WORDS(__VA_ARGS__))

static const gs_token *find_word(const gs_token *token, const gs_token *end, const char *word)
{
    while (token < end && !tb_gs_is(token, word))
        token = gs_after(token);
    return token;
}

/* The statement's first words, for a message. */
static const char *describe(const statement *s, const char *remark)
{
    tb_buf text = tb_buf_new(s->scanner->arena, TB_NO_LIMIT);
    for (const gs_token *token = s->verb; token == s->verb || token < TB_MIN(s->next, s->verb + 6); token++)
        tb_buf_printf(&text, "%s%.*s", text.len ? " " : "",
                      TB_STR_ARG(tb_utf8_clip(token->text, GS_SHOWN_TOKEN_BYTES)));
    tb_buf_add_text(&text, remark);
    return tb_buf_str(&text).data;
}

static void note_lasting(const statement *s, const char *remark)
{
    if (!s->scanner->findings->lasting)
        s->scanner->findings->lasting = describe(s, remark);
}

/* For a statement that may reach anything. */
static void note_opaque(const statement *s, const char *remark)
{
    note_lasting(s, remark);
    if (!s->scanner->findings->unconfined)
        s->scanner->findings->unconfined = describe(s, remark);
}

static void scan_unknown(statement *s)
{
    s->next = TB_MIN(s->next + 1, s->end);
    s->scanner->findings->has_unknown_statement = true;
    note_opaque(s, ", a statement of unknown kind,");
}

static void scan_opaque(statement *s)
{
    if (!TAKE(s, "IMMEDIATE"))
        TAKE(s, "SCHEMA");
    note_opaque(s, "");
}

static void scan_rest(statement *s)
{
    tb_gs_scan(s->scanner, s->next, s->end, NULL);
}

static gs_path take_path(statement *s)
{
    gs_path path = tb_gs_table_path(s->scanner, s->next);
    tb_gs_note_table(s->scanner, path);
    if (tb_gs_starts_path(path.end) || gs_is_symbol(path.end, ',')) /* so this was a modifier, or one of several */
        gs_give_up(s->scanner, path.end);
    s->next = path.end;
    return path;
}

static gs_path take_target(statement *s)
{
    statement head = *s;
    gs_path path = take_path(s);
    if (!tb_gs_is_temporary(path))
        note_lasting(&head, " on a table that is not temporary");
    return path;
}

static void take_aliased_target(statement *s, gs_scope *scope)
{
    gs_path path = take_target(s);
    s->next = tb_gs_take_alias(s->scanner, path.end, scope);
    if (s->next == path.end)
        tb_gs_add_implicit_alias(s->scanner, scope, path);
}

static void scan_insert(statement *s)
{
    if (s->scanner->names_cte) { /* Spanner's INSERT [OR] IGNORE and INSERT [OR] UPDATE */
        TAKE(s, "OR");
        s->next += tb_gs_is_any(s->next, TB_WORDS("IGNORE", "UPDATE"));
    }
    TAKE(s, "INTO");
    take_target(s);
    scan_rest(s);
}

static void scan_truncate(statement *s)
{
    TAKE(s, "TABLE");
    take_target(s);
    scan_rest(s);
}

static void scan_delete(statement *s)
{
    gs_scope target = {0};
    TAKE(s, "FROM");
    take_aliased_target(s, &target);
    tb_gs_scan(s->scanner, s->next, s->end, &target);
}

/* The FROM clause does not see the target; the other clauses see both. */
static void scan_update(statement *s)
{
    gs_scope target = {0};
    gs_scope joined = {0};
    take_aliased_target(s, &target);
    const gs_token *from = find_word(s->next, s->end, "FROM");
    const gs_token *rest = from < s->end ? tb_gs_scan_from(s->scanner, from + 1, s->end, &joined) : from;
    joined.outer = &target;
    tb_gs_scan(s->scanner, s->next, from, &joined);
    tb_gs_scan(s->scanner, rest, s->end, &joined);
}

const gs_token *tb_gs_find_outside_case(const gs_token *token, const gs_token *end, const char *word)
{
    for (size_t depth = 0; token < end; token = gs_after(token)) {
        if (!depth && tb_gs_is(token, word))
            break;
        if (tb_gs_is(token, "CASE"))
            depth++;
        else if (depth && tb_gs_is(token, "END"))
            depth--;
    }
    return token;
}

/* A NOT MATCHED clause sees only the side that has a row. */
static void scan_merge(statement *s)
{
    gs_scope target = {0};
    gs_scope source = {0};
    TAKE(s, "INTO");
    take_aliased_target(s, &target);
    const gs_token *on = find_word(s->next, s->end, "ON");
    if (!TAKE(s, "USING") || tb_gs_scan_from(s->scanner, s->next, on, &source) != on)
        gs_give_up(s->scanner, s->next);
    gs_scope both = source;
    both.outer = &target;
    for (s->next = on; s->next < s->end;) {
        const gs_token *end = tb_gs_find_outside_case(s->next + 1, s->end, "WHEN");
        const gs_scope *scope = &both;
        if (TAKE(s, "WHEN", "NOT", "MATCHED"))
            scope = TAKE(s, "BY", "SOURCE") ? &target : &source;
        tb_gs_scan(s->scanner, s->next, end, scope);
        s->next = end;
    }
}

/* NULL if the statement has been noted as one that cannot be followed. */
static const object_kind *take_kind(statement *s)
{
    for (const object_kind *kind = object_kinds; kind < object_kinds + TB_COUNT(object_kinds); kind++) {
        if (!take_all(s, kind->words))
            continue;
        if (kind->class != OBJECT_DATASET)
            return kind;
        note_opaque(s, "");
        return NULL;
    }
    scan_unknown(s);
    return NULL;
}

static void take_object(statement *s, const object_kind *kind)
{
    statement head = *s;
    if (!TAKE(s, "IF", "NOT", "EXISTS"))
        TAKE(s, "IF", "EXISTS");
    if (kind->class == OBJECT_ON_TABLE) {
        if (gs_is_name(s->next))
            take_path(s);
        if (!TAKE(s, "ON"))
            gs_give_up(s->scanner, s->next);
    }
    if (!tb_gs_is_temporary(take_path(s)))
        note_lasting(&head, " on an object that is not temporary");
}

/* The options between a new object's name and its query. */
static void scan_origins(statement *s)
{
    const gs_token *rest = s->next;
    while (s->next < s->end && !tb_gs_is(s->next, "AS")) {
        bool is_origin = tb_gs_is_any(s->next, TB_WORDS("LIKE", "COPY", "CLONE")) && gs_is_name(s->next + 1);
        s->next = gs_after(s->next);
        if (is_origin)
            take_path(s);
    }
    if (TAKE(s, "AS", "REPLICA", "OF"))
        take_path(s);
    s->next = rest;
}

static void scan_create(statement *s)
{
    TAKE(s, "OR", "REPLACE");
    bool is_temporary = TAKE(s, "TEMP") || TAKE(s, "TEMPORARY");
    const object_kind *kind = take_kind(s);
    if (!kind)
        return;
    if (kind->class == OBJECT_PROCEDURE || (kind->class == OBJECT_FUNCTION && !is_temporary)) {
        note_opaque(s, "");
        return;
    }
    if (!is_temporary)
        note_lasting(s, " without TEMP");
    take_object(s, kind);
    scan_origins(s);
    scan_rest(s);
}

static void scan_alter_or_drop(statement *s)
{
    const object_kind *kind = take_kind(s);
    if (!kind)
        return;
    if (kind->class != OBJECT_TABLE)
        note_lasting(s, "");
    take_object(s, kind);
    scan_rest(s);
    while (s->next < s->end) {
        if (TAKE(s, "RENAME", "TO"))
            take_target(s);
        else
            s->next = gs_after(s->next);
    }
}

static void scan_grant(statement *s)
{
    note_lasting(s, "");
    const gs_token *on = find_word(s->next, s->end, "ON");
    tb_gs_scan(s->scanner, s->next, on, NULL);
    s->next = on;
    TAKE(s, "ON");
    const object_kind *kind = take_kind(s);
    if (!kind)
        return;
    take_object(s, kind);
    TAKE(s, "FROM");
    scan_rest(s);
}

static void scan_load(statement *s)
{
    if (!TAKE(s, "DATA", "INTO") && !TAKE(s, "DATA", "OVERWRITE")) {
        scan_unknown(s);
        return;
    }
    note_lasting(s, "");
    if (!TAKE(s, "TEMP", "TABLE"))
        TAKE(s, "TEMPORARY", "TABLE");
    take_path(s);
    scan_rest(s);
}

static void scan_export(statement *s)
{
    bool has_object = TAKE(s, "MODEL") || TAKE(s, "TABLE", "METADATA", "FROM");
    if (!has_object && !TAKE(s, "DATA")) {
        scan_unknown(s);
        return;
    }
    note_lasting(s, "");
    if (has_object)
        take_path(s);
    scan_rest(s);
}

/* These two variables would give a name of one part a dataset. */
static void scan_set(statement *s)
{
    for (const gs_token *token = s->next; token < s->end && !gs_is_symbol(token, '='); token++) {
        if (token->kind != GS_SYSTEM_VARIABLE)
            continue;
        if (tb_str_is_nocase(token->text, "dataset_id"))
            note_opaque(s, " @@dataset_id");
        if (tb_str_is_nocase(token->text, "dataset_project_id"))
            note_opaque(s, " @@dataset_project_id");
    }
    scan_rest(s);
}

static void scan_query(statement *s)
{
    s->next = s->verb;
    scan_rest(s);
}

/* Other dialects let a write follow the common table expressions. */
static void scan_with(statement *s)
{
    do {
        s->next = find_word(s->next, s->end, "AS");
        s->next = s->next + 1 < s->end ? gs_after(s->next + 1) : s->end;
    } while (gs_is_symbol(s->next, ','));
    if (gs_is_symbol(s->next, '(') || tb_gs_is_any(s->next, TB_WORDS("SELECT", "FROM")))
        scan_query(s);
    else
        scan_unknown(s);
}

/* At most two more words, as in END LOOP label. */
static void scan_bare(statement *s)
{
    if (s->end - s->next > 2)
        scan_unknown(s);
}

static const struct {
    const char *verb;
    void (*scan)(statement *s);
} statement_kinds[] = {
    {"SELECT", scan_query},
    {"WITH", scan_with},
    {"FROM", scan_query},
    {"INSERT", scan_insert},
    {"UPDATE", scan_update},
    {"DELETE", scan_delete},
    {"MERGE", scan_merge},
    {"TRUNCATE", scan_truncate},
    {"CREATE", scan_create},
    {"ALTER", scan_alter_or_drop},
    {"DROP", scan_alter_or_drop},
    {"GRANT", scan_grant},
    {"REVOKE", scan_grant},
    {"LOAD", scan_load},
    {"EXPORT", scan_export},
    {"CALL", scan_opaque},
    {"EXECUTE", scan_opaque},
    {"UNDROP", scan_opaque},
    {"SET", scan_set},
    {"DECLARE", scan_rest},
    {"ASSERT", scan_rest},
    {"RAISE", scan_rest},
    {"UNTIL", scan_rest},
    {"BEGIN", scan_bare},
    {"COMMIT", scan_bare},
    {"ROLLBACK", scan_bare},
    {"END", scan_bare},
    {"RETURN", scan_bare},
    {"BREAK", scan_bare},
    {"LEAVE", scan_bare},
    {"CONTINUE", scan_bare},
    {"ITERATE", scan_bare},
};

void tb_gs_scan_statement(gs_scanner *scanner, const gs_token *start, const gs_token *end)
{
    statement s = {.scanner = scanner, .verb = start, .next = start + 1, .end = end};
    for (size_t i = 0; i < TB_COUNT(statement_kinds); i++) {
        if (tb_gs_is(start, statement_kinds[i].verb)) {
            statement_kinds[i].scan(&s);
            return;
        }
    }
    if (gs_is_symbol(start, '('))
        scan_query(&s);
    else
        scan_unknown(&s);
}
