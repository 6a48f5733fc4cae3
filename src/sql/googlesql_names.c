/* Paths, the datasets that they name, and the aliases that can hide a dataset. */
#include "base/buf.h"
#include "base/encoding.h"
#include "sql/builtins.h"
#include "sql/googlesql_scanner.h"

enum { MAX_PARTS = 4, SHOWN_BYTES = 200 };

static const char *const builtin_prefixes[] = {"NET", "HLL_COUNT", "KLL_QUANTILES", "KEYS",         "AEAD",
                                               "ML",  "AI",        "OBJ",           "VECTOR_INDEX", NULL};

static const char *const spanner_builtin_prefixes[] = {"NET", NULL};

/* Those that describe one dataset and nothing beyond it. */
static const char dataset_views[] =
    " ai_index_columns ai_indexes check_constraints column_field_paths columns constraint_column_usage "
    "key_column_usage materialized_views parameters partitions property_graphs referential_constraints routine_options "
    "routines row_access_policies search_index_column_options search_index_columns search_index_options search_indexes "
    "table_constraints table_options table_snapshots tables vector_index_columns vector_index_options vector_indexes "
    "views ";

struct gs_alias {
    tb_str name;
    const struct gs_alias *shadowed; /* an earlier one of that name */
    size_t index;
    bool dropped;
    bool is_doubtful; /* BigQuery may know the table by another name */
};

static bool is_among(tb_str name, const char *const *words)
{
    for (; *words; words++)
        if (tb_str_is_nocase(name, *words))
            return true;
    return false;
}

static bool has_dot(tb_str text)
{
    return memchr(text.data, '.', text.len) != NULL;
}

static bool has_domain(tb_str text)
{
    return memchr(text.data, ':', text.len) != NULL;
}

static gs_path join(gs_scanner *scanner, const gs_token *start, const gs_token *end)
{
    if (end == start + 1)
        return (gs_path){start->text, start, end};
    size_t size = 0;
    for (const gs_token *token = start; token < end; token++)
        size += token->text.len;
    char *text = tb_alloc_raw(scanner->arena, size + 1);
    gs_path path = {{text, size}, start, end};
    for (const gs_token *token = start; token < end; token++)
        text = mempcpy(text, token->text.data, token->text.len);
    return path;
}

/* The lexer cuts p-123.d into p, -, "123." and d. */
static bool continues_table_path(const gs_token *token)
{
    const gs_token *previous = token - 1;
    if (gs_is_symbol(token, '.'))
        return true;
    if (!previous->quoted && tb_str_ends(previous->text, "."))
        return gs_is_name(token) || token->kind == GS_NUMBER;
    if (token->spaced || token->quoted || previous->quoted)
        return false;
    return gs_is_name(token) || token->kind == GS_NUMBER || gs_is_symbol(token, '-') || gs_is_symbol(token, ':') ||
           gs_is_symbol(token, '*');
}

gs_path tb_gs_table_path(gs_scanner *scanner, const gs_token *start)
{
    if (!gs_is_name(start)) {
        gs_give_up(scanner, start);
        return (gs_path){TB_STR(""), start, start};
    }
    const gs_token *end = start + 1;
    while (continues_table_path(end))
        end++;
    if (gs_is_symbol(end, '-') || gs_is_symbol(end, ':') || gs_is_symbol(end, '/'))
        gs_give_up(scanner, end);
    return join(scanner, start, end);
}

gs_path tb_gs_plain_path(gs_scanner *scanner, const gs_token *start)
{
    const gs_token *end = start + 1;
    while (gs_is_symbol(end, '.') && gs_is_name(end + 1))
        end += 2;
    return gs_is_symbol(end, '(') || end->kind == GS_CLOSE ? join(scanner, start, end) : (gs_path){{0}, start, end};
}

bool tb_gs_starts_path(const gs_token *token)
{
    return gs_is_name(token) &&
           (has_dot(token->text) || gs_is_symbol(token + 1, '.') || (gs_is_symbol(token + 1, '-') && !token[1].spaced));
}

static tb_str first_part(tb_str text)
{
    const char *dot = memchr(text.data, '.', text.len);
    return dot ? tb_str_slice(text, 0, (size_t)(dot - text.data)) : text;
}

static tb_str last_part(tb_str text)
{
    const char *dot = memrchr(text.data, '.', text.len);
    return dot ? tb_str_from(text, (size_t)(dot - text.data) + 1) : text;
}

static bool has_two_parts(tb_str text)
{
    return first_part(text).len + 1 + last_part(text).len == text.len;
}

