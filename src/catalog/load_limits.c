/* `callerLimits` and --state-source: which rules bind each tool, and where their counts are kept. */
#include "catalog/loader.h"

#include <stdlib.h>

typedef struct {
    tb_caller_limits limits; /* a copy, since a reload may keep the source and change these */
    const tb_declared *declared;
    bool has_tools, has_tool_with_parameter;
} source_limits;

static bool check(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const tb_caller_limits *limits,
                  const tb_source *source)
{
    tb_error err = {.arena = &loader->scratch};
    if (tb_caller_limits_check(limits, source ? source->engine : NULL, &err) && tb_counters_prepare(&err))
        return true;
    return tb_reject(decoder, tb_node_near(fields, "callerLimits"), "%s", err.message.data);
}

void tb_load_source_limits(tb_loader *loader, tb_decoder *decoder, const tb_declared *declared, const tb_source *source,
                           const tb_caller_limits *limits)
{
    if (!limits || !check(loader, decoder, declared->definition.fields, limits, source))
        return;
    source_limits *kept = TB_NEW(decoder->arena, source_limits);
    *kept = (source_limits){.limits = *limits, .declared = declared};
    kept->limits.by = tb_text_copy(decoder->arena, limits->by);
    tb_map_put(&loader->scratch, &loader->source_limits, tb_str_of(declared->name), kept);
}

static const tb_param *find_by(const tb_tool *tool, const char *name)
{
    return name ? tb_params_find(tool->params, tb_str_of(name)) : NULL;
}

static void add_rule(tb_arena *arena, tb_caller_rules *rules, const tb_caller_limits *limits, const char *kind,
                     const char *name, const tb_param *by)
{
    const char *owner = tb_format(arena, "%s \"%s\"", kind, name).data;
    rules->items[rules->count++] = (tb_caller_rule){.limits = limits, .owner = owner, .by = by};
}

static void warn_if_model_chooses(tb_decoder *decoder, const tb_node *fields, const tb_param *by)
{
    if (by && !tb_param_is_private(by) && !by->value_from)
        tb_report(
            decoder, TB_FAULT_RISK, fields,
            "\"callerLimits\" count by \"%s\", which a model can change unless the URL binds it; consider \"secure\"",
            by->name);
}

void tb_load_tool_limits(tb_loader *loader, tb_decoder *decoder, const tb_node *fields, const tb_tool *tool,
                         const tb_caller_limits *own)
{
    source_limits *inherited = tool->source ? tb_map_get(&loader->source_limits, tb_str_of(tool->source->name)) : NULL;
    if (!own && !inherited)
        return;
    if (own && !check(loader, decoder, fields, own, tool->source))
        return;
    tb_catalog *catalog = loader->catalog;
    tb_caller_rules *rules = TB_NEW(&catalog->arena, tb_caller_rules);
    rules->state = &catalog->state;
    rules->group = tool->source ? tool->source->name : tool->name;

    const tb_param *by = inherited ? find_by(tool, inherited->limits.by) : NULL;
    if (inherited) {
        inherited->has_tools = true;
        inherited->has_tool_with_parameter |= by != NULL;
        warn_if_model_chooses(decoder, fields, by);
        add_rule(&catalog->arena, rules, &inherited->limits, "source", tool->source->name, by);
    }
    if (own && own->by) {
        by = find_by(tool, own->by);
        if (!by)
            tb_report(decoder, TB_FAULT_ERROR, tb_node_near(fields, "callerLimits"),
                      "\"callerLimits\": \"by\" names \"%s\", which is no parameter of this tool", own->by);
        warn_if_model_chooses(decoder, fields, by);
    }
    if (own)
        add_rule(&catalog->arena, rules, own, "tool", tool->name, by);
    tb_map_put(&catalog->arena, &catalog->caller_rules, tb_str_of(tool->name), rules);
}

/* Some of a source's tools may lack the parameter. If all do, it is misspelt. */
static void check_source_parameters(tb_loader *loader)
{
    TB_EACH (source, loader->catalog->sources) {
        const source_limits *kept = tb_map_get(&loader->source_limits, tb_str_of((*source)->name));
        if (kept && kept->limits.by && kept->has_tools && !kept->has_tool_with_parameter)
            tb_faults_add(
                loader->faults, TB_FAULT_ERROR, tb_node_near(kept->declared->definition.fields, "callerLimits")->at,
                "source \"%s\": \"callerLimits\": \"by\" names \"%s\", which is no parameter of any of its tools",
                (*source)->name, kept->limits.by);
    }
}

/* A file that cannot be read is reported when the source connects. */
static tb_str password_of(tb_loader *loader, const tb_declared *declared)
{
    const tb_node *node = tb_node_get(declared->definition.fields, "password");
    tb_secret password = {.text = tb_node_text(node).data, .file = tb_node_text(tb_node_get(node, "file")).data};
    const char *text = NULL;
    tb_secret_read(&password, &loader->scratch, &text, &(tb_error){.arena = &loader->scratch});
    return tb_str_of(text);
}

static tb_str choose_secret(tb_loader *loader, const tb_declared *declared)
{
    tb_str secret = tb_str_of(getenv("TOOLBOX_STATE_KEY"));
    if (!secret.len) {
        secret = password_of(loader, declared);
        tb_faults_add(loader->faults, TB_FAULT_WARNING, declared->definition.name->at,
                      "source \"%s\": TOOLBOX_STATE_KEY is not set, so whoever knows this source's password can test "
                      "guesses of callers' names, and replicas cannot finish each other's confirmed writes",
                      declared->name);
    }
    return tb_str_copy(&loader->catalog->arena, secret);
}

static void find_state_source(tb_loader *loader, const char *name)
{
    const tb_declared *declared = tb_map_get(&loader->declared[TB_KIND_SOURCE].by_name, tb_str_of(name));
    if (!declared) {
        tb_faults_add(loader->faults, TB_FAULT_ERROR, (tb_position){0}, "--state-source: source \"%s\" does not exist",
                      name);
        return;
    }
    tb_source *source = declared->loaded;
    tb_position at = declared->definition.name->at;
    tb_error err = {.arena = &loader->scratch};
    if (!source->engine->command)
        tb_faults_add(loader->faults, TB_FAULT_ERROR, at,
                      "--state-source needs a source of type redis or valkey, and \"%s\" is of type %s", name,
                      source->engine->type);
    else if (!tb_counters_prepare(&err))
        tb_faults_add(loader->faults, TB_FAULT_ERROR, at, "--state-source: %s", err.message.data);
    else
        loader->catalog->state = (tb_state){.source = source, .secret = choose_secret(loader, declared)};
}

void tb_loader_finish_limits(tb_loader *loader)
{
    if (tb_faults_errors(loader->faults)) /* what seems to be missing may only have failed to load */
        return;
    check_source_parameters(loader);
    if (loader->options->state_source)
        find_state_source(loader, loader->options->state_source);
}
