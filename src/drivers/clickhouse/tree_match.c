#include "drivers/clickhouse/tree_match.h"

#include "base/map.h"
#include "base/number.h"
#include "sql/builtins.h"
#include "sql/warehouse.h"

typedef tb_clickhouse_node tree_node;

typedef struct {
    tb_arena *arena;
    const tb_clickhouse_expected *expected;
    const tb_statement *statement;
    tb_error *err;

    tb_map tables, unsure_ctes, functions; /* the names that were judged */
    tb_map cte_reads_left;                 /* a size_t for each name */
    tb_map aliases_of_names;               /* x in `staff AS x` */
    bool *saw_own_subquery;
    bool has_apply;
    tb_sql_names *presumed_ctes;
} matcher;

static bool refuse_unseen(const matcher *self, const char *what, tb_str name)
{
    return tb_fail(self->err, TB_ERR_REFUSED,
                   "a statement in which ClickHouse finds %s '%.*s' where the guards do not is not allowed; write it "
                   "more plainly, with quotes around names that are also keywords",
                   what, TB_STR_ARG(name));
}

static bool refuse_part(const matcher *self, const char *what)
{
    return tb_fail(self->err, TB_ERR_REFUSED, "%s is not allowed, since ClickHouse does not show what it may read",
                   what);
}

/* Functions */

static bool is_in_function(tb_str name)
{
    return tb_word_list_has(" globalin globalnotin globalnotnullin globalnullin in notin notnullin nullin ", name);
}

/* What the parser makes of operators, beyond the functions that are safe anyway. */
static bool is_operator(tb_str name)
{
    return is_in_function(name) ||
           tb_word_list_has(" casewithexpression isdistinctfrom lambda notsimilarto similarto ", name);
}

static bool match_function(const matcher *self, tb_str name, bool is_safe)
{
    if (tb_map_get(&self->functions, name) || (is_safe && !tb_names_has(self->expected->namesakes, name)))
        return true;
    return refuse_unseen(self, "the function", name);
}

/* A name after IN is a table's, unless it is a CTE's or a list's. An alias passes a table's name on. */
static bool match_in(const matcher *self, const tree_node *call)
{
    const tree_node *set = tb_clickhouse_child(tb_clickhouse_child(call, 0), 1);
    if (!tb_clickhouse_node_is(set, "Identifier"))
        return true;
    if (tb_map_get(&self->unsure_ctes, set->name) && !tb_map_get(&self->aliases_of_names, set->name))
        return true;
    return refuse_unseen(self, "the table", set->name);
}

static bool match_call(const matcher *self, const tree_node *call)
{
    tb_str name = call->name;
    if (tb_clickhouse_node_is(call->parent, "TableExpression")) {
        bool is_known_plan = tb_str_is(name, "viewExplain") && self->statement->explains;
        if (is_known_plan || tb_warehouse_table_function_is_safe(TB_FAMILY_CLICKHOUSE, name))
            return true;
        return match_function(self, name, false);
    }
    if (!call->children && self->statement->reaches_others) /* ENGINE = Memory */
        return true;
    if (is_in_function(name) && !match_in(self, call))
        return false;
    return match_function(self, name, is_operator(name) || tb_warehouse_function_is_safe(TB_FAMILY_CLICKHOUSE, name));
}

/* As in arrayMap(name, ...). The two exceptions are how [name, ...] and name[1] are printed. */
static bool may_be_applied(const tree_node *name)
{
    const tree_node *arguments = name->parent, *call = arguments ? arguments->parent : NULL;
    if (!tb_clickhouse_node_is(call, "Function") || name != arguments + 1 || arguments->children < 2)
        return false;
    if (tb_str_is(call->name, "array") || tb_str_is(call->name, "arrayElement"))
        return false;
    return tb_str_starts(call->name, "array") || tb_str_starts(call->name, "map");
}

static bool match_identifier(const matcher *self, const tree_node *node)
{
    return match_function(self, node->name, !tb_clickhouse_function_reaches_out(node->name) || !may_be_applied(node));
}

