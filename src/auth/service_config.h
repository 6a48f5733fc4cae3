/* The `authService` kind of the configuration. */
#pragma once

#include "auth/service.h"
#include "config/decode.h"

/* Each decodes into a tb_auth_service whose `name` is set. The map holds no `kind`, `name` or `type`. */
extern const tb_shape tb_generic_auth_shape, tb_google_auth_shape, tb_api_key_auth_shape;
