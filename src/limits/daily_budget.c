#include "limits/daily_budget.h"

#include "base/log.h"
#include "limits/shared.h"
#include "limits/tallies.h"

bool tb_daily_budget_applies(const tb_call *call)
{
    const tb_caller_rules *rules = call->caller_rules;
    for (size_t i = 0; rules && i < rules->count; i++)
        if (rules->items[i].limits->bytes_billed_per_day.given)
            return true;
    return false;
}

static bool charge(const tb_state *state, tb_charge *reservation, tb_error *err)
{
    if (!state->source)
        return tb_tallies_charge(reservation, tb_now(), err);
    tb_shared_request request;
    tb_shared_charge(&request, state, reservation);
    tb_shared_await(&request);
    if (!tb_shared_release(&request, err))
        return tb_wrap(err, "unable to check the caller's limits");
    return true;
}

static bool refuse(const tb_charge *reservation, tb_error *err)
{
    const tb_counter *counter = reservation->exceeded;
    const char *advice = "read fewer columns or partitions";
    if (reservation->amount <= counter->limit)
        advice =
            tb_format(err->arena, "%s, or try again in %s", advice, tb_charge_time_left(err->arena, reservation)).data;
    return tb_fail(err, TB_ERR_REFUSED,
                   "the query would pass this caller's limit of %lld bytes billed per day on %s: %lld are left, and it "
                   "needs about %lld; %s",
                   (long long)counter->limit, counter->owner, (long long)TB_MAX(counter->limit - reservation->used, 0),
                   (long long)reservation->amount, advice);
}

bool tb_daily_budget_reserve(tb_call *call, int64_t estimate, tb_charge *reservation, tb_error *err)
{
    *reservation = (tb_charge){
        .counters = tb_counters_for(call->arena, call->caller_rules, TB_BYTES_PER_DAY),
        .amount = TB_MAX(estimate, 1), /* a job without an estimate must not pass on a budget that is spent */
    };
    if (!charge(call->caller_rules->state, reservation, err))
        return false;
    if (reservation->exceeded)
        return refuse(reservation, err);
    return true;
}

void tb_daily_budget_correct(tb_call *call, const tb_charge *reservation, int64_t billed)
{
    const tb_state *state = call->caller_rules->state;
    int64_t difference = TB_MAX(billed, 0) - reservation->amount;
    if (!difference)
        return;
    if (!state->source) {
        tb_tallies_correct(reservation, difference, tb_now());
        return;
    }
    tb_shared_request request;
    tb_error err = {.arena = call->arena};
    tb_shared_correct(&request, state, reservation, difference);
    tb_shared_await(&request);
    if (!tb_shared_release(&request, &err)) /* the job has run, so its call does not fail for this */
        tb_log(TB_WARN, "a job of tool \"%s\" stays counted with its estimate: %.*s", call->tool_name,
               TB_STR_ARG(err.message));
}
