/* The source and tool types that this build has, and what to say of those that it lacks. */
#include "base/embedded.h"
#include "catalog/loader.h"
#include "config/yaml.h"
#include "steps/tool.h"

/* Upstream's source types, then the other prefixes of its tool types. */
static const char *const upstream_families[] = {
    "alloydb-admin",
    "alloydb-postgres",
    "arcadedb",
    "bigquery",
    "bigtable",
    "cassandra",
    "clickhouse",
    "cloud-gemini-data-analytics",
    "cloud-healthcare",
    "cloud-logging-admin",
    "cloud-monitoring",
    "cloud-sql-admin",
    "cloud-sql-mssql",
    "cloud-sql-mysql",
    "cloud-sql-postgres",
    "cloud-storage",
    "cockroachdb",
    "couchbase",
    "databaseinsights",
    "datalineage",
    "dataplex",
    "dataproc",
    "dgraph",
    "elasticsearch",
    "falkordb",
    "firebird",
    "firestore",
    "http",
    "looker",
    "mindsdb",
    "mongodb",
    "mssql",
    "mysql",
    "neo4j",
    "oceanbase",
    "oracle",
    "postgres",
    "redis",
    "scylladb",
    "serverless-spark",
    "singlestore",
    "snowflake",
    "spanner",
    "sqlite",
    "tidb",
    "trino",
    "valkey",
    "yugabytedb",
    NULL,
};
static const char *const upstream_tool_prefixes[] = {
    "alloydb", "cloud-sql", "conversational-analytics", "dataform", "vector-assist", NULL,
};

#define NOT_IMPLEMENTED "is in MCP Toolbox for Databases but not in this build"

tb_engines tb_all_engines(tb_arena *arena)
{
    tb_engines engines = {0};
    for (const tb_driver *const *driver = tb_drivers; *driver; driver++)
        for (const tb_engine *const *engine = (*driver)->engines; *engine; engine++)
            TB_PUSH(arena, &engines, *engine);
    return engines;
}

static tb_names source_types(tb_arena *arena)
{
    tb_engines engines = tb_all_engines(arena);
    tb_names types = {0};
    TB_EACH (engine, engines)
        TB_PUSH(arena, &types, (*engine)->type);
    tb_names_sort(&types);
    return types;
}

static const tb_engine *engine_of(tb_arena *scratch, tb_str type)
{
    tb_engines engines = tb_all_engines(scratch);
    TB_EACH (engine, engines)
        if (tb_str_is(type, (*engine)->type))
            return *engine;
    return NULL;
}

const tb_engine *tb_loader_engine(tb_loader *loader, tb_decoder *decoder, const tb_node *type)
{
    tb_arena *scratch = &loader->scratch;
    const tb_engine *engine = engine_of(scratch, type->text);
    if (engine)
        return engine;
    tb_names types = source_types(scratch);
    const char *shown = tb_node_show(scratch, type), *ours = tb_names_join(scratch, types, " and ");
    const char *suggestion = tb_suggestion(decoder, types, type->text);
    if (tb_words_index(upstream_families, type->text) >= 0)
        tb_report(decoder, TB_FAULT_ERROR, type, "the source type %s " NOT_IMPLEMENTED ", which has %s", shown, ours);
    else if (*suggestion)
        tb_report(decoder, TB_FAULT_ERROR, type, "unknown source type %s%s", shown, suggestion);
    else
        tb_report(decoder, TB_FAULT_ERROR, type, "unknown source type %s; this build has %s", shown, ours);
    return NULL;
}

static const tb_tool_type *coded_type(tb_str name)
{
    for (const tb_driver *const *driver = tb_drivers; *driver; driver++)
        for (const tb_tool_type *const *type = (*driver)->tool_types; *type; type++)
            if (tb_str_is(name, (*type)->name))
                return *type;
    return tb_str_is(name, tb_wait_tool.name) ? &tb_wait_tool : NULL;
}

/* The defaults that a document with steps gives a tool. A configuration can set none of its other keys. */
static const tb_node *defaults_of_steps(tb_arena *arena, const tb_node *document)
{
    tb_node *defaults = TB_NEW(arena, tb_node);
    *defaults = (tb_node){.kind = TB_NODE_MAP, .at = document->at};
    TB_EACH (entry, document->entries)
        if (tb_str_is(entry->key->text, "description") || tb_str_is(entry->key->text, "annotations"))
            TB_PUSH(arena, &defaults->entries, *entry);
    return defaults;
}

/* `alsoOn: TYPE` lets a fixed statement run on one more type of source. */
static const tb_tool_type *with_source(tb_arena *arena, const tb_tool_type *type, tb_str source)
{
    if (!type || !source.len)
        return type;
    tb_names sources = tb_names_of(arena, type->source_types);
    TB_PUSH(arena, &sources, tb_str_copy(arena, source).data);
    TB_PUSH(arena, &sources, NULL);
    tb_tool_type *wider = TB_NEW(arena, tb_tool_type);
    *wider = *type;
    wider->source_types = sources.items;
    return wider;
}

