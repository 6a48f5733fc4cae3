/* The walk visits every member of every node, so a clause that it has never heard of still gives up its tables and
 * functions. Only kinds of statement are known by name, and an unknown one is unclassified. */
#include "drivers/postgres/statement.h"

#include "base/map.h"
#include "drivers/postgres/names.h"
#include "sql/syntax.h"

#include <pthread.h>

typedef struct walker walker;
typedef void visitor(walker *self, const tb_value *node, const tb_pg_scope *scope);

typedef struct {
    visitor *visit;
    const tb_value *node;
    const tb_pg_scope *scope;
} visit;

struct walker {
    tb_arena *arena;
    tb_pg_statement *statement;
    const tb_value *root;
    TB_VEC(visit) pending; /* in place of recursion, since a tree can be as deep as its text has tokens */
};

static void walk(walker *self, const tb_value *node, const tb_pg_scope *scope);
static void visit_member(walker *self, const tb_member *member, const tb_pg_scope *scope);

static void visit_later(walker *self, visitor *how, const tb_value *node, const tb_pg_scope *scope)
{
    TB_PUSH(self->arena, &self->pending, (visit){how, node, scope});
}

static void note_effect(walker *self, tb_statement_kind effect, const char *what)
{
    if (effect > self->statement->effect) {
        self->statement->effect = effect;
        self->statement->what = what;
    }
}

static bool text_is_any(const tb_value *node, const char *key, const char *const *words)
{
    return tb_words_index(words, tb_as_str(tb_get(node, key))) >= 0;
}

static void add_table(walker *self, tb_pg_table_use table)
{
    if (table.name.name)
        TB_PUSH(self->arena, &self->statement->tables, table);
    else
        note_effect(self, TB_STATEMENT_OTHER, "a table without a name");
}

static tb_pg_table_use table_of(const tb_value *range_var)
{
    tb_pg_name name = tb_pg_relation(range_var);
    return (tb_pg_table_use){.name = name, .database = tb_pg_text(range_var, "catalogname"), .placed_by = name.name};
}

static void add_new_table(walker *self, const tb_value *range_var)
{
    tb_pg_table_use table = table_of(range_var);
    table.placed_by = "";
    table.written = true;
    if (tb_pg_same(tb_pg_text(range_var, "relpersistence"), "t"))
        table.name.schema = "pg_temp";
    add_table(self, table);
}

/* `inner_parts` counts those after the table's own, such as a column's name. */
static void add_dotted_table(walker *self, const tb_value *list, size_t inner_parts)
{
    const tb_value *parts = tb_get_path(list, "List.items");
    tb_pg_name name = {tb_pg_part(parts, inner_parts + 1), tb_pg_part(parts, inner_parts)};
    add_table(self, (tb_pg_table_use){name, tb_pg_part(parts, inner_parts + 2), name.name, true, 0});
}

static void walk_except(walker *self, const tb_value *node, const tb_pg_scope *scope, const char *key)
{
    TB_EACH (member, node->object)
        if (!tb_str_is(member->key, key))
            visit_member(self, member, scope);
}

/* Queries */

static void visit_query(walker *self, const tb_value *query, const tb_pg_scope *outer)
{
    const tb_pg_scope *scope = tb_pg_scope_of_query(self->arena, outer, query);
    const tb_value *ctes = tb_get_path(query, "withClause.ctes");
    for (size_t i = 0; i < tb_pg_count(ctes); i++)
        walk(self, &ctes->array.items[i], tb_pg_scope_of_cte(self->arena, scope, i));
    TB_EACH (member, query->object)
        if (tb_str_is(member->key, "larg") || tb_str_is(member->key, "rarg"))
            visit_later(self, visit_query, &member->value, scope);
        else if (!tb_str_is(member->key, "withClause") && !tb_str_is(member->key, "relation"))
            visit_member(self, member, scope);
}

static void visit_write(walker *self, const tb_value *query, const tb_pg_scope *scope)
{
    tb_pg_table_use target = table_of(tb_get(query, "relation"));
    target.written = true;
    add_table(self, target);
    if (query != self->root)
        self->statement->uncounted = "a write inside WITH or EXPLAIN ANALYZE";
    visit_query(self, query, scope);
}

static void visit_into(walker *self, const tb_value *into, const tb_pg_scope *scope)
{
    add_new_table(self, tb_get(into, "rel"));
    walk_except(self, into, scope, "rel");
}

