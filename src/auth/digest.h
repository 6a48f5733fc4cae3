/* SHA-256 and its HMAC. Each result is TB_DIGEST_BYTES long, and lives in the arena. */
#pragma once

#include "base/error.h"

enum { TB_DIGEST_BYTES = 32 };

/* Loads OpenSSL. It has to have succeeded before the others are called. */
bool tb_digest_prepare(tb_error *err);

tb_str tb_sha256(tb_arena *arena, tb_str bytes);
tb_str tb_hmac_sha256(tb_arena *arena, tb_str key, tb_str bytes);