/* The function of `* APPLY name` or `* APPLY (name)`, from the text after APPLY. Empty for any other form. */
static tb_str applied_name(tb_str text)
{
    text = tb_str_trim(text);
    bool is_wrapped = tb_str_skip(&text, "(");
    text = tb_str_trim(text);
    size_t length = 0;
    while (length < text.len && tb_is_word(text.data[length]))
        length++;
    tb_str rest = tb_str_trim(tb_str_from(text, length));
    bool is_whole = tb_str_starts(rest, ")");
    if (!is_wrapped)
        is_whole |= !rest.len || tb_is_letter(rest.data[0]) || rest.data[0] == ',' || rest.data[0] == ';';
    return tb_str_slice(text, 0, is_whole ? length : 0);
}

/* The tree leaves out what is applied. So wherever that word stands, in strings and comments too, only a function's
 * name may follow. */
static bool match_applied_functions(const matcher *self)
{
    tb_str text = self->expected->text;
    for (size_t start = 0, end = strlen("apply"); end < text.len; start++, end++) {
        bool is_in_word = (start && (tb_is_letter(text.data[start - 1]) || text.data[start - 1] == '_')) ||
                          tb_is_word(text.data[end]);
        if (is_in_word || !tb_str_is_nocase(tb_str_slice(text, start, end), "apply"))
            continue;
        tb_str name = applied_name(tb_str_from(text, end));
        if (!name.len)
            return refuse_part(self, "APPLY with more than a function's name");
        if (!match_function(self, name, tb_warehouse_function_is_safe(TB_FAMILY_CLICKHOUSE, name)))
            return false;
    }
    return true;
}

/* Tables */

/* Whether the SELECT that reads this table starts with a WITH that declares some CTE. */
static bool is_beside_cte(const tree_node *table)
{
    const tree_node *select = table;
    while (select && !tb_clickhouse_node_is(select, "SelectQuery"))
        select = select->parent;
    const tree_node *with = tb_clickhouse_child(select, 0), *item = tb_clickhouse_child(with, 0);
    for (; item && item < with + with->size; item += item->size)
        if (tb_clickhouse_node_is(item, "WithElement"))
            return true;
    return false;
}

static bool match_table(const matcher *self, const tree_node *table)
{
    if (tb_map_get(&self->tables, table->name) || tb_map_get(&self->unsure_ctes, table->name))
        return true;
    size_t *reads_left = tb_map_get(&self->cte_reads_left, table->name);
    if (!reads_left)
        return refuse_unseen(self, "the table", table->name);
    if (*reads_left && is_beside_cte(table))
        --*reads_left;
    else /* the server copies a WITH into each operand of a UNION, so this need not be a table */
        TB_PUSH(self->arena, self->presumed_ctes, (tb_sql_name){.name = table->name});
    return true;
}

/* The number of the subquery, if it is one that we wrote; otherwise -1. */
static int64_t own_subquery_number(const matcher *self, const tree_node *node)
{
    static const char *const way_to_mark[] = {"ExpressionList", "SelectWithUnionQuery", "ExpressionList",
                                              "SelectQuery",    "ExpressionList",       "Identifier"};
    if (!self->expected->own_subqueries || !tb_clickhouse_node_is(node->parent, "TableExpression") ||
        !tb_clickhouse_node_is(node, "Function") || !tb_str_is(node->name, "view"))
        return -1;
    for (size_t i = 0; i < TB_COUNT(way_to_mark); i++) {
        node = tb_clickhouse_child(node, 0);
        if (!tb_clickhouse_node_is(node, way_to_mark[i]))
            return -1;
    }
    tb_str name = node->name;
    int64_t number;
    if (!tb_str_skip(&name, self->expected->mark) || !tb_parse_int(name, &number))
        return -1;
    return (uint64_t)number < self->expected->own_subqueries ? number : -1;
}

/* Nodes */

