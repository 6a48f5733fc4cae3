#include "catalog/source_url.h"

#include "catalog/loader.h"
#include "engine/url_form.h"

const tb_field tb_url_fields[] = {
    {.key = "url", .type = &tb_secret_field, .doc = "The address and the login as one URL; other fields override it."},
    {0},
};

/* From a URL to fields */

typedef struct {
    tb_arena *arena;
    const tb_engine *engine;
    tb_pairs fields, options;
    tb_error *err;
} spelling;

static const tb_field *field_named(const tb_engine *engine, const char *key)
{
    for (const tb_field *field = engine->fields; field->key; field++)
        if (strcmp(field->key, key) == 0)
            return field;
    return NULL;
}

/* A later value replaces an earlier one, as an option does the part of the URL that it names. */
static void set_pair(tb_arena *arena, tb_pairs *pairs, const char *key, const char *value)
{
    TB_EACH (pair, *pairs)
        if (strcmp(pair->name, key) == 0) {
            pair->value = tb_str_of(value);
            return;
        }
    TB_PUSH(arena, pairs, (tb_pair){key, tb_str_of(value)});
}

static bool fail_form(const spelling *self, const char *fault)
{
    return tb_fail(self->err, TB_ERR_CONFIG, "the URL %s; write it as %s", fault, self->engine->url->example);
}

static bool set_field(spelling *self, const char *key, const char *value)
{
    if (!value || !*value)
        return true;
    if (!field_named(self->engine, key))
        return fail_form(self, tb_format(self->arena, "can have no %s", key).data);
    set_pair(self->arena, &self->fields, key, value);
    return true;
}

static const char *with_commas(tb_arena *arena, tb_names names, const char *fallback)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (name, names)
        tb_buf_printf(&text, "%s%s", name == names.items ? "" : ",", **name || !fallback ? *name : fallback);
    return names.count ? tb_buf_str(&text).data : fallback;
}

static bool set_address(spelling *self, const tb_url *url)
{
    const tb_url_form *form = self->engine->url;
    if (url->hosts.count > 1 && !form->takes_host_lists)
        return fail_form(self, "can have only one host");
    const char *host = with_commas(self->arena, url->hosts, form->host_field ? NULL : "localhost");
    return set_field(self, form->host_field ? form->host_field : "host", host) &&
           set_field(self, "port", with_commas(self->arena, url->ports, form->default_port));
}

static bool set_path(spelling *self, tb_names segments)
{
    const char *const *key = self->engine->url->path;
    TB_EACH (segment, segments) {
        if (!key || !*key)
            return fail_form(self, "has too many parts in its path");
        set_pair(self->arena, &self->fields, *key++, *segment);
    }
    return true;
}

static bool set_options(spelling *self, tb_pairs query)
{
    const char *map = self->engine->url->options;
    TB_EACH (option, query) {
        bool is_field = field_named(self->engine, option->name) && !(map && strcmp(option->name, map) == 0);
        if (!is_field && !map)
            return tb_fail(self->err, TB_ERR_CONFIG, "the URL has the option \"%s\", which is no field of a %s source",
                           option->name, self->engine->type);
        set_pair(self->arena, is_field ? &self->fields : &self->options, option->name, option->value.data);
    }
    return true;
}

static bool spell(spelling *self, tb_str text)
{
    const tb_url_form *form = self->engine->url;
    tb_str rest, scheme = tb_url_scheme(self->arena, tb_str_trim(text), &rest);
    if (tb_words_index(form->schemes, scheme) < 0)
        return fail_form(self, tb_format(self->arena, "is not one of a %s source", self->engine->type).data);
    if (form->names_file) {
        tb_str_skip(&rest, "//");
        return set_field(self, form->path[0], tb_str_copy(self->arena, rest).data);
    }
    tb_url url;
    if (!tb_url_parse(self->arena, rest, &url, self->err))
        return false;
    if (form->adjust && !form->adjust(self->arena, scheme, &url, self->err))
        return false;
    return set_field(self, "user", url.user) && set_field(self, "password", url.password) && set_address(self, &url) &&
           set_path(self, url.path) && set_options(self, url.query);
}

static const tb_engine *engine_of_scheme(tb_arena *arena, tb_str url, tb_error *err)
{
    tb_str rest, scheme = tb_url_scheme(arena, tb_str_trim(url), &rest);
    tb_engines engines = tb_all_engines(arena);
    tb_names openings = {0};
    TB_EACH (engine, engines) {
        const tb_url_form *form = (*engine)->url;
        if (form && tb_words_index(form->schemes, scheme) >= 0)
            return *engine;
        if (form)
            TB_PUSH(arena, &openings, tb_format(arena, "%s:%s", form->schemes[0], form->names_file ? "" : "//").data);
    }
    tb_names_sort(&openings);
    tb_error_set(err, TB_ERR_CONFIG, "the URL must start with %s", tb_names_join(arena, openings, " or "));
    return NULL;
}

