/* `confirmWebhook`: puts a write to another service for approval, in a request that is signed as the Standard Webhooks
 * specification describes. */
#pragma once

#include "engine/call.h"

/* Checks TOOLBOX_WEBHOOK_SECRET, and loads what signing needs. */
bool tb_webhook_prepare(tb_error *err);

typedef struct {
    const char *id; /* of the message */
    tb_str body;
    int64_t deadline; /* by tb_now */
    const tb_stop *stop;
} tb_webhook_message;

/* Blocks. True only if the call's webhook approves in time. Anything else is a TB_ERR_REFUSED that is fit for the
 * caller; what only an operator should see goes to the log. */
bool tb_webhook_ask(const tb_call *call, const tb_webhook_message *message, tb_error *err);
