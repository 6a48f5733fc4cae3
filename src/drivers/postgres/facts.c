#include "drivers/postgres/facts.h"

#include "base/json.h"
#include "drivers/postgres/bind.h"

enum { MAX_REMEMBERED_BYTES = 512 * 1024, BYTES_PER_FACT = 256 };

typedef struct {
    tb_str json;
    const tb_value *value;
    uint64_t epoch;
} fact;

/* Each is an expression over asked.name that gives JSON text, the same text for the same state. */

/* clang-format off */
#define FIRST_USER_OID "16384::oid" /* all below it is built in */

#define SCHEMA_OF \
    "pg_catalog.to_json(coalesce((SELECT n.nspname FROM pg_catalog.pg_class c" \
    " JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace" \
    " WHERE c.oid = pg_catalog.to_regclass(pg_catalog.quote_ident(nullif(asked.name, '')))::oid)," \
    " pg_catalog.current_schema(), ''))"

#define IN_EXTENSION(catalog, oid) \
    "EXISTS (SELECT FROM pg_catalog.pg_depend d WHERE d.classid = 'pg_catalog." catalog "'::regclass::oid" \
    " AND d.objid = " oid " AND d.deptype = 'e' OFFSET 0)"

#define FUNCTIONS \
    "pg_catalog.to_json(ARRAY(SELECT f FROM (SELECT DISTINCT n.nspname AS schema," \
    " n.nspname = ANY (pg_catalog.current_schemas(true)) AS visible, p.oid < " FIRST_USER_OID " AS builtin," \
    " CASE WHEN p.oid >= " FIRST_USER_OID " THEN (SELECT e.extname FROM pg_catalog.pg_depend d" \
    "  JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid WHERE d.classid = 'pg_catalog.pg_proc'::regclass::oid" \
    "  AND d.objid = p.oid AND d.deptype = 'e' LIMIT 1) END AS extension, p.provolatile = 'v' AS volatile," \
    " p.pronargs > 0 AND p.pronargs - p.pronargdefaults <= 1 AND p.proargtypes[0] <> 'internal'::regtype::oid AS unary" \
    " FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace" \
    " WHERE p.proname = asked.name::name ORDER BY 1, 2, 3, 4, 5, 6) f))"

#define OPERATORS \
    "pg_catalog.to_json(ARRAY(SELECT f FROM (SELECT o.oid::text, n.nspname AS schema," \
    " n.nspname = ANY (pg_catalog.current_schemas(true)) AS visible, m.nspname AS function_schema," \
    " p.proname AS function FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_namespace n ON n.oid = o.oprnamespace" \
    " JOIN pg_catalog.pg_proc p ON p.oid = o.oprcode::oid JOIN pg_catalog.pg_namespace m ON m.oid = p.pronamespace" \
    " WHERE o.oprname = asked.name::name AND o.oid >= " FIRST_USER_OID \
    " AND NOT " IN_EXTENSION("pg_operator", "o.oid") \
    " ORDER BY o.oid) f))"

/* Of the table that the key names. With a schema, to_regclass would fail where the role may not use that. */
#define KEY_SCHEMA "(asked.name::text[])[1]::name"
#define KEY_NAME "(asked.name::text[])[2]::name"
#define TABLE_OID \
    "CASE WHEN " KEY_SCHEMA " IS NULL THEN pg_catalog.to_regclass(pg_catalog.quote_ident(" KEY_NAME "::text))::oid" \
    " ELSE (SELECT k.oid FROM pg_catalog.pg_class k JOIN pg_catalog.pg_namespace kn ON kn.oid = k.relnamespace" \
    " WHERE k.relname = " KEY_NAME " AND kn.nspname = " KEY_SCHEMA ") END"

#define COLUMNS_OF \
    "pg_catalog.to_json(ARRAY(SELECT a.attname FROM pg_catalog.pg_attribute a" \
    " WHERE a.attrelid = " TABLE_OID " AND a.attnum > 0 ORDER BY a.attnum))"

/* Far cheaper than the description, and changes with it: a catalogue's row has a new xmin after any change to it. */
#define TABLE_SIGNATURE \
    "coalesce((SELECT pg_catalog.concat_ws(' ', c.oid, c.xmin, pg_catalog.pg_table_is_visible(c.oid)," \
    " c.relnamespace::regnamespace, ARRAY(SELECT pg_catalog.concat(a.xmin," \
    "  pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT')) FROM pg_catalog.pg_attribute a" \
    "  WHERE a.attrelid = c.oid AND a.attnum > 0 ORDER BY a.attnum)," \
    " ARRAY(SELECT i.indexrelid FROM pg_catalog.pg_index i WHERE i.indrelid = c.oid AND i.indisprimary))" \
    " FROM pg_catalog.pg_class c WHERE c.oid = " TABLE_OID "), '')"