static bool turns_analyze_on(const tb_value *option)
{
    const char *value = tb_pg_text(option, "DefElem.arg.String.sval");
    return tb_pg_same(tb_pg_text(option, "DefElem.defname"), "analyze") && !tb_pg_same(value, "false") &&
           !tb_pg_same(value, "off");
}

/* Without ANALYZE, the statement below it is only planned. */
static void discount_explained(tb_pg_statement *statement, const tb_value *explain)
{
    const tb_value *options = tb_get(explain, "options");
    statement->explains = true;
    for (size_t i = 0; i < tb_pg_count(options); i++)
        if (turns_analyze_on(&options->array.items[i]))
            return;
    if (statement->effect != TB_STATEMENT_OTHER) {
        statement->effect = TB_STATEMENT_READ;
        statement->only_explains = true;
        statement->uncounted = NULL;
    }
}

static void visit_show(walker *self, const tb_value *show, const tb_pg_scope *scope)
{
    (void)scope;
    self->statement->shown_setting = tb_pg_text(show, "name");
}

/* Expressions */

static void visit_range_var(walker *self, const tb_value *range_var, const tb_pg_scope *scope)
{
    tb_pg_table_use table = table_of(range_var);
    table.position = tb_pg_number(range_var, "location");
    if (!tb_pg_names_cte(scope, table.name))
        add_table(self, table);
}

static tb_pg_name last_two_parts(const tb_value *dotted_name)
{
    const char *name = tb_pg_part(dotted_name, 0);
    return (tb_pg_name){tb_pg_part(dotted_name, 1), name ? name : ""};
}

/* The bare word is a keyword since PostgreSQL 16. An older server reads it as the name of a column or a table. */
static bool is_system_user(const tb_value *call)
{
    return tb_pg_same(tb_pg_text(call, "funcformat"), "COERCE_SQL_SYNTAX") &&
           tb_pg_same(tb_pg_part(tb_get(call, "funcname"), 0), "system_user");
}

static void visit_function_item(walker *self, const tb_value *item, const tb_pg_scope *scope)
{
    if (is_system_user(tb_get(tb_pg_first_function(item), "FuncCall")))
        add_table(self, (tb_pg_table_use){.name.name = "system_user", .placed_by = "system_user"});
    walk(self, item, scope);
}

/* The table in pg_relation_size('orders') counts as read. One that is computed or given by number could be any. */
static void add_measured_table(walker *self, const tb_value *call, const char *function)
{
    const tb_value *arguments = tb_get(call, "args");
    const tb_value *first = tb_pg_count(arguments) ? arguments->array.items : NULL;
    if (tb_pg_same(tb_pg_part(tb_get_path(first, "TypeCast.typeName.names"), 0), "regclass"))
        first = tb_get_path(first, "TypeCast.arg");
    tb_str text = tb_as_str(tb_get_path(first, "A_Const.sval.sval"));
    tb_sql_name name;
    bool has_comment = tb_str_contains(text, "--") || tb_str_contains(text, "/*"); /* which is none to the server */
    if (text.len && !has_comment && tb_sql_read_postgres_name(self->arena, NULL, text, &name) && name.name.data)
        add_table(self, (tb_pg_table_use){.name = {name.schema.data, name.name.data}, .placed_by = name.name.data});
    else
        self->statement->reaches_others =
            tb_format(self->arena, "%s of anything but a table's name in quotes", function).data;
}

static void visit_call(walker *self, const tb_value *call, const tb_pg_scope *scope)
{
    if (is_system_user(call))
        return;
    tb_pg_function_use use = {last_two_parts(tb_get(call, "funcname")), tb_pg_number(call, "location")};
    TB_PUSH(self->arena, &self->statement->functions, use);
    if (tb_pg_measures_table(use.name.name))
        add_measured_table(self, call, use.name.name);
    walk(self, call, scope);
}

static void visit_column(walker *self, const tb_value *column, const tb_pg_scope *scope)
{
    const tb_value *parts = tb_get(column, "fields");
    tb_pg_field_use use = {tb_pg_part(parts, 1), tb_pg_part(parts, 0), scope};
    if (use.item && use.name)
        TB_PUSH(self->arena, &self->statement->fields, use);
}

static void visit_indirection(walker *self, const tb_value *node, const tb_pg_scope *scope)
{
    const tb_value *steps = tb_get(node, "indirection");
    for (size_t i = 0; i < tb_pg_count(steps); i++)
        if (tb_pg_part(steps, i))
            TB_PUSH(self->arena, &self->statement->fields, (tb_pg_field_use){.name = tb_pg_part(steps, i)});
    walk(self, node, scope);
}

