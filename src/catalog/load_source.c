#include "catalog/loader.h"
#include "catalog/source_url.h"
#include "engine/url_form.h"

/* On a reload, an unchanged source keeps its connections. */
static tb_source *running_twin(const tb_catalog *previous, const tb_source *source)
{
    if (!previous)
        return NULL;
    TB_EACH (other, previous->sources)
        if (strcmp((*other)->name, source->name) == 0 && tb_str_equal((*other)->fingerprint, source->fingerprint))
            return tb_source_retain(*other);
    return NULL;
}

static bool has_unset_variable(const tb_node *node)
{
    bool found = node->unresolved;
    if (node->kind == TB_NODE_LIST)
        TB_EACH (item, node->items)
            found |= has_unset_variable(*item);
    if (node->kind == TB_NODE_MAP)
        TB_EACH (entry, node->entries)
            found |= has_unset_variable(entry->value);
    return found;
}

/* Sources with the same account draw on one limit of connections. */
static tb_str account_of(tb_arena *arena, const tb_node *fields)
{
    tb_buf account = tb_buf_new(arena, TB_NO_LIMIT);
    const char *const *account_keys = TB_WORDS("host", "port", "address", "cluster", "instance", "user", "username");
    for (const char *const *key = account_keys; *key; key++) {
        const tb_node *value = tb_node_get(fields, *key);
        if (value)
            tb_buf_add(&account, tb_node_fingerprint(arena, value));
    }
    return tb_buf_str(&account);
}

static bool decode_source(tb_loader *loader, const tb_decoder *outer, const tb_node *fields, tb_source *source,
                          const tb_caller_limits **limits)
{
    tb_decoder decoder = *outer;
    decoder.arena = &source->arena;
    const tb_url_form *url = source->engine->url;
    fields = tb_expand_url(&decoder, source->engine, fields, loader->options->tolerate_unset_variables);
    if (!fields)
        return false;
    source->must_exist =
        url && url->names_file && tb_node_get(fields, "url") && loader->options->connect != TB_CONNECT_NEVER;
    source->fingerprint =
        tb_node_fingerprint(&source->arena, tb_node_without(&loader->scratch, fields, "callerLimits"));
    source->account = account_of(&source->arena, fields);
    source->has_unknown_fields = has_unset_variable(fields);
    const tb_part parts[] = {
        {source->engine->fields, source->config},  {url ? tb_url_fields : NULL, &(tb_secret){0}},
        {tb_source_fields, source->common},        {tb_policy_fields, source->policy_config},
        {tb_caller_limits_fields, (void *)limits},
    };
    return tb_decode_parts(&decoder, tb_node_without(&loader->scratch, fields, "type"), parts, TB_COUNT(parts));
}

/* `fresh` made ready, or its twin from before a reload. The result is retained, or NULL after a fault. */
static tb_source *ready_source(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared, tb_source *fresh)
{
    tb_source *twin = running_twin(loader->previous, fresh);
    if (twin)
        return twin;
    tb_error err = {.arena = &loader->scratch};
    if (!tb_source_prepare(fresh, &loader->options->defaults, &err)) {
        tb_loader_reject(decoder, declared, &err);
        return NULL;
    }
    return tb_source_retain(fresh);
}

void *tb_load_source(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared)
{
    const tb_node *type = tb_loader_type(decoder, declared);
    const tb_engine *engine = type ? tb_loader_engine(loader, decoder, type) : NULL;
    if (!engine)
        return NULL;
    tb_source *fresh = tb_source_new(declared->name, engine), *source = NULL;
    const tb_caller_limits *limits = NULL;
    if (decode_source(loader, decoder, declared->definition.fields, fresh, &limits)) {
        tb_load_source_limits(loader, decoder, declared, fresh, limits);
        source = ready_source(loader, decoder, declared, fresh);
    }
    tb_source_release(fresh);
    if (source)
        TB_PUSH(&loader->catalog->arena, &loader->catalog->sources, source);
    return source;
}

tb_layouts tb_source_layouts(tb_arena *arena)
{
    tb_engines engines = tb_all_engines(arena);
    tb_layouts layouts = {0};
    TB_EACH (engine, engines)
        TB_PUSH(arena, &layouts,
                (tb_layout){.type = (*engine)->type,
                            .tables = {(*engine)->fields, (*engine)->url ? tb_url_fields : NULL, tb_source_fields,
                                       tb_policy_fields, tb_caller_limits_fields}});
    return layouts;
}