#define TABLE_COLUMNS \
    "ARRAY(SELECT f FROM (SELECT a.attname AS name, pg_catalog.format_type(a.atttypid, a.atttypmod) AS type," \
    " CASE WHEN b.typtype = 'e' THEN 'enum'" \
    "  WHEN b.oid < " FIRST_USER_OID " OR b.typname = 'citext' THEN b.typname END AS base," \
    " a.attcollation::bigint AS collation, pg_catalog.to_json(a) ->> 'attgenerated' = 'v' AS computed," \
    " pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT') AS readable," \
    " EXISTS (SELECT FROM pg_catalog.pg_constraint p WHERE p.conrelid = c.oid AND p.contype = 'p'" \
    "  AND NOT p.condeferrable AND a.attnum = ANY (p.conkey)) AS key" \
    " FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type y ON y.oid = a.atttypid" \
    " JOIN pg_catalog.pg_type b ON b.oid = CASE WHEN y.typtype = 'd' THEN y.typbasetype ELSE y.oid END" \
    " WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum) f)"

#define TABLE_ANCESTORS \
    "ARRAY(WITH RECURSIVE up(id) AS (SELECT h.inhparent FROM pg_catalog.pg_inherits h WHERE h.inhrelid = c.oid" \
    "  UNION SELECT h.inhparent FROM pg_catalog.pg_inherits h JOIN up ON h.inhrelid = up.id)" \
    " SELECT f FROM (SELECT pn.nspname AS schema, p.relname AS name, pg_catalog.pg_table_is_visible(p.oid) AS visible" \
    " FROM up JOIN pg_catalog.pg_class p ON p.oid = up.id" \
    " JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace ORDER BY p.oid) f)"

#define TABLE \
    "pg_catalog.json_build_object('signature', " TABLE_SIGNATURE ", 'table', (SELECT t FROM (SELECT" \
    " n.nspname AS schema, c.relname AS name, pg_catalog.pg_table_is_visible(c.oid) AS visible," \
    " c.relkind IN ('r', 'p') AND n.nspname NOT IN ('pg_catalog', 'information_schema') AS plain, " \
    TABLE_COLUMNS " AS columns, " TABLE_ANCESTORS " AS ancestors FROM pg_catalog.pg_class c" \
    " JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = " TABLE_OID ") t))"

#define IS_ROW_TYPE \
    "pg_catalog.to_json(EXISTS (SELECT FROM pg_catalog.pg_type t JOIN pg_catalog.pg_type e ON e.oid IN (t.oid, t.typelem)" \
    " JOIN pg_catalog.pg_class c ON c.oid = e.typrelid WHERE t.typname = " KEY_NAME " AND c.relkind <> 'c'" \
    " AND (" KEY_SCHEMA " IS NOT NULL OR pg_catalog.pg_type_is_visible(t.oid))))"

#define IS_KEYWORD \
    "pg_catalog.to_json(EXISTS (SELECT FROM pg_catalog.pg_get_keywords() k" \
    " WHERE k.word = asked.name AND k.catcode::text IN ('C', 'R')))"

/* The subqueries hide the arrays' sizes from the planner, which would otherwise plan anew for each call. */
#define ARRAY_AT(placeholder) "pg_catalog.unnest((SELECT " placeholder "::text[]))"
#define QUESTIONS_WITH(expression, signature) \
    { \
        "SELECT " expression "::text FROM " ARRAY_AT("$1") " WITH ORDINALITY asked(name, place) ORDER BY place", \
        "SELECT 1 / (pg_catalog.count(*) = 0)::int FROM ROWS FROM (" ARRAY_AT("$1") ", " ARRAY_AT("$2") \
        ") asked(name, known) WHERE " signature "::text IS DISTINCT FROM known" \
    }
#define QUESTIONS(expression) QUESTIONS_WITH(expression, expression)
/* clang-format on */

static const struct {
    const char *look_up, *confirm;
} questions[TB_PG_FACT_KINDS] = {
    [TB_PG_SCHEMA_OF] = QUESTIONS(SCHEMA_OF),     [TB_PG_FUNCTIONS] = QUESTIONS(FUNCTIONS),
    [TB_PG_OPERATORS] = QUESTIONS(OPERATORS),     [TB_PG_COLUMNS_OF] = QUESTIONS(COLUMNS_OF),
    [TB_PG_IS_KEYWORD] = QUESTIONS(IS_KEYWORD),   [TB_PG_TABLE] = QUESTIONS_WITH(TABLE, TABLE_SIGNATURE),
    [TB_PG_IS_ROW_TYPE] = QUESTIONS(IS_ROW_TYPE),
};

void tb_pg_facts_clear(tb_pg_facts *facts)
{
    tb_arena_release(&facts->arena);
    *facts = (tb_pg_facts){0};
}

static fact *find(const tb_pg_facts *facts, tb_pg_fact_kind kind, const char *name)
{
    return tb_map_get(&facts->by_name[kind], tb_str_of(name));
}