/* False for a document that only holds anchors, and for one whose driver is switched off. */
static bool form_of(tb_decoder *decoder, tb_arena *scratch, const tb_node *document, tb_tool_form *form)
{
    const char *name = tb_node_text(tb_node_get(document, "name")).data;
    const tb_node *sources = tb_node_get(document, "sources");
    if (!name)
        return false;
    if (!sources) {
        const tb_tool_type *type = coded_type(tb_node_text(tb_node_get(document, "type")));
        type = with_source(decoder->arena, type, tb_node_text(tb_node_get(document, "alsoOn")));
        *form =
            (tb_tool_form){name, type, tb_node_without(scratch, tb_node_without(scratch, document, "name"), "alsoOn")};
        return type != NULL;
    }
    const tb_engine *engine = engine_of(scratch, tb_node_text(sources->items.items[0]));
    *form = (tb_tool_form){name, engine ? tb_steps_tool_type(decoder, document, engine) : NULL,
                           defaults_of_steps(scratch, document)};
    return form->type != NULL;
}

static tb_documents *parse_types_file(tb_arena *arena, const char *path, tb_faults *faults)
{
    tb_documents *documents = TB_NEW(arena, tb_documents);
    tb_yaml_parse(arena, path, tb_embedded(path), TB_VARIABLES_IGNORED, faults, documents);
    return documents;
}

tb_tool_forms tb_all_tool_forms(tb_arena *arena, tb_faults *faults)
{
    tb_tool_forms forms = {0};
    TB_PUSH(arena, &forms, (tb_tool_form){tb_wait_tool.name, &tb_wait_tool, NULL});
    for (const tb_driver *const *driver = tb_drivers; *driver; driver++)
        for (const tb_tool_type *const *type = (*driver)->tool_types; *type; type++)
            TB_PUSH(arena, &forms, (tb_tool_form){(*type)->name, *type, NULL});
    tb_decoder decoder = {.arena = arena, .faults = faults};
    for (const tb_embedded_file *file = tb_embedded_files; file->path; file++) {
        if (!tb_str_starts(tb_str_of(file->path), "prebuilt/types/"))
            continue;
        const tb_documents *documents = parse_types_file(arena, file->path, faults);
        tb_tool_form form;
        TB_EACH (document, *documents)
            if (form_of(&decoder, arena, *document, &form))
                TB_PUSH(arena, &forms, form);
    }
    return forms;
}

/* The document in prebuilt/types that defines a type, or NULL. */
static const tb_node *find_document(tb_loader *loader, tb_str type)
{
    tb_str rest = tb_str_of(tb_embedded_type_index), path, name;
    while (tb_str_next(&rest, '\n', &path)) {
        if (!tb_str_next(&path, ' ', &name) || !path.data || !tb_str_equal(name, type))
            continue;
        tb_documents *documents = tb_map_get(&loader->type_files, path);
        if (!documents) {
            documents = parse_types_file(&loader->scratch, tb_str_copy(&loader->scratch, path).data, loader->faults);
            tb_map_put(&loader->scratch, &loader->type_files, path, documents);
        }
        TB_EACH (document, *documents)
            if (tb_str_equal(tb_node_text(tb_node_get(*document, "name")), type))
                return *document;
    }
    return NULL;
}

static const char *family_of(const char *const *families, tb_str type)
{
    for (; *families; families++) {
        tb_str rest = type;
        if (tb_str_skip(&rest, *families) && (!rest.len || rest.data[0] == '-'))
            return *families;
    }
    return NULL;
}

static tb_names tool_types(tb_loader *loader, const char *family)
{
    tb_names types = {0};
    if (!loader->all_tool_forms.count)
        loader->all_tool_forms = tb_all_tool_forms(&loader->scratch, loader->faults);
    TB_EACH (form, loader->all_tool_forms)
        if (!family || family_of(TB_WORDS(family), tb_str_of(form->name)))
            TB_PUSH(&loader->scratch, &types, form->name);
    tb_names_sort(&types);
    return types;
}

static void reject_tool_type(tb_loader *loader, tb_decoder *decoder, const tb_node *type)
{
    tb_arena *scratch = &loader->scratch;
    const char *shown = tb_node_show(scratch, type);
    const char *family = family_of(upstream_families, type->text);
    family = family ? family : family_of(upstream_tool_prefixes, type->text);
    tb_names relatives = tool_types(loader, family);
    const char *suggestion = tb_suggestion(decoder, relatives, type->text);
    if (!relatives.count)
        tb_report(decoder, TB_FAULT_ERROR, type,
                  "the tool type %s belongs to a family that " NOT_IMPLEMENTED ", which has tools for %s", shown,
                  tb_names_join(scratch, source_types(scratch), " and "));
    else if (*suggestion || !family)
        tb_report(decoder, TB_FAULT_ERROR, type, "unknown tool type %s%s", shown, suggestion);
    else
        tb_report(decoder, TB_FAULT_ERROR, type, "the tool type %s is not in this build, which has %s", shown,
                  tb_names_join(scratch, relatives, " and "));
}

bool tb_loader_tool_form(tb_loader *loader, tb_decoder *decoder, const tb_node *type, tb_tool_form *form)
{
    const tb_tool_type *coded = coded_type(type->text);
    if (coded) {
        *form = (tb_tool_form){coded->name, coded, NULL};
        return true;
    }
    const tb_node *document = find_document(loader, type->text);
    if (document && form_of(decoder, &loader->scratch, document, form))
        return true;
    if (loader->options->ignore_unknown_tools)
        tb_report(decoder, TB_FAULT_WARNING, type, "skipped, since its type %s is unknown",
                  tb_node_show(&loader->scratch, type));
    else if (!tb_faults_are_full(loader->faults))
        reject_tool_type(loader, decoder, type);
    return false;
}
