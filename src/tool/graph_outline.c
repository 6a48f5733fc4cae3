#include "tool/graph_outline.h"

#include "base/buf.h"

#include <stdlib.h>

typedef struct {
    const char *list_names;     /* gives the column `name` */
    const char *before, *after; /* of the pattern, around its label; the element is x */
    const char *name_key;
    bool has_ends;
} element_form;

static const element_form node_form = {"CALL db.labels() YIELD label RETURN label AS name", "(x", ")", "name", false};
static const element_form relationship_form = {
    "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType AS name", "(a)-[x", "]->(b)", "type",
    true};

typedef struct {
    const tb_graph_reader *reader;
    const element_form *form;
    tb_arena *arena;
} survey;

typedef struct {
    tb_str name;
    int64_t count;
    tb_value properties;
    tb_str start, end;
} element_kind;

tb_value tb_null_if_empty(tb_value collection)
{
    size_t count = collection.type == TB_ARRAY ? collection.array.count : collection.object.count;
    return count ? collection : (tb_value){.type = TB_NULL};
}

/* Matches the elements of that name, or all if it is absent, and goes on with `rest`. */
static bool match(const survey *self, tb_str name, tb_str rest, tb_value *rows, tb_error *err)
{
    tb_buf cypher = tb_buf_new(self->arena, TB_NO_LIMIT);
    tb_buf_printf(&cypher, "MATCH %s%s", self->form->before, name.data ? ":`" : "");
    for (size_t i = 0; name.data && i < name.len; i++) {
        if (name.data[i] == '`')
            tb_buf_add_text(&cypher, "``");
        else if (name.data[i] == '\\')
            tb_buf_add_text(&cypher, self->reader->backslash);
        else
            tb_buf_add_char(&cypher, name.data[i]);
    }
    tb_buf_printf(&cypher, "%s%s %.*s", name.data ? "`" : "", self->form->after, TB_STR_ARG(rest));
    return self->reader->read(self->reader->context, self->arena, tb_buf_str(&cypher), rows, err);
}

static bool count_elements(const survey *self, tb_str name, int64_t *count, tb_error *err)
{
    tb_value rows;
    if (!match(self, name, TB_STR("RETURN count(x) AS n"), &rows, err))
        return false;
    *count = 0; /* a graph that does not exist yet gives no row */
    TB_EACH (row, rows.array)
        tb_as_int(tb_get(row, "n"), count);
    return true;
}

static bool sample_properties(const survey *self, element_kind *kind, tb_error *err)
{
    tb_str rest = tb_format(self->arena,
                            "WITH x LIMIT %lld UNWIND keys(x) AS name WITH name, x[name] AS value "
                            "WITH DISTINCT name, %s AS type ORDER BY type "
                            "RETURN name, collect(type) AS types ORDER BY name",
                            (long long)self->reader->sample_size, self->reader->type_of_value);
    return match(self, kind->name, rest, &kind->properties, err);
}

static bool sample_ends(const survey *self, element_kind *kind, tb_error *err)
{
    tb_str rest = tb_format(self->arena,
                            "WITH a, x, b LIMIT %lld "
                            "RETURN head(labels(a)) AS origin, head(labels(b)) AS target, count(x) AS n "
                            "ORDER BY n DESC, origin, target LIMIT 1",
                            (long long)self->reader->sample_size);
    tb_value rows;
    if (!match(self, kind->name, rest, &rows, err))
        return false;
    TB_EACH (row, rows.array) {
        kind->start = tb_as_str(tb_get(row, "origin"));
        kind->end = tb_as_str(tb_get(row, "target"));
    }
    return true;
}

static int most_frequent_first(const void *one, const void *other)
{
    const element_kind *a = one, *b = other;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return tb_str_compare(a->name, b->name);
}

static void add_kind(const survey *self, const element_kind *kind, tb_graph_elements *elements)
{
    tb_arena *arena = self->arena;
    tb_value entry = tb_object();
    tb_object_add(arena, &entry, self->form->name_key, tb_string(kind->name));
    tb_object_add(arena, &entry, "count", tb_int(kind->count));
    if (kind->start.len)
        tb_object_add(arena, &entry, "startNode", tb_string(kind->start));
    if (kind->end.len)
        tb_object_add(arena, &entry, "endNode", tb_string(kind->end));
    tb_object_add(arena, &entry, "properties", kind->properties);
    tb_array_add(arena, &elements->list, entry);

    size_t property_count = kind->properties.array.count;
    TB_PUSH(arena, &elements->counts.object, (tb_member){kind->name, tb_int(kind->count)});
    TB_PUSH(arena, &elements->property_counts.object, (tb_member){kind->name, tb_int((int64_t)property_count)});
    elements->total_properties = (int64_t)((uint64_t)elements->total_properties + property_count * kind->count);
}

static bool survey_elements(const survey *self, tb_graph_elements *elements, tb_error *err)
{
    *elements = (tb_graph_elements){.list = tb_array(), .counts = tb_object(), .property_counts = tb_object()};
    tb_value names;
    if (!self->reader->read(self->reader->context, self->arena, tb_str_of(self->form->list_names), &names, err) ||
        !count_elements(self, (tb_str){0}, &elements->total, err))
        return false;
    TB_VEC(element_kind) kinds = {0};
    TB_EACH (row, names.array) {
        element_kind kind = {.name = tb_as_str(tb_get(row, "name"))};
        if (!count_elements(self, kind.name, &kind.count, err) || !sample_properties(self, &kind, err))
            return false;
        if (self->form->has_ends && !sample_ends(self, &kind, err))
            return false;
        TB_PUSH(self->arena, &kinds, kind);
    }
    if (kinds.count)
        qsort(kinds.items, kinds.count, sizeof *kinds.items, most_frequent_first);
    TB_EACH (kind, kinds)
        add_kind(self, kind, elements);
    elements->list = tb_null_if_empty(elements->list);
    elements->counts = tb_null_if_empty(elements->counts);
    elements->property_counts = tb_null_if_empty(elements->property_counts);
    return true;
}

bool tb_read_graph_outline(const tb_graph_reader *reader, tb_arena *arena, tb_graph_outline *outline, tb_error *err)
{
    return survey_elements(&(survey){reader, &node_form, arena}, &outline->nodes, err) &&
           survey_elements(&(survey){reader, &relationship_form, arena}, &outline->relationships, err);
}