const tb_value *tb_pg_fact(tb_pg_inquiry *inquiry, tb_pg_fact_kind kind, const char *name)
{
    const fact *known = find(inquiry->facts, kind, name);
    if (!tb_map_get(&inquiry->seen[kind], tb_str_of(name))) {
        name = tb_text_copy(inquiry->arena, name);
        tb_map_put(inquiry->arena, &inquiry->seen[kind], tb_str_of(name), name);
        TB_PUSH(inquiry->arena, &inquiry->asked[kind], name);
        inquiry->unknown += !known;
        inquiry->stale += known && known->epoch != inquiry->facts->epoch;
    }
    return known ? known->value : NULL;
}

bool tb_pg_learn(tb_pg_facts *facts, tb_pg_fact_kind kind, const char *name, tb_str json, tb_error *err)
{
    fact *known = find(facts, kind, name);
    if (known && tb_str_equal(known->json, json)) {
        known->epoch = facts->epoch;
        return true;
    }
    fact *learnt = TB_NEW(&facts->arena, fact);
    *learnt = (fact){tb_str_copy(&facts->arena, json), tb_json_parse_reply(&facts->arena, json, err), facts->epoch};
    facts->size += BYTES_PER_FACT + 8 * json.len;
    if (!learnt->value)
        return tb_fail(err, TB_ERR_TOOL, "unable to read what the catalogue says of \"%s\"", name);
    tb_map_put(&facts->arena, &facts->by_name[kind], tb_str_copy(&facts->arena, tb_str_of(name)), learnt);
    return true;
}

static tb_str names_argument(const tb_pg_inquiry *inquiry, tb_pg_fact_kind kind)
{
    tb_value names = tb_array();
    TB_EACH (name, inquiry->asked[kind])
        tb_array_add(inquiry->arena, &names, tb_string(tb_str_of(*name)));
    return tb_pg_argument(inquiry->arena, &names, false);
}

static bool learn_answers(tb_pg_session *session, const tb_pg_inquiry *inquiry, tb_pg_fact_kind kind, bool *changed,
                          tb_error *err)
{
    tb_names answers = {0};
    if (!tb_pg_await(session, TB_PG_COMPLETE, inquiry->arena, &answers, err))
        return false;
    if (answers.count != inquiry->asked[kind].count)
        return tb_pg_fail_malformed(session, err);
    for (size_t i = 0; i < answers.count; i++) {
        const char *name = inquiry->asked[kind].items[i];
        const fact *known = find(inquiry->facts, kind, name);
        *changed |= known && !tb_str_is(known->json, answers.items[i]);
        if (!tb_pg_learn(inquiry->facts, kind, name, tb_str_of(answers.items[i]), err))
            return false;
    }
    return true;
}

bool tb_pg_look_up(tb_pg_session *session, size_t queued, tb_pg_inquiry *inquiry, bool *changed, tb_error *err)
{
    for (tb_pg_fact_kind kind = 0; kind < TB_PG_FACT_KINDS; kind++)
        if (inquiry->asked[kind].count)
            tb_pg_queue(session, questions[kind].look_up, (tb_str[]){names_argument(inquiry, kind)}, 1);
    tb_pg_sync(session);
    /* Only facts of earlier calls are dropped, so a call that needs more than the limit still comes to an end. */
    bool is_full = inquiry->facts->size > MAX_REMEMBERED_BYTES && !inquiry->has_looked_up;
    *changed = is_full && inquiry->stale;
    if (is_full)
        tb_pg_facts_clear(inquiry->facts);
    bool ok = tb_pg_skip_statements(session, queued, err);
    for (tb_pg_fact_kind kind = 0; ok && kind < TB_PG_FACT_KINDS; kind++)
        if (inquiry->asked[kind].count)
            ok = learn_answers(session, inquiry, kind, changed, err);
    tb_pg_settle(session);
    if (ok) {
        inquiry->unknown = inquiry->stale = 0;
        inquiry->is_outdated = false;
        inquiry->has_looked_up = true;
    }
    return ok;
}

size_t tb_pg_queue_confirmation(tb_pg_session *session, const tb_pg_inquiry *inquiry)
{
    size_t queued = 0;
    for (tb_pg_fact_kind kind = 0; kind < TB_PG_FACT_KINDS; kind++) {
        if (!inquiry->asked[kind].count)
            continue;
        tb_value known = tb_array();
        TB_EACH (name, inquiry->asked[kind]) {
            const fact *relied_on = find(inquiry->facts, kind, *name);
            const tb_value *signature = tb_get(relied_on->value, "signature");
            tb_array_add(inquiry->arena, &known, signature ? *signature : tb_string(relied_on->json));
        }
        tb_str values[] = {names_argument(inquiry, kind), tb_pg_argument(inquiry->arena, &known, false)};
        tb_pg_queue(session, questions[kind].confirm, values, TB_COUNT(values));
        queued++;
    }
    return queued;
}