static void visit_operator(walker *self, const tb_value *dotted_name, const tb_pg_scope *scope)
{
    (void)scope;
    TB_PUSH(self->arena, &self->statement->operators, last_two_parts(dotted_name));
}

static void add_operators(walker *self, const char *const *names)
{
    for (; *names; names++)
        TB_PUSH(self->arena, &self->statement->operators, (tb_pg_name){.name = *names});
}

static void visit_operation(walker *self, const tb_value *node, const tb_pg_scope *scope)
{
    if (tb_str_contains(tb_as_str(tb_get(node, "kind")), "BETWEEN"))
        add_operators(self, TB_WORDS("<", "<=", ">", ">="));
    else
        visit_operator(self, tb_get(node, "name"), scope);
    walk(self, node, scope);
}

/* CASE x WHEN, USING, IN (SELECT ...) and CYCLE compare without naming an operator. */
static void visit_comparing(walker *self, const tb_value *node, const tb_pg_scope *scope)
{
    add_operators(self, tb_get(node, "cycle_col_list") ? TB_WORDS("=", "<>") : TB_WORDS("="));
    walk(self, node, scope);
}

static void visit_type(walker *self, const tb_value *type, const tb_pg_scope *scope)
{
    TB_PUSH(self->arena, &self->statement->types, last_two_parts(tb_get(type, "names")));
    walk(self, type, scope);
}

/* Definitions */

static const char *const relation_kinds[] = {"OBJECT_TABLE", "OBJECT_VIEW",     "OBJECT_MATVIEW",
                                             "OBJECT_INDEX", "OBJECT_SEQUENCE", NULL};

static void visit_create(walker *self, const tb_value *create, const tb_pg_scope *scope)
{
    const char *key = tb_get(create, "view") ? "view" : tb_get(create, "sequence") ? "sequence" : "relation";
    add_new_table(self, tb_get(create, key));
    walk_except(self, create, scope, key);
}

static void visit_schema_object(walker *self, const tb_value *node, const tb_pg_scope *scope)
{
    self->statement->reaches_others = "a change of a schema or a type";
    if (tb_get(node, "schemaElts") || tb_get(node, "authrole"))
        note_effect(self, TB_STATEMENT_OTHER, "CREATE SCHEMA with an owner or with further statements");
    walk(self, node, scope);
}

static void visit_drop(walker *self, const tb_value *drop, const tb_pg_scope *scope)
{
    const tb_value *objects = tb_get(drop, "objects");
    if (text_is_any(drop, "removeType", relation_kinds))
        for (size_t i = 0; i < tb_pg_count(objects); i++)
            add_dotted_table(self, &objects->array.items[i], 0);
    else if (text_is_any(drop, "removeType", TB_WORDS("OBJECT_SCHEMA", "OBJECT_TYPE")))
        visit_schema_object(self, drop, scope);
    else
        note_effect(self, TB_STATEMENT_OTHER, "DROP of this kind of object");
    walk(self, drop, scope);
}

static void visit_rename(walker *self, const tb_value *rename, const tb_pg_scope *scope)
{
    if (text_is_any(rename, "renameType", relation_kinds)) {
        tb_pg_table_use renamed = table_of(tb_get(rename, "relation"));
        renamed.name.name = tb_pg_text(rename, "newname");
        add_table(self, renamed);
    } else if (!text_is_any(rename, "renameType", TB_WORDS("OBJECT_COLUMN", "OBJECT_TABCONSTRAINT"))) {
        note_effect(self, TB_STATEMENT_OTHER, "RENAME of this kind of object");
    }
    walk(self, rename, scope);
}

static void visit_comment(walker *self, const tb_value *comment, const tb_pg_scope *scope)
{
    (void)scope;
    bool on_column = tb_pg_same(tb_pg_text(comment, "objtype"), "OBJECT_COLUMN");
    if (on_column || text_is_any(comment, "objtype", relation_kinds))
        add_dotted_table(self, tb_get(comment, "object"), on_column);
    else
        note_effect(self, TB_STATEMENT_OTHER, "COMMENT on this kind of object");
}

