/* What ties an invocation to the logs of other systems. */
#pragma once

#include "catalog/invocation.h"

/* Gives the invocation its number in this process, unless it has one. */
void tb_number_invocation(tb_invocation *invocation);

/* The X-Request-Id that a gateway sent, or else an id that no other invocation has, on any replica. */
tb_str tb_request_id(tb_arena *arena, const tb_invocation *invocation);
