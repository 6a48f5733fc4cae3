/* The `requestState` that carries a question to a person and back. It is signed, expires, and fits one definition
 * of a tool and its source, with one set of arguments from one caller: all that the question was made from. Replicas
 * that share TOOLBOX_STATE_KEY accept each other's states; without it, each process has a key of its own. */
#pragma once

#include "catalog/invocation.h"

typedef struct tb_consents tb_consents;

tb_consents *tb_consents_new(void);
void tb_consents_free(tb_consents *consents);

/* `now` is tb_wall_time(). A state that does not fit, has expired or was used here before is a TB_ERR_REQUEST. */
bool tb_consent_issue(tb_consents *consents, const tb_invocation *invocation, int64_t now, tb_str *state,
                      tb_error *err);
bool tb_consent_redeem(tb_consents *consents, const tb_invocation *invocation, int64_t now, tb_str state,
                       tb_error *err);

#define TB_CONSENT_USED "\"requestState\" has been used already; call the tool anew"

/* Of a state that has been redeemed: what tells it from all others, however it is spelt. */
tb_str tb_consent_nonce(tb_arena *arena, tb_str state);
