/* Reads a policy's lists of tables, datasets and functions, and holds a tool's against its source's. */
#include "engine/policy_narrowing.h"

#include <stdlib.h>

static bool read_names_or_commas(tb_decoder *decoder, const tb_field *field, const tb_node *node, void *member)
{
    tb_str rest = tb_node_text(node);
    if (!rest.data || (node->substituted && tb_str_starts(rest, "[")))
        return tb_names_field.read(decoder, field, node, member);
    tb_names names = {0};
    for (tb_str item; node->text.len && tb_str_next(&rest, ',', &item);)
        TB_PUSH(decoder->arena, &names, tb_str_copy(decoder->arena, item).data);
    *(tb_names *)member = names;
    return true;
}

const tb_field_type tb_names_or_commas_field = {
    .read = read_names_or_commas,
    .json_schema = "{\"type\":[\"array\",\"string\"],\"items\":{\"type\":\"string\"}}",
};

/* Only the database knows where a bare name leads, so here an entry counts as listed just as it is written, or
 * under its schema's star. */
static bool is_listed(const tb_narrowing *step, const tb_allow_list *list, tb_sql_name name)
{
    tb_table_identity as_written = {
        .name = name, .found_bare = !name.schema.data, .takes_prefixes = step->enforces & TB_ENFORCES_DATASETS};
    TB_EACH (listed, list->names)
        if (tb_sql_entry_matches(*listed, &as_written))
            return true;
    return false;
}

static bool read_entry(const tb_narrowing *step, const char *entry, bool of_functions, tb_sql_name *name)
{
    const tb_entry_reader *reader = step->reader;
    tb_str extension = tb_str_of(entry);
    if (of_functions && tb_str_skip(&extension, TB_EXTENSION_MARK)) {
        *name = (tb_sql_name){.schema = TB_STR(TB_EXTENSION_MARK), .name = extension};
        return true;
    }
    if (!reader->syntax->read_name(reader->arena, reader->config, tb_str_of(entry), name))
        return tb_fail(step->err, TB_ERR_CONFIG, "\"%s\": \"%s\" is not %s", step->key, entry,
                       of_functions ? "name, schema.name, schema.* or extension:name"
                                    : "table, schema.table or schema.*");
    return true;
}

static bool fail_unlisted(const tb_narrowing *step, const char *entry)
{
    return tb_fail(step->err, TB_ERR_CONFIG,
                   "a tool can only narrow its source, and \"%s\" widens it: the source does not list \"%s\"",
                   step->key, entry);
}

/* `outer` is NULL if nothing limits the entries. */
static bool narrow_list(const tb_narrowing *step, tb_names entries, tb_allow_list *list, const tb_allow_list *outer)
{
    bool of_functions = list == &step->policy->allowed_functions;
    *list = (tb_allow_list){.given = true, .entries = entries};
    step->policy->states.checked_guards = true;
    TB_EACH (entry, entries) {
        tb_sql_name name;
        if (!read_entry(step, *entry, of_functions, &name))
            return false;
        if (outer && !is_listed(step, outer, name))
            return fail_unlisted(step, *entry);
        TB_PUSH(step->reader->arena, &list->names, name);
    }
    return true;
}

bool tb_narrow_tables(const tb_narrowing *step)
{
    if (!step->config->allowed_tables.items)
        return true;
    const tb_allow_list *outer =
        step->source && step->source->allowed_tables.given ? &step->source->allowed_tables : NULL;
    step->policy->states.table_lists = true;
    if (!tb_require_enforced(step, TB_ENFORCES_TABLES))
        return false;
    return narrow_list(step, step->config->allowed_tables, &step->policy->allowed_tables, outer);
}

static int compare_schemas(const void *a, const void *b)
{
    return tb_str_compare(((const tb_sql_name *)a)->schema, ((const tb_sql_name *)b)->schema);
}

/* As upstream has it, an empty list is no limit, and a list is shown in sorted order. */
bool tb_narrow_datasets(const tb_narrowing *step)
{
    const tb_entry_reader *reader = step->reader;
    tb_allow_list list = {.given = true, .entries = step->config->allowed_datasets};
    if (!list.entries.count)
        return true;
    if (!tb_require_enforced(step, TB_ENFORCES_DATASETS))
        return false;
    const tb_allow_list *outer = &step->policy->allowed_datasets;
    TB_EACH (entry, list.entries) {
        tb_sql_name name;
        if (!reader->syntax->read_name(reader->arena, reader->config, tb_format(reader->arena, "%s.*", *entry),
                                       &name) ||
            name.name.data)
            return tb_fail(step->err, TB_ERR_CONFIG, "\"%s\" takes dataset or project.dataset, not \"%s\"", step->key,
                           *entry);
        if (outer->given && !is_listed(step, outer, name))
            return fail_unlisted(step, *entry);
        if (!is_listed(step, &list, name))
            TB_PUSH(reader->arena, &list.names, name);
    }
    if (list.names.count)
        qsort(list.names.items, list.names.count, sizeof *list.names.items, compare_schemas);
    step->policy->allowed_datasets = list;
    step->policy->states.table_lists = true;
    return true;
}

bool tb_narrow_trust(const tb_narrowing *step)
{
    tb_optional_bool wanted = step->config->trusts_views;
    if (!wanted.given)
        return true;
    if (!tb_require_enforced(step, TB_ENFORCES_DATASETS))
        return false;
    const tb_policy *source = step->source;
    bool is_limited = source && (source->allowed_datasets.given || source->allowed_tables.given);
    if (wanted.value && is_limited && !source->trusts_views)
        return tb_fail_widening(step);
    step->policy->trusts_views = wanted.value;
    return true;
}

bool tb_narrow_functions(const tb_narrowing *step)
{
    const tb_policy *source = step->source;
    /* An empty list says something only where it takes the source's functions away. */
    bool revokes = step->config->allowed_functions.items && source && source->allowed_functions.given;
    if (!step->config->allowed_functions.count && !revokes)
        return true;
    if (!tb_require_enforced(step, TB_ENFORCES_FUNCTIONS))
        return false;
    /* A guarded source without a list admits no function, and so neither may its tools. */
    bool is_limited = source && (tb_policy_is_guarded(source) || source->allowed_functions.given);
    if (step->enforces & TB_ENFORCES_DATASETS)
        is_limited = source && tb_policy_needs_function_list(source);
    return narrow_list(step, step->config->allowed_functions, &step->policy->allowed_functions,
                       is_limited ? &source->allowed_functions : NULL);
}
