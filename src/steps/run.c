#include "steps/runner.h"

bool tb_runner_evaluate(tb_runner *runner, const tb_expr *expr, tb_value *out)
{
    *out = (tb_value){0};
    if (!expr)
        return true;
    return tb_expr_evaluate(&runner->evaluation, expr, runner->scope, out);
}

void tb_runner_bind(tb_runner *runner, const char *name, tb_value value)
{
    runner->scope = tb_scope_bind(runner->evaluation.arena, runner->scope, name, value);
}

static bool run_steps(tb_runner *runner, tb_steps steps);

static bool run_bindings(tb_runner *runner, const tb_step *step)
{
    TB_EACH (binding, step->bindings) {
        tb_value value;
        if (!tb_runner_evaluate(runner, binding->value, &value))
            return false;
        tb_runner_bind(runner, binding->name, value);
    }
    return true;
}

static bool run_loop(tb_runner *runner, const tb_step *step)
{
    tb_value list, collected = tb_array();
    if (!tb_runner_evaluate(runner, step->loop_list, &list) || !tb_expr_items(&runner->evaluation, &list, &list))
        return false;
    const tb_scope *outer = runner->scope;
    for (size_t i = 0; i < list.array.count && !runner->has_result; i++) {
        tb_value value;
        tb_runner_bind(runner, step->loop_name, list.array.items[i]);
        if (!run_steps(runner, step->steps) || !tb_runner_evaluate(runner, step->value, &value))
            return false;
        if (value.type != TB_NULL)
            tb_array_add(runner->evaluation.arena, &collected, value);
        runner->scope = outer;
    }
    if (step->as)
        tb_runner_bind(runner, step->as, collected);
    return true;
}

/* After a write, the step knows what the reply says of it, so its message stands as it is. */
static bool fail_with(tb_runner *runner, tb_error_kind kind, const tb_value *message)
{
    tb_result *result = &runner->host.call->result;
    if (result->commit == TB_COMMITTED)
        result->commit = TB_UNCOMMITTED;
    return tb_fail(runner->evaluation.err, kind, "%s", tb_expr_text(runner->evaluation.arena, message).data);
}

static bool give_items(tb_runner *runner, const tb_value *items)
{
    tb_value list;
    if (!tb_expr_items(&runner->evaluation, items, &list))
        return false;
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < list.array.count && flow == TB_MORE; i++)
        flow = tb_result_item(&runner->host.call->result, &list.array.items[i], runner->evaluation.err);
    return flow != TB_FAILED;
}

/* A value that a notice follows has to be an item. */
static bool give_value(tb_runner *runner, const tb_value *value)
{
    tb_result *result = &runner->host.call->result;
    if (runner->unreachable.count)
        return tb_result_item(result, value, runner->evaluation.err) != TB_FAILED;
    return tb_result_single(result, value, runner->evaluation.err);
}

static bool run_ending(tb_runner *runner, const tb_step *step)
{
    tb_value value;
    if (!tb_runner_evaluate(runner, step->value, &value))
        return false;
    runner->has_result = true;
    if (step->action == TB_STEP_RESULT)
        return give_value(runner, &value);
    if (step->action == TB_STEP_ITEMS)
        return give_items(runner, &value);
    return fail_with(runner, step->action == TB_STEP_REFUSE ? TB_ERR_REFUSED : TB_ERR_TOOL, &value);
}

static bool run_step(tb_runner *runner, const tb_step *step)
{
    if (step->action == TB_STEP_SET)
        return run_bindings(runner, step);
    if (step->action == TB_STEP_GROUP)
        return step->loop_list ? run_loop(runner, step) : run_steps(runner, step->steps);
    if (!step->request)
        return run_ending(runner, step);
    if (!tb_runner_request(runner, step))
        return false;
    if (step->as)
        tb_runner_bind(runner, step->as, runner->latest);
    return true;
}

static bool run_steps(tb_runner *runner, tb_steps steps)
{
    for (size_t i = 0; i < steps.count && !runner->has_result; i++) {
        const tb_step *step = &steps.items[i];
        tb_value condition = tb_bool(true);
        if (step->condition && !tb_runner_evaluate(runner, step->condition, &condition))
            return false;
        if (tb_expr_is_true(&condition) && !run_step(runner, step))
            return false;
    }
    return true;
}

static void report_unreachable(tb_call *call, tb_names names)
{
    tb_str notice = tb_format(call->arena, "The list may be incomplete, since the service could not read %s.",
                              tb_names_join(call->arena, names, " and "));
    const char *cap = call->result.cut_by;
    tb_result_cut(&call->result, cap ? cap : "unreachable", call->redact(call, notice));
}

bool tb_steps_run(const tb_program *program, const tb_scope *scope, void *connection, tb_call *call, tb_error *err)
{
    tb_runner runner = {.host = {connection, call}, .scope = scope};
    runner.evaluation = (tb_evaluation){.arena = call->arena, .err = err, .stop = call->stop, .host = &runner.host};
    tb_runner_bind(&runner, "args", call->arguments);
    if (!run_steps(&runner, program->steps))
        return false;
    if (!runner.has_result && !give_value(&runner, &runner.latest))
        return false;
    if (runner.unreachable.count)
        report_unreachable(call, runner.unreachable);
    return true;
}
