#include "net/budget.h"

#include "base/arena.h"
#include "os/memory.h"

enum {
    BASIC_PART = 32 << 10,
    MODEST_CHARGE = 512 << 10,
    KEPT_FOR_MODEST = 16 << 20, /* beyond `large_limit` */
    WORTH_GIVING_BACK = 16 << 20,
};

bool tb_budget_charge(tb_budget *budget, size_t *charge, size_t bytes)
{
    size_t old_basic = TB_MIN(*charge, BASIC_PART), new_basic = TB_MIN(bytes, BASIC_PART);
    size_t basic = budget->basic - old_basic + new_basic;
    size_t large = budget->large - (*charge - old_basic) + (bytes - new_basic);
    size_t large_limit = budget->large_limit + (bytes <= MODEST_CHARGE ? KEPT_FOR_MODEST : 0);
    if ((basic > budget->basic && basic > budget->basic_limit) || (large > budget->large && large > large_limit))
        return false;
    budget->basic = basic;
    budget->large = large;
    budget->peak = TB_MAX(budget->peak, basic + large);
    *charge = bytes;
    return true;
}

void tb_budget_refund(tb_budget *budget, size_t charge)
{
    tb_budget_charge(budget, &charge, 0);
    size_t held = budget->basic + budget->large;
    if (budget->peak < WORTH_GIVING_BACK || held > budget->peak / 8)
        return;
    tb_memory_give_back();
    budget->peak = held;
}
