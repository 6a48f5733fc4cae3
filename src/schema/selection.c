#include "schema/selection.h"

#include "base/encoding.h"
#include "base/map.h"
#include "engine/source.h"
#include "engine/sql_verbs.h"
#include "schema/text.h"

enum { MAX_SUGGESTIONS = 3, MAX_SHOWN_NAME = 200 };

/* The ways to write one table, from the surest to the least. */
enum { AS_SHOWN, IN_FULL, NAME_ALONE, SPELLINGS };

typedef struct {
    tb_schema_table *table;
    tb_str spellings[SPELLINGS];
    bool is_chosen;
} candidate;

typedef TB_VEC(candidate) candidates;

static tb_str without_quotes(tb_arena *arena, tb_str name)
{
    tb_buf plain = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < name.len; i++)
        if (!name.data[i] || !strchr("\"`[]", name.data[i]))
            tb_buf_add_char(&plain, name.data[i]);
    return tb_str_trim(tb_buf_str(&plain));
}

typedef struct {
    tb_str text;
    bool folds_case, is_prefix;
} name_pattern;

static bool meets(name_pattern wanted, const candidate *each, int spelling)
{
    tb_str name = each->spellings[spelling];
    if (wanted.is_prefix)
        name.len = TB_MIN(name.len, wanted.text.len);
    return tb_sql_names_equal(name, wanted.text, wanted.folds_case) && !(wanted.is_prefix && each->table->is_folded);
}

/* True if any table matches the pattern. */
static bool choose(tb_arena *arena, candidates all, name_pattern wanted, tb_schema_tables *chosen)
{
    bool found = false;
    for (int spelling = 0; spelling < SPELLINGS && !found; spelling++)
        TB_EACH (each, all) {
            if (!meets(wanted, each, spelling))
                continue;
            if (!each->is_chosen)
                TB_PUSH(arena, chosen, each->table);
            each->is_chosen = found = true;
        }
    return found;
}

static bool choose_by_name(tb_arena *arena, candidates all, tb_str name, tb_schema_tables *chosen)
{
    tb_str plain = without_quotes(arena, name);
    const name_pattern patterns[] = {{.text = name}, {.text = plain}, {.text = plain, .folds_case = true}};
    for (size_t i = 0; i < TB_COUNT(patterns); i++)
        if (choose(arena, all, patterns[i], chosen))
            return true;
    if (!tb_str_ends(plain, "*"))
        return false;
    return choose(arena, all, (name_pattern){tb_str_slice(plain, 0, plain.len - 1), true, true}, chosen);
}

static void suggest(tb_arena *arena, tb_names *found, const candidate *each)
{
    tb_str path = each->spellings[AS_SHOWN];
    if (found->count < MAX_SUGGESTIONS && !tb_names_has(*found, path))
        TB_PUSH(arena, found, path.data);
}

/* First the likeliest misspellings, and then names that contain this one. The schema plays no part. */
static tb_names nearest_to(tb_arena *arena, candidates all, tb_str wanted)
{
    const char *dot = wanted.len ? memrchr(wanted.data, '.', wanted.len) : NULL;
    tb_str name = tb_str_lower(arena, dot ? tb_str_from(wanted, (size_t)(dot - wanted.data) + 1) : wanted);
    tb_names found = {0}, names = {0};
    TB_EACH (each, all)
        TB_PUSH(arena, &names, each->table->is_folded ? "" : each->spellings[NAME_ALONE].data);
    while (found.count < MAX_SUGGESTIONS) { /* a name that is used up becomes empty */
        const char *nearest = tb_names_nearest(names, name);
        if (!nearest || !*nearest)
            break;
        for (size_t i = 0; i < names.count; i++)
            if (strcmp(names.items[i], nearest) == 0) {
                suggest(arena, &found, &all.items[i]);
                names.items[i] = "";
            }
    }
    for (size_t i = 0; name.len && i < names.count && found.count < MAX_SUGGESTIONS; i++)
        if (tb_str_contains(tb_str_lower(arena, tb_str_of(names.items[i])), name.data))
            suggest(arena, &found, &all.items[i]);
    return found;
}

static void report_unknown(tb_buf *out, candidates all, tb_str name)
{
    tb_arena scratch = {0};
    tb_names nearest = nearest_to(&scratch, all, without_quotes(&scratch, name));
    tb_buf_printf(out, "There is no table \"%.*s\"", TB_STR_ARG(tb_utf8_clip(name, MAX_SHOWN_NAME)));
    if (nearest.count)
        tb_buf_printf(out, "; did you mean %s?\n", tb_names_join(&scratch, nearest, " or "));
    else
        tb_buf_add_text(out, "; call this tool without `tables` to see them all.\n");
    tb_arena_release(&scratch);
}

tb_selection tb_select_tables(tb_arena *arena, tb_schema_tables shown, const tb_value *names)
{
    candidates all = {0};
    TB_EACH (table, shown) {
        tb_sql_name name = (*table)->table.identity.name;
        TB_PUSH(arena, &all,
                (candidate){.table = *table,
                            .spellings = {tb_schema_path(arena, *table), tb_sql_name_text(arena, name), name.name}});
    }
    tb_selection selection = {0};
    tb_buf unknown = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (name, names->array)
        if (!choose_by_name(arena, all, tb_as_str(name), &selection.tables))
            report_unknown(&unknown, all, tb_as_str(name));
    selection.unknown = tb_buf_str(&unknown);
    return selection;
}

tb_sql_names tb_schemas_named(const tb_call *call, const tb_value *names)
{
    tb_entry_reader reader = tb_source_entry_reader(call->source, call->arena);
    tb_sql_names schemas = {0};
    TB_EACH (text, names->array) {
        tb_sql_name name;
        if (!reader.syntax || !reader.syntax->read_name(reader.arena, reader.config, tb_as_str(text), &name) ||
            !name.schema.data)
            return (tb_sql_names){0};
        TB_PUSH(call->arena, &schemas, name);
    }
    return schemas;
}
