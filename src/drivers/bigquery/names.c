#include "drivers/bigquery/names.h"

/* Not by a format, which would end a name at a NUL and so make it another. */
tb_str tb_bq_schema_of(tb_arena *arena, bq_dataset dataset)
{
    tb_buf schema = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&schema, dataset.project);
    tb_buf_add_char(&schema, '.');
    tb_buf_add(&schema, dataset.dataset);
    return tb_buf_str(&schema);
}

/* A project may be domain-scoped, example.com:lab, and a Lakehouse dataset is catalog.namespace. */
bq_dataset tb_bq_dataset_of(tb_str schema)
{
    const char *colon = memchr(schema.data, ':', schema.len);
    size_t dot = colon ? (size_t)(colon - schema.data) : 0;
    while (dot < schema.len && schema.data[dot] != '.')
        dot++;
    return (bq_dataset){tb_str_slice(schema, 0, dot), tb_str_from(schema, TB_MIN(dot + 1, schema.len))};
}

tb_table_identity tb_bq_identity(tb_arena *arena, bq_dataset dataset, tb_str table)
{
    return (tb_table_identity){.name = {tb_bq_schema_of(arena, dataset), tb_str_copy(arena, table)},
                               .takes_prefixes = true};
}

tb_table_identity tb_bq_identify(tb_arena *arena, const bq_source *source, tb_googlesql_name name)
{
    bq_dataset dataset = {name.project.data ? name.project : source->project, name.dataset};
    tb_table_identity identity = tb_bq_identity(arena, dataset, name.name);
    if (tb_str_contains(name.name, ".")) /* the case of a system view's name does not count */
        for (char *c = (char *)identity.name.name.data; *c; c++)
            *c = (char)(tb_is_letter(*c) ? *c & ~0x20 : *c);
    return identity;
}

/* Backticks may stand wherever SQL has them. A name of one part is for the column rules, which look in any dataset. */
static bool read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name)
{
    tb_buf path = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != '`')
            tb_buf_add_char(&path, text.data[i]);
    tb_googlesql_name parts;
    if (!tb_googlesql_split(tb_buf_str(&path), &parts))
        return false;
    *name = parts.dataset.data ? tb_bq_identify(arena, config, parts).name : (tb_sql_name){.name = parts.name};
    if (tb_str_is(parts.name, "*"))
        name->name = (tb_str){0};
    const char *star = memchr(path.data, '*', path.len);
    return !star || (star == path.data + path.len - 1 && parts.dataset.data);
}

const tb_sql_syntax tb_bq_syntax = {
    .dialect = &tb_googlesql_dialect,
    .read_name = read_name,
    .name_quote = '`',
    .after_table = " cross except for full group hash having inner intersect join left limit lookup match_recognize "
                   "natural on order outer pivot qualify right select tablesample union unpivot using where window "
                   "with ",
    .correlates = TB_CORRELATES_NEVER,
    .types_nulls = true,
    .has_table_arguments = true,
    .has_star_except = true,
    .has_nested_fields = true,
    .prunes_by_dates = true,
    .scopes_lexically = true,
    .lacks_index_hints = true,
    .quotes_whole_paths = true,
};
