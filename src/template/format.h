/* Values as Go's fmt package prints them. */
#pragma once

#include "template/tree.h"

typedef TB_VEC(const tb_member *) tb_tpl_members;

/* An object's members in the order of their keys, each key once. */
tb_tpl_members tb_tpl_sorted_members(tb_arena *arena, const tb_value *object);

/* False for the controls, spaces and invisible marks past ASCII, which %q and `js` escape. */
bool tb_tpl_is_printable(uint32_t code);

/* As %v. An absent value adds nothing. */
void tb_tpl_add_value(tb_buf *out, const tb_value *value);

/* Where Go would print a complaint such as %!d(string=x), this fails. */
bool tb_tpl_printf(tb_tpl_call *call);