/* Whether all that the node may read or call is among its children. Any kind that we do not know may hide some. */
static bool shows_its_parts(const tree_node *node)
{
    static const char *const plain_kinds[] = {
        "ArrayJoin",
        "Asterisk",
        "ColumnsExceptTransformer",
        "ColumnsListMatcher",
        "ColumnsRegexpMatcher",
        "ColumnsReplaceTransformer",
        "ColumnsTransformerList",
        "ExpressionList",
        "Literal",
        "OrderByElement",
        "QualifiedAsterisk",
        "QualifiedColumnsListMatcher",
        "QualifiedColumnsRegexpMatcher",
        "SampleRatio",
        "SelectIntersectExceptQuery",
        "SelectQuery",
        "SelectWithUnionQuery",
        "Subquery",
        "TableExpression",
        "TableJoin",
        "TablesInSelectQuery",
        "TablesInSelectQueryElement",
        "WindowDefinition",
        NULL,
    };
    /* Each holds an expression, which a version that prints no child has left out. */
    static const char *const holders[] = {"Assignment",         "ColumnsReplaceTransformer::Replacement",
                                          "InterpolateElement", "WindowListElement",
                                          "WithElement",        NULL};
    return tb_words_index(plain_kinds, node->kind) >= 0 || (node->children && tb_words_index(holders, node->kind) >= 0);
}

static bool match_node(matcher *self, const tree_node *node)
{
    if (tb_clickhouse_node_is(node, "Function"))
        return match_call(self, node);
    if (tb_clickhouse_node_is(node, "ColumnsApplyTransformer")) {
        self->has_apply = true;
        return true;
    }
    if (tb_clickhouse_node_is(node, "Identifier") && !tb_clickhouse_node_is(node->parent, "TableExpression"))
        return match_identifier(self, node);
    if (self->statement->reaches_others) /* no guard that judges tables admits such a statement */
        return true;
    if (tb_clickhouse_node_is(node, "TableIdentifier"))
        return match_table(self, node);
    if (tb_clickhouse_node_is(node, "Set"))
        return refuse_part(self, "a SETTINGS clause");
    if (!shows_its_parts(node))
        return refuse_part(self, tb_format(self->arena, "a part of the kind %.*s", TB_STR_ARG(node->kind)).data);
    return true;
}

static bool match_descendants(matcher *self, const tree_node *top)
{
    for (const tree_node *node = top + 1; node < top + top->size;) {
        int64_t own = own_subquery_number(self, node);
        if (own >= 0)
            self->saw_own_subquery[own] = true;
        else if (!match_node(self, node))
            return false;
        node += own >= 0 ? node->size : 1; /* a rule may read and call what it likes */
    }
    for (size_t i = 0; i < self->expected->own_subqueries; i++)
        if (!self->saw_own_subquery[i])
            return tb_fail(self->err, TB_ERR_REFUSED,
                           "a statement whose tables cannot be told for certain is not allowed");
    return !self->has_apply || match_applied_functions(self);
}

/* The statement */

/* `target` is "schema table", or " table". */
static bool match_target(const matcher *self, tb_str target)
{
    TB_EACH (table, self->expected->tables) {
        tb_str schema = table->schema.data ? table->schema : TB_STR("");
        if (tb_str_equal(target, tb_format(self->arena, "%.*s %.*s", TB_STR_ARG(schema), TB_STR_ARG(table->name))))
            return true;
    }
    return refuse_unseen(self, "the table", tb_str_trim(target));
}

/* Its children are the parts of the table's name, perhaps the columns, and the query. Other data is not parsed. */
static bool match_insert(const matcher *self, const tree_node *insert)
{
    const tree_node *first = tb_clickhouse_child(insert, 0), *second = tb_clickhouse_child(insert, 1);
    if (!tb_clickhouse_node_is(tb_clickhouse_child(insert, insert->children - 1), "SelectWithUnionQuery"))
        return refuse_part(self, "an INSERT with other than VALUES or a query");
    if (!tb_clickhouse_node_is(first, "Identifier"))
        return refuse_part(self, "an INSERT into other than a table");
    if (tb_clickhouse_node_is(second, "Identifier"))
        return match_target(self,
                            tb_format(self->arena, "%.*s %.*s", TB_STR_ARG(first->name), TB_STR_ARG(second->name)));
    return match_target(self, tb_format(self->arena, " %.*s", TB_STR_ARG(first->name)));
}

