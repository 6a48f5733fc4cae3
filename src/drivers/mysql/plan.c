#include "drivers/mysql/plan.h"

#include "base/json.h"
#include "base/number.h"
#include "drivers/mysql/execute.h"

enum { MAX_PLAN_BYTES = 1000000, FIRST_MARIADB_WITH_COSTS = 110000 };

/* The tree that MySQL 9 prefers has nothing to say of a write to one table. */
tb_str tb_mysql_plan_query(const tb_mysql_link *link, tb_arena *arena, tb_str plannable)
{
    const char *format = link->config->variant->is_mysql ? "FORMAT=TRADITIONAL " : "";
    return tb_format(arena, "EXPLAIN %s%.*s", format, TB_STR_ARG(plannable));
}

bool tb_mysql_plans_have_costs(const tb_mysql_link *link)
{
    return !mariadb_connection(link->mysql) || mysql_get_server_version(link->mysql) >= FIRST_MARIADB_WITH_COSTS;
}

/* The rows of `sql` with the query's values, as JSON; or its first cell alone. */
static const tb_value *read_plan(tb_mysql_link *link, const tb_call *call, const tb_query *query, tb_str sql,
                                 bool is_one_cell, tb_error *err)
{
    tb_call apart = {.arena = call->arena, .source = call->source, .stop = call->stop};
    tb_result_init(
        &apart.result, call->arena,
        (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = MAX_PLAN_BYTES, .first_cell_only = is_one_cell});
    tb_query plan = {.sql = sql, .comment = query->comment, .params = query->params, .values = query->values};
    bool ok = tb_mysql_execute(link, &apart, &plan, err);
    if (ok)
        ok = tb_result_finish(&apart.result, err);
    tb_result_end_work(&apart.result);
    if (!ok)
        return NULL;
    return tb_json_parse_reply(call->arena, tb_buf_str(&apart.result.spool.buf), err);
}

static double number_of(const tb_value *value)
{
    double number = 0;
    if (value && !tb_as_float(value, &number))
        tb_parse_float(tb_as_str(value), &number);
    return number;
}

/* Each query block has a cost of its own, which leaves out its subqueries'. MySQL's newer format has a total. */
static double cost_of(const tb_value *node)
{
    const tb_value *total = tb_get(node, "estimated_total_cost");
    if (total)
        return number_of(total);
    double cost = number_of(tb_get(node, "query_cost")) + number_of(tb_get_path(node, "query_block.cost"));
    if (node->type == TB_ARRAY) {
        TB_EACH (item, node->array)
            cost += cost_of(item);
    } else if (node->type == TB_OBJECT) {
        TB_EACH (member, node->object)
            cost += cost_of(&member->value);
    }
    return cost;
}

/* The rows are the most that a step of the plan expects to read. */
bool tb_mysql_estimate(tb_mysql_link *link, const tb_call *call, const tb_query *query, tb_str plannable,
                       tb_estimate *estimate, tb_error *err)
{
    tb_str sql = estimate->wants_cost ? tb_format(call->arena, "EXPLAIN FORMAT=JSON %.*s", TB_STR_ARG(plannable))
                                      : tb_mysql_plan_query(link, call->arena, plannable);
    const tb_value *plan = read_plan(link, call, query, sql, estimate->wants_cost, err);
    if (!plan) /* a person can be asked without an estimate */
        return !estimate->wants_cost && !link->broken;
    if (estimate->wants_cost) {
        estimate->cost = plan->type == TB_OBJECT ? cost_of(plan) : -1;
        return true;
    }
    for (size_t i = 0; plan->type == TB_ARRAY && i < plan->array.count; i++) {
        const tb_value *rows = tb_get(&plan->array.items[i], "rows");
        if (!tb_is_missing(rows))
            estimate->rows = TB_MAX(estimate->rows, number_of(rows));
    }
    if (estimate->rows >= 0)
        estimate->summary = tb_format(call->arena, "about %.0f rows to examine", estimate->rows);
    return true;
}