bool tb_gs_is_temporary(gs_path path)
{
    if (has_domain(path.text))
        return false;
    return !has_dot(path.text) || (has_two_parts(path.text) && tb_str_is(first_part(path.text), "_SESSION"));
}

/* A domain-scoped project, example.com:lab, is one part. Gives 0 for too many parts or an empty one. */
static size_t split(tb_str text, tb_str parts[MAX_PARTS])
{
    const char *colon = memchr(text.data, ':', text.len);
    size_t domain = colon ? (size_t)(colon - text.data) : 0;
    tb_str rest = tb_str_from(text, domain);
    size_t count = 0;
    for (tb_str part; tb_str_next(&rest, '.', &part); parts[count++] = part)
        if (count == MAX_PARTS || !part.len)
            return 0;
    parts[0] = tb_str_slice(text, 0, domain + parts[0].len);
    return colon && count < 3 ? 0 : count;
}

static tb_str joined(tb_str first, tb_str last)
{
    return (tb_str){first.data, (size_t)(last.data - first.data) + last.len};
}

bool tb_googlesql_split(tb_str path, tb_googlesql_name *name)
{
    tb_str parts[MAX_PARTS] = {0};
    size_t count = path.len ? split(path, parts) : 0;
    if (!count)
        return false;
    bool is_view = count >= 2 && tb_str_is_nocase(parts[count - 2], "INFORMATION_SCHEMA");
    size_t qualifiers = count - 1 - is_view;
    *name = (tb_googlesql_name){.name = joined(parts[qualifiers], parts[count - 1])};
    if (qualifiers > 1)
        name->project = parts[0];
    if (qualifiers > 0)
        name->dataset = joined(parts[qualifiers > 1], parts[qualifiers - 1]);
    return true;
}

static bool mentions_information_schema(tb_str text)
{
    for (tb_str part; tb_str_next(&text, '.', &part);)
        if (tb_str_is_nocase(part, "INFORMATION_SCHEMA"))
            return true;
    return false;
}

static void note_unconfined(gs_scanner *scanner, tb_str name, const char *why)
{
    if (!scanner->findings->unconfined)
        scanner->findings->unconfined =
            tb_format(scanner->arena, "'%.*s', %s,", TB_STR_ARG(tb_utf8_clip(name, SHOWN_BYTES)), why).data;
}

/* False unless the path has a dataset and a name. */
static bool add_reference(gs_scanner *scanner, gs_path path, tb_googlesql_meaning meaning)
{
    tb_googlesql_reference reference = {.span = tb_str_slice(scanner->sql, path.start->start, path.end[-1].end),
                                        .meaning = meaning};
    if (!tb_googlesql_split(path.text, &reference.name) || !reference.name.dataset.data)
        return false;
    scanner->is_referenced[path.start - scanner->first] = true;
    TB_PUSH(scanner->arena, &scanner->findings->references, reference);
    return true;
}

static bool is_dataset_view(tb_str path)
{
    tb_googlesql_name name;
    return tb_googlesql_split(path, &name) && name.dataset.data && has_dot(name.name) &&
           tb_word_list_has(dataset_views, last_part(name.name));
}

/* Its first part is the schema, or else the start of a path into an array. */
static void note_spanner_object(gs_scanner *scanner, gs_path path, tb_googlesql_meaning meaning)
{
    tb_googlesql_reference reference = {.name.name = path.text, .meaning = meaning};
    if (path.start == path.end || (meaning == TB_GOOGLESQL_ROUTINE && !has_dot(path.text)))
        return;
    if (has_dot(path.text)) {
        reference.name.dataset = first_part(path.text);
        reference.name.name = tb_str_from(path.text, reference.name.dataset.len + 1);
    } else if (scanner->names_cte[path.start - scanner->first]) {
        reference.meaning = TB_GOOGLESQL_CTE;
    }
    reference.span = tb_str_slice(scanner->sql, path.start->start, path.end[-1].end);
    scanner->is_referenced[path.start - scanner->first] = true;
    TB_PUSH(scanner->arena, &scanner->findings->references, reference);
}

static void note_object(gs_scanner *scanner, gs_path path, tb_googlesql_meaning meaning)
{
    if (scanner->names_cte) {
        note_spanner_object(scanner, path, meaning);
        return;
    }
    bool is_view = mentions_information_schema(path.text);
    if (is_view && !is_dataset_view(path.text))
        note_unconfined(scanner, path.text, "which is not one dataset's view of its tables, columns or routines");
    else if (!is_view && tb_gs_is_temporary(path))
        scanner->findings->has_bare_tables = true;
    else if (!add_reference(scanner, path, meaning))
        note_unconfined(scanner, path.text, "which is not of the form [project.]dataset.name");
}