/* Left out: owners, row security, triggers, rules, and the options of views. */
static void visit_alteration(walker *self, const tb_value *command, const tb_pg_scope *scope)
{
    static const char *const structural[] = {
        "AT_AddColumn",     "AT_DropColumn",    "AT_AlterColumnType", "AT_ColumnDefault",   "AT_SetNotNull",
        "AT_DropNotNull",   "AT_AddConstraint", "AT_DropConstraint",  "AT_AlterConstraint", "AT_ValidateConstraint",
        "AT_AddIdentity",   "AT_SetIdentity",   "AT_DropIdentity",    "AT_SetExpression",   "AT_DropExpression",
        "AT_SetStatistics", "AT_SetStorage",    "AT_AttachPartition", "AT_DetachPartition", NULL,
    };
    if (!text_is_any(command, "subtype", structural))
        note_effect(self, TB_STATEMENT_OTHER, "ALTER of anything but columns, constraints and partitions");
    walk(self, command, scope);
}

static void visit_maintenance(walker *self, const tb_value *node, const tb_pg_scope *scope)
{
    if (!tb_get(node, "rels") && !tb_get(node, "relation"))
        self->statement->reaches_others = "maintenance of a whole schema or database";
    walk(self, node, scope);
}

/* These options of a sequence hold a relation's name as a plain list. */
static void visit_option(walker *self, const tb_value *option, const tb_pg_scope *scope)
{
    const char *name = tb_pg_text(option, "defname");
    if (tb_pg_same(name, "sequence_name"))
        self->statement->reaches_others = "SEQUENCE NAME";
    else if (tb_pg_same(name, "owned_by") && tb_pg_count(tb_get_path(option, "arg.List.items")) > 1)
        add_dotted_table(self, tb_get(option, "arg"), 1);
    walk(self, option, scope);
}

static void visit_behavior(walker *self, const tb_value *behavior, const tb_pg_scope *scope)
{
    (void)scope;
    if (tb_str_is(tb_as_str(behavior), "DROP_CASCADE"))
        self->statement->reaches_others = "CASCADE";
}

/* By a node's type or a member's key. Without a visitor, nothing below it is looked at. */
static const struct rule {
    tb_str key;
    visitor *visit;
    tb_statement_kind effect;
    const char *what;
} rules[] = {
#define RULE(name, ...) \
    { \
        .key = {name, sizeof(name) - 1}, .visit = __VA_ARGS__ \
    }
    RULE("ColumnRef", visit_column),
    RULE("A_Const", NULL),
    RULE("A_Expr", visit_operation),
    RULE("A_Indirection", visit_indirection),
    RULE("FuncCall", visit_call),
    RULE("RangeFunction", visit_function_item),
    RULE("RangeVar", visit_range_var),
    RULE("CaseExpr", visit_comparing),
    RULE("JoinExpr", visit_comparing),
    RULE("SubLink", visit_comparing),
    RULE("cycle_clause", visit_comparing),
    RULE("typeName", visit_type),
    RULE("operName", visit_operator),
    RULE("useOp", visit_operator),
    RULE("SelectStmt", visit_query),
    RULE("ExplainStmt", walk),
    RULE("VariableShowStmt", visit_show),

    RULE("LockingClause", NULL, TB_STATEMENT_WRITE, "a row lock such as FOR UPDATE"),
    RULE("InsertStmt", visit_write, TB_STATEMENT_WRITE, "an INSERT statement"),
    RULE("UpdateStmt", visit_write, TB_STATEMENT_WRITE, "an UPDATE statement"),
    RULE("DeleteStmt", visit_write, TB_STATEMENT_WRITE, "a DELETE statement"),
    RULE("MergeStmt", visit_write, TB_STATEMENT_WRITE, "a MERGE statement"),

    RULE("intoClause", visit_into, TB_STATEMENT_DEFINITION, "SELECT INTO"),
    RULE("into", visit_into),
    RULE("CreateTableAsStmt", walk, TB_STATEMENT_DEFINITION, "a CREATE ... AS statement"),
    RULE("CreateStmt", visit_create, TB_STATEMENT_DEFINITION, "a CREATE TABLE statement"),
    RULE("ViewStmt", visit_create, TB_STATEMENT_DEFINITION, "a CREATE VIEW statement"),
    RULE("CreateSeqStmt", visit_create, TB_STATEMENT_DEFINITION, "a CREATE SEQUENCE statement"),
    RULE("IndexStmt", walk, TB_STATEMENT_DEFINITION, "a CREATE INDEX statement"),
    RULE("CreateSchemaStmt", visit_schema_object, TB_STATEMENT_DEFINITION, "a CREATE SCHEMA statement"),
    RULE("CreateEnumStmt", visit_schema_object, TB_STATEMENT_DEFINITION, "a CREATE TYPE statement"),
    RULE("CompositeTypeStmt", visit_schema_object, TB_STATEMENT_DEFINITION, "a CREATE TYPE statement"),
    RULE("AlterEnumStmt", visit_schema_object, TB_STATEMENT_DEFINITION, "an ALTER TYPE statement"),
    RULE("AlterTableStmt", walk, TB_STATEMENT_DEFINITION, "an ALTER statement"),
    RULE("AlterSeqStmt", walk, TB_STATEMENT_DEFINITION, "an ALTER SEQUENCE statement"),
    RULE("RenameStmt", visit_rename, TB_STATEMENT_DEFINITION, "an ALTER ... RENAME statement"),
    RULE("DropStmt", visit_drop, TB_STATEMENT_DEFINITION, "a DROP statement"),
    RULE("TruncateStmt", walk, TB_STATEMENT_DEFINITION, "a TRUNCATE statement"),
    RULE("CommentStmt", visit_comment, TB_STATEMENT_DEFINITION, "a COMMENT statement"),
    RULE("RefreshMatViewStmt", walk, TB_STATEMENT_DEFINITION, "a REFRESH statement"),
    RULE("VacuumStmt", visit_maintenance, TB_STATEMENT_DEFINITION, "a VACUUM or ANALYZE statement"),
    RULE("ReindexStmt", visit_maintenance, TB_STATEMENT_DEFINITION, "a REINDEX statement"),
    RULE("AlterTableCmd", visit_alteration),
    RULE("DefElem", visit_option),
    RULE("behavior", visit_behavior),

    RULE("TransactionStmt", NULL, TB_STATEMENT_OTHER, "transaction control (BEGIN, COMMIT, ROLLBACK, SAVEPOINT)"),
    RULE("VariableSetStmt", NULL, TB_STATEMENT_OTHER, "a change of session settings (SET, RESET)"),
    RULE("ExecuteStmt", NULL, TB_STATEMENT_OTHER, "an EXECUTE statement"),
    RULE("DeclareCursorStmt", NULL, TB_STATEMENT_OTHER, "a DECLARE statement"),
#undef RULE
};