const tb_engine *tb_engine_of_url(tb_arena *arena, tb_str url, tb_error *err)
{
    spelling self = {.arena = arena, .engine = engine_of_scheme(arena, url, err), .err = err};
    if (!self.engine || !spell(&self, url))
        return NULL;
    for (const tb_field *field = self.engine->fields; field->key; field++)
        if (field->required && !tb_pairs_get(self.fields, field->key).len) {
            fail_form(&self, tb_format(arena, "names no %s", field->key).data);
            return NULL;
        }
    return self.engine;
}

/* From fields to nodes */

typedef struct {
    tb_arena *arena;
    tb_position at;
} builder;

static tb_node *new_text(const builder *self, tb_str text)
{
    tb_node *node = TB_NEW(self->arena, tb_node);
    *node = (tb_node){.weight = 1, .at = self->at, .text = text};
    return node;
}

static void add_entry(const builder *self, tb_node *map, const char *key, const tb_node *value)
{
    TB_PUSH(self->arena, &map->entries, (tb_entry){new_text(self, tb_str_of(key)), value});
}

/* Its values count as substituted, so that no message quotes one. */
static tb_node *new_map(const builder *self, tb_pairs pairs)
{
    tb_node *map = TB_NEW(self->arena, tb_node);
    *map = (tb_node){.kind = TB_NODE_MAP, .at = self->at, .entries = {0}};
    TB_EACH (pair, pairs) {
        tb_node *value = new_text(self, pair->value);
        value->substituted = value->is_of_url = true;
        add_entry(self, map, pair->name, value);
    }
    return map;
}

static const tb_node *unknown_fields(const builder *self, const tb_engine *engine)
{
    tb_node *map = new_map(self, (tb_pairs){0}), *unknown = new_text(self, TB_STR("unknown"));
    unknown->unresolved = true;
    for (const tb_field *field = engine->fields; field->key; field++)
        if (field->required)
            add_entry(self, map, field->key, unknown);
    return map;
}

static const tb_node *with_field(const builder *self, const tb_node *fields, const char *key, const tb_node *value)
{
    tb_node *one = new_map(self, (tb_pairs){0});
    one->at = fields->at;
    add_entry(self, one, key, value);
    return tb_node_overlay(self->arena, one, fields);
}

/* The URL's options join those of the source's own map. */
static const tb_node *with_options(const builder *self, const tb_node *fields, const char *key, tb_pairs options)
{
    const tb_node *own = tb_node_get(fields, key), *map = new_map(self, options);
    own = own ? tb_yaml_reread(self->arena, own) : NULL;
    if (!options.count || (own && own->kind != TB_NODE_MAP))
        return fields;
    return with_field(self, fields, key, own ? tb_node_overlay(self->arena, own, map) : map);
}

/* A field that is null or empty, as ${PASSWORD:} gives, overrides nothing. */
static const tb_node *overlay_given(tb_arena *arena, const tb_node *fields, const tb_node *of_url)
{
    TB_EACH (entry, of_url->entries) {
        const tb_node *own = tb_node_get(fields, entry->key->text.data);
        if (!own || (own->kind == TB_NODE_SCALAR && !own->text.len))
            fields = tb_node_without(arena, fields, entry->key->text.data);
    }
    return tb_node_overlay(arena, fields, of_url);
}

const tb_node *tb_expand_url(tb_decoder *decoder, const tb_engine *engine, const tb_node *fields, bool may_be_unknown)
{
    const tb_node *node = engine->url ? tb_node_get(fields, "url") : NULL;
    if (!node)
        return fields;
    builder build = {decoder->faults->arena, node->at};
    tb_decoder reading = *decoder;
    reading.arena = build.arena;
    tb_secret url;
    if (!tb_secret_field.read(&reading, tb_url_fields, node, &url))
        return NULL;

    tb_error err = {.arena = build.arena};
    spelling spelt = {.arena = build.arena, .engine = engine, .err = &err};
    const char *text;
    bool is_read = tb_secret_read(&url, build.arena, &text, &err);
    if (node->unresolved || (!is_read && may_be_unknown))
        return overlay_given(build.arena, fields, unknown_fields(&build, engine));
    if (!is_read || !spell(&spelt, tb_str_of(text))) {
        tb_report(decoder, TB_FAULT_ERROR, node, "\"url\": %s", err.message.data);
        return NULL;
    }
    const tb_node *of_url = new_map(&build, spelt.fields);
    if (url.file && tb_pairs_get(spelt.fields, "password").data) { /* so that each connection reads it anew */
        tb_pair file = {"urlFile", tb_str_of(url.file)};
        of_url = with_field(&build, of_url, "password", new_map(&build, (tb_pairs){&file, 1, 1}));
    }
    if (engine->url->options)
        fields = with_options(&build, fields, engine->url->options, spelt.options);
    return overlay_given(build.arena, fields, of_url);
}
