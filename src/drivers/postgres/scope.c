#include "drivers/postgres/scope.h"

struct tb_pg_scope {
    const tb_pg_scope *outer;
    const tb_value *query; /* whose FROM items are visible; NULL inside a CTE */
    const tb_value *ctes;
    size_t visible_ctes;
    bool recursive;
};

const char *tb_pg_text(const tb_value *node, const char *path)
{
    return tb_as_str(tb_get_path(node, path)).data;
}

size_t tb_pg_number(const tb_value *node, const char *key)
{
    int64_t number = 0; /* which the tree leaves out */
    tb_as_int(tb_get(node, key), &number);
    return (size_t)TB_MAX(number, 0);
}

const char *tb_pg_part(const tb_value *dotted_name, size_t from_end)
{
    size_t count = tb_pg_count(dotted_name);
    return from_end < count ? tb_pg_text(&dotted_name->array.items[count - 1 - from_end], "String.sval") : NULL;
}

tb_pg_name tb_pg_relation(const tb_value *range_var)
{
    return (tb_pg_name){tb_pg_text(range_var, "schemaname"), tb_pg_text(range_var, "relname")};
}

bool tb_pg_same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

const tb_pg_scope *tb_pg_scope_of_query(tb_arena *arena, const tb_pg_scope *outer, const tb_value *query)
{
    const tb_value *with = tb_get(query, "withClause");
    const tb_value *ctes = tb_get(with, "ctes");
    tb_pg_scope *scope = TB_NEW(arena, tb_pg_scope);
    *scope = (tb_pg_scope){outer, query, ctes, tb_pg_count(ctes), tb_is_true(tb_get(with, "recursive"))};
    return scope;
}

const tb_pg_scope *tb_pg_scope_of_cte(tb_arena *arena, const tb_pg_scope *query_scope, size_t index)
{
    tb_pg_scope *scope = TB_NEW(arena, tb_pg_scope);
    *scope = *query_scope;
    scope->query = NULL;
    scope->visible_ctes = scope->recursive ? tb_pg_count(scope->ctes) : index;
    return scope;
}

static const tb_value *cte_at(const tb_pg_scope *scope, size_t index)
{
    return tb_get(&scope->ctes->array.items[index], "CommonTableExpr");
}

/* The scope that declares it, or NULL. */
static const tb_pg_scope *find_cte(const tb_pg_scope *scope, tb_pg_name relation, size_t *index)
{
    for (; scope && !relation.schema; scope = scope->outer)
        for (*index = 0; *index < scope->visible_ctes; ++*index)
            if (tb_pg_same(tb_as_str(tb_get(cte_at(scope, *index), "ctename")).data, relation.name))
                return scope;
    return NULL;
}

bool tb_pg_names_cte(const tb_pg_scope *scope, tb_pg_name relation)
{
    size_t index;
    return find_cte(scope, relation, &index) != NULL;
}

static bool list_has(const tb_value *list, const char *path, const char *name)
{
    for (size_t i = 0; i < tb_pg_count(list); i++)
        if (tb_pg_same(tb_pg_text(&list->array.items[i], path), name))
            return true;
    return false;
}

/* How the FROM items of one name stand to one column. */
typedef struct {
    tb_pg_column_search *search;
    const char *item; /* NULL: every item */
    const char *column;
    bool for_star; /* a join's alias hides its sides from the select list, though not from its own ON */
    size_t with, without;
} tally;

static void tally_query(tally *self, const tb_pg_scope *scope);

static bool take_step(tb_pg_column_search *search)
{
    if (!search->steps_left)
        return false;
    search->steps_left--;
    return true;
}

/* The name that the server gives to an expression without a label, or NULL if these rules do not tell. */
static const char *implied_name(const tb_value *expression)
{
    static const char *const wrappers[] = {"TypeCast.arg", "CollateClause.arg", "CaseExpr.defresult"};
    for (size_t i = 0; i < TB_COUNT(wrappers);) {
        const tb_value *inner = tb_get_path(expression, wrappers[i]);
        expression = inner ? inner : expression;
        i = inner ? 0 : i + 1;
    }
    for (const char *const *path = TB_WORDS("ColumnRef.fields", "FuncCall.funcname", "A_Indirection.indirection");
         *path; path++)
        if (tb_get_path(expression, *path))
            return tb_pg_part(tb_get_path(expression, *path), 0);
    return NULL;
}

static bool target_gives(tb_pg_column_search *search, const tb_pg_scope *scope, const tb_value *target,
                         const char *column)
{
    const char *label = tb_pg_text(target, "ResTarget.name");
    const tb_value *fields = tb_get_path(target, "ResTarget.val.ColumnRef.fields");
    if (label || !fields || tb_pg_part(fields, 0))
        return tb_pg_same(label ? label : implied_name(tb_get_path(target, "ResTarget.val")), column);
    tally starred = {.search = search, .item = tb_pg_part(fields, 1), .column = column, .for_star = true};
    tally_query(&starred, scope);
    return tb_pg_count(fields) <= 2 && starred.with && !(starred.item && starred.without);
}

static bool query_gives(tb_pg_column_search *search, const tb_pg_scope *outer, const tb_value *query,
                        const char *column)
{
    if (!query || !take_step(search))
        return false;
    const tb_pg_scope *scope = tb_pg_scope_of_query(search->arena, outer, query);
    if (tb_get(query, "larg"))
        return query_gives(search, scope, tb_get(query, "larg"), column);
    const tb_value *targets = tb_get(query, "targetList");
    for (size_t i = 0; i < tb_pg_count(targets); i++)
        if (target_gives(search, scope, &targets->array.items[i], column))
            return true;
    return false;
}