void tb_gs_note_table(gs_scanner *scanner, gs_path path)
{
    note_object(scanner, path, TB_GOOGLESQL_TABLE);
}

void tb_gs_note_routine(gs_scanner *scanner, gs_path path)
{
    note_object(scanner, path, TB_GOOGLESQL_ROUTINE);
}

void tb_gs_note_call(gs_scanner *scanner, gs_path path)
{
    if (!scanner->findings->unconfined && tb_str_is_nocase(last_part(path.text), "EXTERNAL_QUERY"))
        scanner->findings->unconfined = "EXTERNAL_QUERY";
    if (has_dot(path.text) && tb_str_is_nocase(first_part(path.text), "SAFE"))
        path.text = tb_str_from(path.text, sizeof "SAFE");
    const char *const *prefixes = scanner->names_cte ? spanner_builtin_prefixes : builtin_prefixes;
    if (has_dot(path.text) && !(has_two_parts(path.text) && is_among(first_part(path.text), prefixes)))
        tb_gs_note_routine(scanner, path);
}

void tb_gs_add_alias(gs_scanner *scanner, gs_scope *scope, tb_str name)
{
    struct gs_alias *alias = TB_NEW(scanner->arena, struct gs_alias);
    alias->index = scope->aliases.count;
    TB_PUSH(scanner->arena, &scope->aliases, alias);
    alias->name = tb_str_lower(scanner->arena, name);
    alias->shadowed = tb_map_put(scanner->arena, &scope->by_name, alias->name, alias);
}

/* To GoogleSQL's own resolver the alias of `d.t` is "d.t", and BigQuery may or may not shorten that. In a lone
 * statement the dry run shows what was meant. In a script it may not, so there the alias is doubtful. */
void tb_gs_add_implicit_alias(gs_scanner *scanner, gs_scope *scope, gs_path path)
{
    tb_gs_add_alias(scanner, scope, last_part(path.text));
    scope->aliases.items[scope->aliases.count - 1]->is_doubtful = scanner->is_script && has_dot(path.end[-1].text);
}

void tb_gs_forget_alias(gs_scanner *scanner, gs_scope *scope, tb_str name)
{
    struct gs_alias *alias = tb_map_get(&scope->by_name, tb_str_lower(scanner->arena, name));
    if (alias)
        alias->dropped = true;
}

void tb_gs_keep_aliases(gs_scanner *scanner, gs_scope *scope, size_t count)
{
    while (scope->aliases.count > count) {
        struct gs_alias *alias = scope->aliases.items[--scope->aliases.count];
        alias->dropped = true;
        if (alias->shadowed)
            tb_map_put(scanner->arena, &scope->by_name, alias->name, alias->shadowed);
    }
}

static bool can_be_array(gs_path path)
{
    return gs_is_symbol(path.start + 1, '.') && !has_dot(path.start->text) && !has_domain(path.text) &&
           !mentions_information_schema(path.text);
}

/* The alias in sight that `path` starts with. One that is certain goes before one that is doubtful. */
static const struct gs_alias *find_alias(gs_scanner *scanner, const gs_scope *scope, gs_path path)
{
    tb_str name = tb_str_lower(scanner->arena, path.start->text);
    const struct gs_alias *found = NULL;
    for (; scope && (!found || found->is_doubtful); scope = scope->outer) {
        const struct gs_alias *alias = tb_map_get(&scope->by_name, name);
        if (alias && !alias->dropped && alias->index >= scope->hidden)
            found = alias;
    }
    return found;
}

void tb_gs_note_from_item(gs_scanner *scanner, const gs_scope *scope, gs_path path)
{
    const struct gs_alias *alias = can_be_array(path) ? find_alias(scanner, scope, path) : NULL;
    bool sees_columns = scope->outer || !tb_gs_is(path.start - 1, "FROM");
    if (alias && scanner->names_cte)
        note_spanner_object(scanner, path, TB_GOOGLESQL_ARRAY);
    else if (alias)
        add_reference(scanner, path, alias->is_doubtful ? TB_GOOGLESQL_TABLE_OR_ALIAS : TB_GOOGLESQL_ARRAY);
    else
        note_object(scanner, path,
                    can_be_array(path) && sees_columns ? TB_GOOGLESQL_TABLE_OR_COLUMN : TB_GOOGLESQL_TABLE);
}