/* Filled once, before the first walk, and only read from then on. */
static tb_map rules_by_key;

static void index_rules(void)
{
    static tb_arena arena;
    for (size_t i = 0; i < TB_COUNT(rules); i++)
        tb_map_put(&arena, &rules_by_key, rules[i].key, &rules[i]);
}

static void visit_member(walker *self, const tb_member *member, const tb_pg_scope *scope)
{
    if (member->value.type == TB_NUMBER || member->value.type == TB_BOOL)
        return;
    const struct rule *rule = tb_map_get(&rules_by_key, member->key);
    if (rule) {
        note_effect(self, rule->effect, rule->what);
        if (rule->visit)
            visit_later(self, rule->visit, &member->value, scope);
        return;
    }
    bool is_node_type = member->key.len && member->key.data[0] <= 'Z'; /* a member's key starts in lower case */
    if (is_node_type && tb_str_ends(member->key, "Stmt"))
        note_effect(self, TB_STATEMENT_OTHER, NULL);
    else if (tb_get(&member->value, "relname")) /* a RangeVar where no CTE can stand */
        add_table(self, table_of(&member->value));
    else if (member->value.type != TB_STRING)
        visit_later(self, walk, &member->value, scope);
}

static void walk(walker *self, const tb_value *node, const tb_pg_scope *scope)
{
    if (node->type == TB_ARRAY) {
        TB_EACH (item, node->array)
            walk(self, item, scope);
    } else if (node->type == TB_OBJECT) {
        TB_EACH (member, node->object)
            visit_member(self, member, scope);
    }
}

static void reverse(visit *visits, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        visit last = visits[count - 1 - i];
        visits[count - 1 - i] = visits[i];
        visits[i] = last;
    }
}

/* Depth first and from left to right, so that names are found in the order of the tree. */
void tb_pg_walk_statement(tb_arena *arena, const tb_member *root, tb_pg_statement *statement)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_rules);
    walker self = {.arena = arena, .statement = statement, .root = &root->value};
    visit_member(&self, root, NULL);
    while (self.pending.count) {
        visit next = self.pending.items[--self.pending.count];
        size_t first = self.pending.count;
        next.visit(&self, next.node, next.scope);
        reverse(self.pending.items + first, self.pending.count - first); /* the last is taken first */
    }
    if (tb_str_is(root->key, "ExplainStmt"))
        discount_explained(statement, &root->value);
}
