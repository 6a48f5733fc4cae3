/* The neo4j-schema tool. */
#include "base/json.h"
#include "drivers/neo4j/tools.h"
#include "drivers/neo4j/transaction.h"
#include "tool/graph_outline.h"

#include <pthread.h>

enum { SAMPLE_SIZE = 100, LONGEST_CACHE_MINUTES = 60 * 24 * 365 };

typedef struct {
    int64_t cache_minutes;

    pthread_mutex_t lock; /* of the three below */
    tb_arena cache_arena;
    tb_str cached; /* JSON */
    int64_t cached_until;
} schema_config;

static const tb_field fields[] = {
    TB_FIELD(schema_config, cache_minutes, "cacheExpireMinutes", .fallback = "60",
             .doc = "How long an answer is reused; with 0 it is not."),
    {0},
};

static void release_cache(void *resource)
{
    schema_config *config = resource;
    pthread_mutex_destroy(&config->lock);
    tb_arena_release(&config->cache_arena);
}

static bool prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    schema_config *config = tool->config;
    config->cache_minutes = TB_MAX(0, TB_MIN(config->cache_minutes, LONGEST_CACHE_MINUTES));
    pthread_mutex_init(&config->lock, NULL);
    tb_arena_defer(arena, release_cache, config);
    return true;
}

typedef struct {
    tb_bolt_session *session;
    tb_call *call;
    tb_value schema, errors;
} survey;

static bool read_rows(void *context, tb_arena *arena, tb_str cypher, tb_value *rows, tb_error *err)
{
    const survey *self = context;
    return tb_bolt_select(self->session, self->call, arena, cypher, rows, err);
}

/* A role may lack the right to see one part, and still gets the others. */
static void note_error(survey *self, const char *part, const tb_error *err)
{
    tb_arena *arena = self->call->arena;
    tb_array_add(arena, &self->errors, tb_string(tb_format(arena, "unable to read %s: %s", part, err->message.data)));
}

/* Upstream leaves `label` out where there is none. */
static void drop_null_label(tb_value *row)
{
    size_t kept = 0;
    TB_EACH (member, row->object)
        if (!tb_str_is(member->key, "label") || member->value.type != TB_NULL)
            row->object.items[kept++] = *member;
    row->object.count = kept;
}

static tb_value read_part(survey *self, const char *key, const char *cypher)
{
    tb_error err = {.arena = self->call->arena};
    tb_value rows;
    if (!read_rows(self, self->call->arena, tb_str_of(cypher), &rows, &err)) {
        note_error(self, key, &err);
        return tb_array();
    }
    TB_EACH (row, rows.array)
        drop_null_label(row);
    return rows;
}

static void add_outline(survey *self)
{
    tb_arena *arena = self->call->arena;
    tb_error err = {.arena = arena};
    bool names_types = read_rows(self, arena, TB_STR("RETURN valueType(1)"), &(tb_value){0}, &err); /* from 5.13 on */
    tb_graph_reader reader = {.read = read_rows,
                              .context = self,
                              .type_of_value = names_types ? "valueType(value)" : "null",
                              .backslash = "\\u005C",
                              .sample_size = SAMPLE_SIZE};
    tb_graph_outline outline;
    if (!tb_read_graph_outline(&reader, arena, &outline, &err)) {
        note_error(self, "the labels and relationships", &err);
        outline = (tb_graph_outline){0};
    }
    const tb_graph_elements *nodes = &outline.nodes, *relationships = &outline.relationships;
    tb_value statistics = tb_object();
    tb_object_add(arena, &statistics, "totalNodes", tb_int(nodes->total));
    tb_object_add(arena, &statistics, "totalRelationships", tb_int(relationships->total));
    tb_object_add(arena, &statistics, "totalProperties",
                  tb_int((int64_t)((uint64_t)nodes->total_properties + (uint64_t)relationships->total_properties)));
    tb_object_add(arena, &statistics, "nodesByLabel", nodes->counts);
    tb_object_add(arena, &statistics, "relationshipsByType", relationships->counts);
    tb_object_add(arena, &statistics, "propertiesByLabel", nodes->property_counts);
    tb_object_add(arena, &statistics, "propertiesByRelType", relationships->property_counts);
    tb_object_add(arena, &self->schema, "nodeLabels", nodes->list);
    tb_object_add(arena, &self->schema, "relationships", relationships->list);
    tb_object_add(arena, &self->schema, "statistics", statistics);
}

static void add_lists(survey *self)
{
    tb_arena *arena = self->call->arena;
    tb_value constraints = read_part(self, "constraints",
                                     "SHOW CONSTRAINTS YIELD * RETURN name, type, entityType, "
                                     "head(labelsOrTypes) AS label, properties ORDER BY name");
    tb_value indexes = read_part(self, "indexes",
                                 "SHOW INDEXES YIELD name, state, type, entityType, labelsOrTypes, properties "
                                 "RETURN name, state, type, entityType, head(labelsOrTypes) AS label, properties "
                                 "ORDER BY name");
    tb_value components = read_part(self, "databaseInfo",
                                    "CALL dbms.components() YIELD name, versions, edition "
                                    "RETURN name, head(versions) AS version, edition");
    tb_object_add(arena, &self->schema, "constraints", tb_null_if_empty(constraints));
    tb_object_add(arena, &self->schema, "indexes", tb_null_if_empty(indexes));
    tb_object_add(arena, &self->schema, "databaseInfo", components.array.count ? *components.array.items : tb_object());
}

static tb_str cached_schema(schema_config *config, tb_arena *arena)
{
    pthread_mutex_lock(&config->lock);
    tb_str json =
        config->cached.len && tb_now() < config->cached_until ? tb_str_copy(arena, config->cached) : (tb_str){0};
    pthread_mutex_unlock(&config->lock);
    return json;
}

static void cache_schema(schema_config *config, tb_str json)
{
    pthread_mutex_lock(&config->lock);
    tb_arena_release(&config->cache_arena);
    config->cached = tb_str_copy(&config->cache_arena, json);
    config->cached_until = tb_now() + config->cache_minutes * 60 * TB_SECOND;
    pthread_mutex_unlock(&config->lock);
}

static bool run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    tb_str json = cached_schema(tool->config, call->arena);
    if (!json.data) {
        survey self = {.session = connection, .call = call, .schema = tb_object(), .errors = tb_array()};
        add_outline(&self);
        add_lists(&self);
        if (self.errors.array.count && !self.session->input.link) /* not for want of a right, then */
            return tb_fail(err, TB_ERR_TOOL, "%s", self.errors.array.items[0].text.data);
        if (self.errors.array.count)
            tb_object_add(call->arena, &self.schema, "errors", self.errors);
        json = tb_json_text(call->arena, &self.schema);
        if (!self.errors.array.count)
            cache_schema(tool->config, json);
    }
    return tb_result_single(&call->result, &(tb_value){.type = TB_JSON, .text = json}, err);
}

const tb_tool_type tb_neo4j_schema_tool = {
    .name = "neo4j-schema",
    .source_types = TB_WORDS("neo4j"),
    .fields = fields,
    .config_size = sizeof(schema_config),
    .only_reads = true,
    .prepare = prepare,
    .run = run,
};
