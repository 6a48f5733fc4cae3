#include "rest/pager.h"

#include "rest/request.h"

bool tb_rest_turn_page(tb_arena *arena, tb_rest_pager *pager, const tb_value *next, tb_error *err)
{
    pager->token = tb_str_copy(arena, tb_as_str(next));
    bool is_token = tb_is_missing(next) || tb_is(next, TB_STRING);
    if (!is_token || tb_map_get(&pager->seen, pager->token))
        return tb_rest_fail_malformed("its page token leads nowhere", err);
    if (pager->token.len)
        tb_map_put(arena, &pager->seen, pager->token, pager);
    return true;
}
