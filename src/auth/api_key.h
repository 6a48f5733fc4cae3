/* Auth services of `type: apiKey`. The configuration holds only each key's SHA-256, and its claims. */
#pragma once

#include "auth/issuer.h"
#include "config/decode.h"

/* Reads `keys` into a service's `api_keys`. */
extern const tb_field_type tb_api_keys_field;

/* Never blocks. */
tb_verdict tb_api_key_judge(const tb_auth_service *service, tb_presented_token *token);