static bool match_verb(const matcher *self, const tree_node *top)
{
    static const struct {
        const char *node;
        tb_statement_kind kind;
        bool names_table, is_plannable;
    } verbs[] = {
        {"SelectWithUnionQuery", TB_STATEMENT_READ, false, true},
        {"DescribeQuery", TB_STATEMENT_READ, false, false},
        {"ShowCreateTableQuery", TB_STATEMENT_READ, true, false},
        {"ShowCreateViewQuery", TB_STATEMENT_READ, true, false},
        {"InsertQuery", TB_STATEMENT_WRITE, false, true},
        {"UpdateQuery", TB_STATEMENT_WRITE, true, true},
        {"DeleteQuery", TB_STATEMENT_WRITE, true, true},
        {"DropQuery", TB_STATEMENT_DEFINITION, true, false},
        {"TruncateQuery", TB_STATEMENT_DEFINITION, true, false},
    };
    if (self->statement->reaches_others)
        return true;
    for (size_t i = 0; i < TB_COUNT(verbs); i++) {
        if (!tb_clickhouse_node_is(top, verbs[i].node) || verbs[i].kind != self->statement->kind ||
            verbs[i].is_plannable != (self->statement->plannable.data != NULL))
            continue;
        if (tb_clickhouse_node_is(top, "InsertQuery"))
            return match_insert(self, top);
        return !verbs[i].names_table || match_target(self, top->name);
    }
    return refuse_unseen(self, "the command", top->kind);
}

/* The tree prints `a.b` as it does a.b, so a CTE with a dot in its name is none that we can recognize. */
static void note_names(matcher *self, const tree_node *root)
{
    tb_arena *arena = self->arena;
    TB_EACH (table, self->expected->tables)
        tb_map_put(arena, &self->tables, tb_sql_name_text(arena, *table), table);
    TB_EACH (function, self->statement->functions)
        if (!function->name.schema.data)
            tb_map_put(arena, &self->functions, function->name.name, function);
    TB_EACH (cte, self->statement->unsure_ctes)
        if (!tb_str_contains(cte->name.name, "."))
            tb_map_put(arena, &self->unsure_ctes, cte->name.name, cte);
    TB_EACH (cte, self->statement->cte_reads) {
        if (tb_str_contains(cte->name, "."))
            continue;
        size_t *reads = tb_map_get(&self->cte_reads_left, cte->name);
        if (!reads) {
            reads = TB_NEW(arena, size_t);
            tb_map_put(arena, &self->cte_reads_left, cte->name, reads);
        }
        ++*reads;
    }
    for (const tree_node *node = root; node < root + root->size; node++)
        if (tb_clickhouse_node_is(node, "Identifier") && node->alias.len)
            tb_map_put(arena, &self->aliases_of_names, node->alias, node);
}

bool tb_clickhouse_tree_matches(tb_arena *arena, const tb_clickhouse_node *root, const tb_clickhouse_expected *expected,
                                tb_sql_names *presumed_ctes, tb_error *err)
{
    matcher self = {.arena = arena,
                    .expected = expected,
                    .statement = expected->statement,
                    .err = err,
                    .saw_own_subquery = TB_NEW_ARRAY(arena, bool, expected->own_subqueries + 1),
                    .presumed_ctes = presumed_ctes};
    *presumed_ctes = (tb_sql_names){0};
    note_names(&self, root);

    /* An EXPLAIN's children are its options, if it has any, and the statement. */
    const tree_node *top = root;
    if (tb_clickhouse_node_is(root, "Explain") && expected->statement->explains) {
        size_t options = tb_clickhouse_node_is(tb_clickhouse_child(root, 0), "Set");
        top = root->children == options + 1 ? tb_clickhouse_child(root, options) : root;
    }
    return match_verb(&self, top) && match_descendants(&self, top);
}