static bool relation_gives(tb_pg_column_search *search, const tb_pg_scope *scope, tb_pg_name relation,
                           const char *column)
{
    size_t index;
    const tb_pg_scope *owner = find_cte(scope, relation, &index);
    if (!owner)
        return search->table_has_column(search->context, relation, column);
    const tb_value *renamed = tb_get(cte_at(owner, index), "aliascolnames");
    if (renamed)
        return list_has(renamed, "String.sval", column);
    return query_gives(search, tb_pg_scope_of_cte(search->arena, owner, index),
                       tb_get_path(cte_at(owner, index), "ctequery.SelectStmt"), column);
}

static const tb_value *unwrap(const tb_value *item)
{
    const tb_value *sampled = tb_get_path(item, "RangeTableSample.relation");
    if (sampled)
        return unwrap(sampled);
    return tb_is(item, TB_OBJECT) && item->object.count ? &item->object.items[0].value : NULL;
}

/* Those of JSON_TABLE, among which NESTED PATH has a list of its own. */
static bool json_columns_give(tb_pg_column_search *search, const tb_value *columns, const char *column)
{
    for (size_t i = 0; i < tb_pg_count(columns); i++) {
        const tb_value *defined = tb_get(&columns->array.items[i], "JsonTableColumn");
        const tb_value *nested = tb_get(defined, "columns");
        if (nested ? take_step(search) && json_columns_give(search, nested, column)
                   : tb_pg_same(tb_pg_text(defined, "name"), column))
            return true;
    }
    return false;
}

static bool item_gives(tb_pg_column_search *search, const tb_pg_scope *scope, const tb_value *item, const char *column)
{
    const tb_value *renamed = tb_get_path(item, "alias.colnames");
    if (!take_step(search))
        return false;
    if (renamed)
        return list_has(renamed, "String.sval", column);
    if (tb_get(item, "relname"))
        return relation_gives(search, scope, tb_pg_relation(item), column);
    if (tb_get(item, "larg"))
        return item_gives(search, scope, unwrap(tb_get(item, "larg")), column) ||
               item_gives(search, scope, unwrap(tb_get(item, "rarg")), column);
    return list_has(tb_get(item, "coldeflist"), "ColumnDef.colname", column) ||
           list_has(tb_get(item, "columns"), "RangeTableFuncCol.colname", column) ||
           json_columns_give(search, tb_get(item, "columns"), column) ||
           query_gives(search, scope, tb_get_path(item, "subquery.SelectStmt"), column);
}

static void add_to_tally(tally *self, bool gives)
{
    self->with += gives;
    self->without += !gives;
}

static const tb_value *first_of(const tb_value *list)
{
    return tb_pg_count(list) ? list->array.items : NULL;
}

const tb_value *tb_pg_first_function(const tb_value *item)
{
    return first_of(tb_get_path(first_of(tb_get(item, "functions")), "List.items"));
}

/* Without an alias, functions are named after the first, and a join or a subquery has no name.
 * An item whose name is not known might have any. */
static bool might_be_named(const tb_value *item, const char *name)
{
    const char *own = tb_pg_text(item, tb_get(item, "alias") ? "alias.aliasname" : "relname");
    if (!own)
        own = tb_get(item, "context_item") ? "json_table" : implied_name(tb_pg_first_function(item));
    return own ? tb_pg_same(own, name) : !tb_get(item, "larg") && !tb_get(item, "subquery");
}

static void tally_item(tally *self, const tb_pg_scope *scope, const tb_value *item)
{
    if (!item)
        return;
    if (!self->item || might_be_named(item, self->item) || !take_step(self->search))
        add_to_tally(self, item_gives(self->search, scope, item, self->column));
    if (tb_pg_same(tb_pg_text(item, "join_using_alias.aliasname"), self->item))
        add_to_tally(self, list_has(tb_get(item, "usingClause"), "String.sval", self->column));
    if (self->item && self->search->steps_left && !(self->for_star && tb_get(item, "alias"))) {
        tally_item(self, scope, unwrap(tb_get(item, "larg")));
        tally_item(self, scope, unwrap(tb_get(item, "rarg")));
    }
}

static void tally_query(tally *self, const tb_pg_scope *scope)
{
    static const char *const lists[] = {"fromClause", "usingClause"};
    for (size_t i = 0; i < TB_COUNT(lists); i++) {
        const tb_value *items = tb_get(scope->query, lists[i]);
        for (size_t at = 0; at < tb_pg_count(items) && self->search->steps_left; at++)
            tally_item(self, scope, unwrap(&items->array.items[at]));
    }
    tally_item(self, scope, unwrap(tb_get(scope->query, "sourceRelation")));
    const tb_value *target = tb_get(scope->query, "relation"); /* never a CTE */
    tally_item(self, NULL, target);
    if (target && tb_pg_same(self->item, "excluded"))
        add_to_tally(self, item_gives(self->search, NULL, target, self->column));
}

/* Which of several items of one name is meant depends on LATERAL and on the clause, so all must have the column. */
bool tb_pg_is_column(tb_pg_column_search *search, const tb_pg_scope *scope, const char *item, const char *column)
{
    tally named = {.search = search, .item = item, .column = column};
    for (; scope && take_step(search); scope = scope->outer)
        tally_query(&named, scope);
    return named.with && !named.without && search->steps_left;
}
